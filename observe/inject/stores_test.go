package inject

import (
	"strings"
	"testing"
)

func TestFrozenStylesAreSerialized(t *testing.T) {
	got := runWithScript(t, `function throwOnImmutableMutation() {}
		var style = Object.defineProperty({}, 'flex', {enumerable: true, get: function () { return 1; }, set: throwOnImmutableMutation.bind(null, 'flex')});
		console.log(style, {get lazy() { return 1; }, set lazy(value) {}});
		print(getMessages());`)
	assertContainsAll(t, got, `{"flex":1} {"lazy":"[Getter]"}`)
}

// On a device, each of MMKV's getters decodes an item's bytes regardless of the stored type.
func TestMMKVItemTypesAreInferred(t *testing.T) {
	got := runInApp(t, `function encodeItem(value) {
			if (typeof value === 'number') return Array.from(new Uint8Array(new Float64Array([value]).buffer));
			var body = typeof value === 'string' ? Array.from(value, function (character) { return character.charCodeAt(0); }) : value;
			return typeof value === 'boolean' ? [Number(value)] : [body.length].concat(body);
		}
		var items = {short: 'kit', long: 'flat white', whole: 3, part: 1.0000000000000007, yes: true, no: false, raw: [255, 254]};
		function readBody(key) { var bytes = encodeItem(items[key]); return bytes[0] < bytes.length ? bytes.slice(1, 1 + bytes[0]) : undefined; }
		addModule('src/storage.js', {storage: {
			getAllKeys: function () { return Object.keys(items); },
			getString: function (key) { return readBody(key)?.map(function (byte) { return byte > 127 ? '\ufffd' : String.fromCharCode(byte); }).join(''); },
			getBuffer: function (key) { return readBody(key) && new Uint8Array(readBody(key)).buffer; },
			getNumber: function (key) { var bytes = encodeItem(items[key]); return bytes.length < 8 ? undefined : new Float64Array(new Uint8Array(bytes.slice(0, 8)).buffer)[0]; },
			getBoolean: function (key) { return encodeItem(items[key])[0] !== 0; }}});
		printResult('readState', {path: 'storage', maxDepth: 9, maxLength: 999});`)
	assertContainsAll(t, got, `{"short":"kit","long":"flat white","whole":3,"part":1.0000000000000007,"yes":true,"no":false,"raw":"[2 bytes]"}`)
}

func TestUnexportedZustandStoreIsFound(t *testing.T) {
	got := runInApp(t, `var signatures = new WeakMap(), content = {bears: 2}, get = WeakMap.prototype.get;
		addModule('node_modules/react-refresh/runtime.js', {collectCustomHooksForSignature: function (type) { signatures.get(type); }});
		var useStore = Object.assign(function () {}, {
			getState: function () { return content; }, setState: function (change) { content = change; }, subscribe: function () {}});
		function useBears() {}
		signatures.set(Form, {getCustomHooks: function () { return [useBears]; }});
		signatures.set(useBears, {getCustomHooks: function () { return [useBears, undefined, useStore]; }});
		mount(1, createComponent(Form, {}, createText('page')));
		printResult('dispatchChange', {storeName: 'zustand', changeJSON: '{"bears":3}'});
		print(content.bears, get === WeakMap.prototype.get);`)
	assertContainsAll(t, got, `"zustand.bears"`, "3 true")
}

func TestPromiseTrackingDoesNotHandleRejection(t *testing.T) {
	got := runInApp(t, `function Pressability(onPress) { this._config = {onPress: onPress}; }
		Pressability.prototype._performTransitionSideEffects = function () { this._config.onPress(); };
		addModule('node_modules/react-native/Libraries/Pressability/Pressability.js', {default: Pressability});
		__r = Object.assign(function (id) { return modules.get(id).publicModule.exports; }, __r);
		`+InstallExpression("load", 0)+`;
		var button = createHost('RCTView', {testID: 'pay', onClick: function () {}});
		mount(1, createComponent(Form, {}, button));
		HermesInternal.enablePromiseRejectionTracker({allRejections: true, onUnhandled: function (_, error) { print('unhandled', error.message, getMessages()); }});
		[async function () { await 1; }, function () {
			var handled = Promise.reject(new TypeError('handled'));
			handled.catch(function () {});
			return handled;
		}, async function () { return new Promise(function (_, reject) { setTimeout(reject, 0, new Error('declined')); }); }].forEach(function (onPress) {
			new Pressability(onPress)._performTransitionSideEffects(0, 0, 0, {_targetInst: button});
		});`)
	assertContainsAll(t, got, "unhandled declined", "#pay resolved within")
	if strings.Count(got, "unhandled") != 1 || strings.Count(got, "#pay rejected within") != 2 {
		t.Errorf("expected one unhandled rejection and two rejected outcomes; output:\n%s", got)
	}
}

func TestProxyClientIsNotAStore(t *testing.T) {
	got := runInApp(t, `var calls = 0;
		addModule('src/api.js', {
			api: new Proxy({}, {get: function () { return function () { calls++; }; }}),
			store: {getState: function () { return {cups: 2}; }, dispatch: function () {}, subscribe: function () {}}});
		mount(1, createComponent(Form, {}, createText('page')));
		printResult('readState', {path: 'redux', maxDepth: 9, maxLength: 999});
		print('calls', calls);`)
	assertContainsAll(t, got, `{"cups":2}`, "calls 0")
}

func TestInstallToleratesAppDefinedGlobalNavigation(t *testing.T) {
	got := runWithScript(t, `var document = {}, navigation = {current: null};
		function Navigation() {}
		function addEventListener() {}
		print(JSON.parse(`+InstallExpression("load", 0)+`).load);`)
	assertContainsAll(t, got, "load")
}
