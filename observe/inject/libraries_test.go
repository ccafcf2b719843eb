package inject

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// logBoxFixture defines createSubscription, which wraps LogBox's UI and optional app children in LogBox's subscription.
const logBoxFixture = `
function createSubscription(selectedLogIndex, ui, children) {
	var logState = {logs: new Set([{}]), isDisabled: false, selectedLogIndex: selectedLogIndex};
	var subscription = createFiber(1, function AnyName() {}, {}, [].concat(children || [], ui), {memoizedState: logState});
	ui._debugOwner = subscription;
	return subscription;
}
function printScreenAndTree() {
	callMethod('readScreen', null, function (screen) {
		print(screen.elements.map(function (element) { return element.text + (element.isLogBox ? '(LogBox)' : ''); }).join(), '|', screen.failure || 'no failure');
		callMethod('getTree', {maxNodes: 50}, function (tree) { print(tree.nodes.map(function (node) { return node.text || node.name; }).join()); });
	});
}
mount(2, null);
`

func TestLogBoxIsRecognizedByItsStateAndNotByItsName(t *testing.T) {
	for name, testCase := range map[string]struct{ tree, expected string }{
		"LogBox wraps the app": {
			`createSubscription(-1, createComponent(function Toast() {}, {}, createText('Oops')), createComponent(Form, {}, createText('Home')))`,
			"Home,Oops(LogBox) | no failure\nHome",
		},
		"an app component has the same name": {
			`createFiber(1, function LogBoxStateSubscription() {}, {}, createComponent(function LogBoxInspector() {}, {}, createText('Home')))`,
			"Home | no failure\nHome",
		},
		"notifications while a log is selected": {
			`createSubscription(0, createComponent(function List() {}, {logs: [{}], selectedLogIndex: 0}, createText('Oops')))`,
			"Oops(LogBox) | no failure",
		},
		"the native inspector": {
			`createSubscription(0, createComponent(function Outer() {}, {}, createComponent(function Inner() {}, {logs: [{}], selectedIndex: 0}, createText('Oops'))))`,
			"Oops(LogBox) | LogBox fills the screen",
		},
		"the web inspector": {
			`createSubscription(0, createComponent(function Outer() {}, {}, createComponent(function Inner() {}, {log: {}, logs: [{}], selectedLogIndex: 0}, createText('Oops'))))`,
			"Oops(LogBox) | LogBox fills the screen",
		},
	} {
		got := runInApp(t, logBoxFixture+"mount(1, "+testCase.tree+"); printScreenAndTree();")
		if strings.TrimSpace(got) != testCase.expected {
			t.Errorf("%s: output = %q, expected %q", name, got, testCase.expected)
		}
	}
}

func TestNonRenderedElementsAreNeverText(t *testing.T) {
	got := runInApp(t, `var sources = ['style', 'script', 'noscript', 'title', 'desc', 'video'].map(function (type) { return createHost(type, {children: 'SOURCE'}); });
		var hoisted = createFiber(26, 'style', {children: 'SOURCE'}, null, {stateNode: null});
		var template = createHost('template', {}, createHost('p', {children: 'SOURCE'}));
		var button = createHost('button', {onClick: print}, sources.concat(hoisted, template, createHost('span', {children: 'Save'})));
		mount(1, createComponent(Form, {}, createHost('div', {}, button)));
		printResult('readScreen', null);
		printResult('getTree', {maxNodes: 50});
		printResult('inspectComponent', {target: 'Form', maxLength: 4000});`)
	if strings.Contains(got, "SOURCE") || strings.Count(got, `"text":"Save"`) != 3 {
		t.Errorf("expected only the text Save in the screen, the tree and the component; output:\n%s", got)
	}
}

// The long template test checks testdata/host_components.json against the newest React Native's source.
func TestEveryHostComponentHasItsRole(t *testing.T) {
	content, err := os.ReadFile("testdata/host_components.json")
	var expectedRoles map[string]string
	if err != nil || json.Unmarshal(content, &expectedRoles) != nil || len(expectedRoles) == 0 {
		t.Fatalf("reading host_components.json: %d roles, error %v", len(expectedRoles), err)
	}
	got := runInApp(t, `var roles = `+string(content)+`;
		mount(1, createHost('RCTView', {}, Object.keys(roles).map(function (type) {
			var isParagraph = /^RCT(Selectable)?Text$/.test(type);
			var view = createHost(type, {testID: type, onClick: type === 'RCTVirtualText' && print}, isParagraph || type === 'RCTVirtualText' ? createFiber(6, null, 'words') : null);
			view.stateNode.viewConfig = {validAttributes: {ellipsizeMode: isParagraph}};
			return type === 'RCTVirtualText' ? createHost('RCTText', {}, view) : view; // a span is an element only if it is pressable
		})));
		callMethod('readScreen', null, function (screen) { screen.elements.forEach(function (element) { print('<' + element.testID, element.role + (element.isModal ? ' modal>' : '>')); }); });`)
	for name, role := range expectedRoles {
		assertContainsAll(t, got, fmt.Sprintf("<%s %s>", name, role))
	}
}

func TestExpoRouterIsReadFromItsStoreOrItsContexts(t *testing.T) {
	const fixture = `var routeInfo = {pathname: '/', segments: [], params: {}}, listeners = [];
		function createProvider(value, child) { return createFiber(10, {_context: {}}, {value: value}, child); }
		function createPage(route) { return {type: 'route', route: route, contextKey: './' + route + '.js', children: []}; }
		var config = {
			routeNode: {type: 'layout', route: '', children: [createPage('index'), createPage('item/[id]')]},
			linking: {getStateFromPath: function (path) { return {routes: [{name: path === '/item/2' ? '__root' : '+not-found'}]}; }},
		};
		var navigation = {
			isReady: function () { return true; },
			addListener: function (_, listener) { listeners.push(listener); return function () { listeners.pop(); }; },
			getRootState: function () { return {index: 0, routeNames: ['__root', '_sitemap'], routes: [{name: '__root'}]}; },
			getCurrentRoute: function () { return {key: routeInfo.pathname}; },
		};
		var infoProvider = createProvider(routeInfo, createText('page'));
		var imperativeApi = {router: {navigate: function (path) {
			infoProvider.memoizedProps = {value: routeInfo = {pathname: path, segments: ['item', '[id]'], params: {id: '2'}}};
			listeners.forEach(function (listener) { listener(); });
		}}};
		addModule('node_modules/expo-router/build/imperative-api.js', imperativeApi);
		__r = Object.assign(function (id) { return modules.get(id).publicModule.exports; }, __r);`
	for name, tree := range map[string]string{
		"store":    `createProvider(Object.assign(config, {getRouteInfo: function () { return routeInfo; }}), createProvider(navigation, createText('page')))`,
		"contexts": `createProvider(config, createProvider(navigation, createProvider({}, infoProvider)))`,
	} {
		t.Run(name, func(t *testing.T) {
			got := runInApp(t, fixture+`mount(1, `+tree+`);
				printResult('listRoutes');
				printResult('navigate', {destination: '/absent'});
				callMethod('navigate', {destination: '/item/2'}, function (route) {
					print(JSON.stringify(route), getMessages());
					mount(1, createText('no navigator'));
					callMethod('readScreen', null, function (screen) { print('route after unmounting:', screen.route); });
				});`)
			assertContainsAll(t, got, `{"routes":[{"name":"/","file":"index.js"},{"name":"/item/[id]","file":"item/[id].js"}]}`, `no route \"/absent\"`,
				`{"name":"/item/[id]","path":"/item/2","params":{"id":"2"}`, "route /item/2|route", "route after unmounting: undefined")
		})
	}
}

func TestNativeTabsOfEveryScreensVersionAreReported(t *testing.T) {
	for name, tree := range map[string]string{
		"isFocused": `createHost('RNSBottomTabs', {}, [
			createHost('RNSBottomTabsScreen', {title: 'Home', isFocused: false}, createText('first')),
			createHost('RNSBottomTabsScreen', {title: 'Explore', isFocused: true}, createText('second'))])`,
		"navStateRequest": `createHost('RNSTabsHostIOS', {navStateRequest: {selectedScreenKey: 'b'}}, [
			createHost('RNSTabsScreenIOS', {title: 'Home', screenKey: 'a'}, createText('first')),
			createHost('RNSTabsScreenIOS', {title: 'Explore', screenKey: 'b'}, createText('second'))])`,
	} {
		got := runInApp(t, `mount(1, createHost('RCTView', {}, [`+tree+`, createText('toast')]));
			callMethod('readScreen', null, function (screen) {
				var bar = screen.bars[0];
				print(screen.elements.map(function (element) { return element.text + (element.z < bar.z ? ' below' : ' above'); }).join());
				print(bar.items.map(function (item) { return item.text + ' ' + item.isSelected; }).join());
			});`)
		const expected = "second below,toast above\nHome false,Explore true"
		if got != expected {
			t.Errorf("%s: output = %q, expected %q", name, got, expected)
		}
	}
}

func TestNativeHeaderItemsAreReported(t *testing.T) {
	const fixture = `function createStack(screens) { return createHost('RNSScreenStack', {}, screens); }
		function createScreen(props, subview) { return createHost('RNSScreen', {}, createHost('RNSScreenStackHeaderConfig', props, subview)); }
		var previous = createHost('RNSScreen', {}), leftView = createHost('RNSScreenStackHeaderSubview', {type: 'left'});
		var nested = createStack([createHost('RNSScreen', {}), createHost('RNSScreen', {}, createStack(createScreen({})))]);
		function addAndroidModule(tree) { addModule('node_modules/react-native/Libraries/Utilities/Platform.android.js', {}); return tree; }`
	for tree, expected := range map[string]string{
		`createStack(createScreen({}))`:                                                   "[]",
		`createStack([previous, createScreen({})])`:                                       "[back Back]",
		`createStack([previous, createScreen({hidden: true})])`:                           "",
		`createStack([previous, createScreen({hideBackButton: true})])`:                   "[]",
		`createStack([previous, createScreen({}, leftView)])`:                             "[]",
		`createStack([previous, createScreen({backButtonInCustomView: true}, leftView)])`: "[back Back]",
		`nested`:                   "[]",
		`addAndroidModule(nested)`: "[back Back]",
		`createStack([previous, createScreen({headerLeftBarButtonItems: [{title: 'Cancel'}], headerRightBarButtonItems: [{type: 'spacing'}, {sfSymbolName: 'plus'}]})])`: "[left Cancel,right plus]",
	} {
		got := runInApp(t, fixture+`mount(1, `+tree+`);
			callMethod('readScreen', null, function (screen) {
				screen.bars.forEach(function (bar) { print('[' + bar.items.map(function (item) { return item.kind + ' ' + (item.text || item.label); }) + ']'); });
			});`)
		if got != expected {
			t.Errorf("%s: output = %q, expected %q", tree, got, expected)
		}
	}
}

func TestGetTreeCollapsesWorkspacePackageInternals(t *testing.T) {
	// Details is not exported, and is rendered by the package, as a navigator renders a screen.
	const fixture = `function Navigator() {} function Scene() {} function Frame() {} function Details() {}
		addModule('../packages/navigation/index.js', {__esModule: true, Navigator: Navigator, Scene: Scene});
		addModule('node_modules/react-refresh/runtime.js', {getFamilyByID: function (id) { return id === ' 1 Details' ? {current: Details} : undefined; }});
		__ReactRefresh.getFamilyByType = function () { return true; };
		var child = createHost('RCTView', {}, [createText('one'), createText('two')]);
		[Details, Frame, Scene, Navigator, Form].forEach(function (type) { child = child._debugOwner = createComponent(type, {}, child); });
		mount(1, child);
		mount(2, null);`
	for query, expected := range map[string]string{
		``:                       "Form Navigator Details one two",
		`includesPackages: true`: "Form Navigator Scene Frame Details one two",
		`searchText: 'frame'`:    "Form Navigator Frame Details one two",
	} {
		got := runInApp(t, fixture+`callMethod('getTree', Object.assign({maxNodes: 50}, {`+query+`}), function (tree) {
			print(tree.nodes.map(function (node) { return node.text || node.name; }).join(' '));
		});`)
		if got != expected {
			t.Errorf("{%s}: output = %q, expected %q", query, got, expected)
		}
	}
}

func TestLazyComponentUsesResolvedName(t *testing.T) {
	got := runInApp(t, `mount(1, createComponent(Form, {}, createText('page'), {elementType: {displayName: 'AsyncRoute(index)', _payload: {}}}));
		printResult('getTree', {maxNodes: 50});`)
	assertContainsAll(t, got, `"name":"Form"`)
}

func TestUnfocusedTabHidesScreenButNotButton(t *testing.T) {
	got := runInApp(t, `function createUnfocusedScreen(props, child) {
			var navigation = {navigate: print, isFocused: function () { return false; }};
			return createFiber(10, {_context: {}}, {value: navigation}, createComponent(function Part() {}, props, child));
		}
		mount(1, createHost('RCTView', {}, [
			createUnfocusedScreen({route: {}, screen: {}}, createText('screen')),
			createUnfocusedScreen({route: {}, focused: false, onPress: print}, createText('button')),
			createHost('ViewManagerAdapter_ExpoImage_project', {})]));
		callMethod('readScreen', null, function (screen) { print(screen.elements.map(function (element) { return element.text || element.role; }).join()); });`)
	assertOutput(t, got, "button,image")
}

func TestScreenStaysVisibleUntilNavigatorCommits(t *testing.T) {
	got := runInApp(t, `function createNavigation() { return {navigate: print, isFocused: function () { return false; }}; }
		var descriptors = {a: {navigation: createNavigation()}, b: {navigation: createNavigation()}};
		function createScreen(key) { return createFiber(10, {_context: {}}, {value: descriptors[key].navigation}, createText('screen ' + key)); }
		var navigationState = {index: 1, routes: [{key: 'a'}, {key: 'b'}]};
		mount(1, createComponent(function StackView() {}, {state: navigationState, descriptors: descriptors},
			createHost('RCTView', {}, [createScreen('a'), createScreen('b')])));
		callMethod('readScreen', null, function (screen) { print(screen.elements.map(function (element) { return element.text; }).join()); });`)
	assertOutput(t, got, "screen b")
}
