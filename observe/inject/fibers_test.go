package inject

import (
	"os"
	"strings"
	"testing"
)

// runInApp installs the full bundle in the fake app of testdata/react18.js, runs code and returns its output.
func runInApp(t *testing.T, code string) string {
	t.Helper()
	app, err := os.ReadFile("testdata/react18.js")
	if err != nil {
		t.Fatal(err)
	}
	return runWithScript(t, string(app)+InstallExpression("load", 0)+";\n__rnws.bundleSeenAt = 0;\n"+code)
}

func assertContainsAll(t *testing.T, got string, substrings ...string) {
	t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(got, substring) {
			t.Errorf("output does not contain %s:\n%.3000s", substring, got)
		}
	}
}

func TestGetTreeIncludesAllRenderers(t *testing.T) {
	got := runInApp(t, `callMethod('getTree', {maxNodes: 50}, function (tree) {
		tree.nodes.forEach(function (node) { print(node.depth, node.name, node.testID || '-', node.text || '-', node.rect ? node.rect.y : '-'); });
	})`)
	expected := "0 Form - - 10\n1 Save save Save now 10\n1 TextInput secret - 60\n0 Chart - - -"
	assertOutput(t, got, expected)
}

func TestInspectComponentRedactsFieldContent(t *testing.T) {
	got := runInApp(t, `['save', 'Form', 'secret'].forEach(function (target) { printResult('inspectComponent', {target: target, maxLength: 4000}); });
		printResult('inspectComponent', {target: '', point: {x: 5, y: 65}, maxLength: 4000});`)
	assertContainsAll(t, got, `"origin":{"file":"/app/Form.js","line":7,"column":3}`, `"owners":[{"name":"Form"`,
		`{"kind":"state","value":"hunter2"}`, `"props":{"testID":"secret","value":"[typed text]"}`, `"icon":"<View />"`)
	if strings.Count(got, "hunter2") != 2 || strings.Count(got, `"name":"TextInput","testID":"secret"`) != 2 {
		t.Errorf("expected hunter2 twice and the TextInput twice; output:\n%s", got)
	}
}

func TestRepliesAreBoundedForPathologicalTrees(t *testing.T) {
	got := runInApp(t, `var rows = [], deep = createText('bottom'), isGetterCalled = false;
		for (var i = 0; i < 4000; i++) rows.push(createComponent(Save, {}, createText('row ' + i)));
		for (i = 0; i < 10000; i++) deep = createHost('RCTView', {}, deep);
		var props = { get lazy() { isGetterCalled = true; }, huge: 'x'.repeat(1e7), trap: new Proxy({}, { has() { throw 1; }, ownKeys() { throw 1; } }), after: {kept: 7} };
		props.self = props;
		mount(1, createComponent(Form, props, [createText('y'.repeat(1e7)), deep].concat(rows)));
		callMethod('getTree', {maxNodes: 20}, function (tree) { print('total', tree.total, JSON.stringify(tree).length < 4000); });
		callMethod('getTree', {maxNodes: 20, searchText: 'row 3999'}, function (tree) { print('found', tree.total); });
		callMethod('inspectComponent', {target: 'Form', maxLength: 4000}, function (form) { print('inspected', JSON.stringify(form).length < 6000, isGetterCalled, form.props.after.kept); });`)
	assertContainsAll(t, got, "total 4004 true", "found 2", "inspected true false 7")
}

func TestStoresAreFoundAndRead(t *testing.T) {
	got := runInApp(t, `var cyclic = {list: [{'a.b': new Map([[7, 'seven']])}], get bad() { throw new Error('no'); }};
		cyclic.self = cyclic;
		var items = {'user.name': 'kit', visits: 3, prefs: '{"dark":true}'};
		function createGetter(type) { return function (key) { return typeof items[key] === type ? items[key] : undefined; }; }
		addModule('src/storage.js', {trap: new Proxy({}, { get() { throw 1; } }), storage: {
			getAllKeys: function () { return Object.keys(items); }, getString: createGetter('string'), getNumber: createGetter('number'), getBoolean: createGetter('boolean')}});
		globalThis.__RNWS_STATE__ = {cyclic: function () { return cyclic; }};
		printResult('listStores');
		['storage', 'storage.prefs.dark', 'storage.user.name', 'cyclic', 'cyclic.list[0].a.b.7', 'cyclic.constructor'].forEach(function (path) {
			printResult('readState', {path: path, maxDepth: 9, maxLength: 999});
		});`)
	assertContainsAll(t, got, `{"name":"storage","kind":"mmkv","file":"src/storage.js"`, `{"user.name":"kit","visits":3,"prefs":{"dark":true}}`,
		`["storage","prefs","dark"],"value":true`, `["storage","user.name"],"value":"kit"`, `"bad":"[Threw no]","self":"[Circular]"`,
		`"value":"seven"`, `cyclic has no \"constructor\"`)
}

func TestReactNavigationRoutesAreListedAndOpened(t *testing.T) {
	got := runInApp(t, `var listeners = [], tabs = {type: 'tab', index: 0, routeNames: ['Feed', 'Profile'], routes: [{name: 'Feed'}, {name: 'Profile'}]};
		var navigation = {
			isReady: function () { return true; },
			addListener: function (_, listener) { listeners.push(listener); return function () { listeners.pop(); }; },
			getRootState: function () { return {type: 'stack', index: 0, routeNames: ['Tabs', 'Help'], routes: [{name: 'Tabs', state: tabs}]}; },
			getCurrentRoute: function () { return tabs.routes[tabs.index]; },
			navigate: function (name, params) {
				print(name, JSON.stringify(params));
				tabs.routes[tabs.index = 1].params = params.params;
				listeners.forEach(function (listener) { listener(); });
			},
		};
		mount(1, createFiber(10, {_context: {}}, {value: navigation}, createText('page')));
		printResult('listRoutes');
		printResult('navigate', {destination: 'Nowhere'});
		callMethod('navigate', {destination: 'Profile', paramsJSON: '{"id":7}'}, function (route) { print(JSON.stringify(route), getMessages()); });`)
	assertContainsAll(t, got, `{"name":"Profile","within":["Tabs"]}`, `no route \"Nowhere\"`, `Tabs {"screen":"Profile","params":{"id":7}}`,
		`{"type":"tab","routes":["Feed","Profile"],"index":1}`, "route Profile|route")
}

func TestMemoComponentResolvesToItsSource(t *testing.T) {
	got := runInApp(t, `var inner = createFiber(11, View, {testID: 'hold'}, createHost('RCTView', {testID: 'hold'}));
		var memo = createFiber(14, {type: View}, {testID: 'hold'}, inner, {_debugSource: {fileName: '/app/Form.js', lineNumber: 9}});
		inner._debugOwner = memo;
		mount(1, memo._debugOwner = createComponent(Form, {}, memo));
		printResult('inspectComponent', {target: 'hold', maxLength: 4000});`)
	assertContainsAll(t, got, `"name":"View"`, `"origin":{"file":"/app/Form.js","line":9`, `"owners":[{"name":"Form"`)
}

func TestExportGettersAreCalledOnlyIfFastRefreshCallsThem(t *testing.T) {
	for _, callsGetters := range []string{"true", "false"} {
		got := runInApp(t, `var loaded = false, before = modules.size + 1, registry = __r;
			addModule('node_modules/lazy/index.js', {__esModule: true, get Screen() { loaded = true; }});
			function __d(factory, id) { modules.set(id, {factory: factory}); }
			__r = Object.assign(function (id) {
				var exported = {};
				modules.get(id).factory(0, 0, 0, 0, {}, exported);
				if (`+callsGetters+`) Object.values(exported);
			}, registry);
			mount(1, createComponent(function Unclassified() {}, {}, createText('page')));
			callMethod('getTree', {maxNodes: 50}, function () { print(loaded, modules.size === before); });`)
		if got != callsGetters+" true" {
			t.Errorf("callsGetters = %s: output = %q, expected %q", callsGetters, got, callsGetters+" true")
		}
	}
}

func TestComponentIsLocatedWithoutSourceInfo(t *testing.T) {
	got := runInApp(t, `var hooks = {H: 'idle'}, hasRunPastHook = false;
		__REACT_DEVTOOLS_GLOBAL_HOOK__.renderers.get(1).currentDispatcherRef = hooks;
		function useCart() { hooks.H.useState(); }
		function Cart() { useCart(); hasRunPastHook = true; }
		addModule('Cart.js', {__esModule: true, Cart: Cart});
		mount(1, createComponent(Cart, {}, createText('empty')));
		callMethod('inspectComponent', {target: 'Cart', maxLength: 4000}, function (cart) { print(hooks.H, hasRunPastHook, JSON.stringify(cart.near)); });`)
	assertContainsAll(t, got, `idle false {"name":"Cart","origin":{"stack":"Error\n    at Cart (`)
}

func TestEveryReadReportsTheSecureFieldsFirst(t *testing.T) {
	got := runInApp(t, `var fieldProps = field.child.memoizedProps;
		globalThis.__RNWS_STATE__ = {form: {entry: 'hunter2'}};
		function countReports() { return sentEntries.filter(function (entry) { return entry[4] && entry[4].secureText === 'hunter2'; }).length; }
		[false, true].forEach(function (isSecure) {
			fieldProps.secureTextEntry = isSecure;
			__rnws.serializeValues([], 3, 200, true);
			__rnws.call('getTree', {maxNodes: 50});
			__rnws.call('inspectComponent', {target: 'Form', maxLength: 4000});
			print('reports', countReports());
		});
		callMethod('readState', {path: 'form.entry', maxDepth: 9, maxLength: 999}, function (result) { print(result.value, countReports() > 3); });`)
	assertContainsAll(t, got, "reports 0\nreports 3", "hunter2 true")
}
