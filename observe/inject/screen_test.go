package inject

import (
	"strings"
	"testing"
)

func TestReadScreenReturnsElementsAndOccluders(t *testing.T) {
	got := runInApp(t, `var overlay = createHost('RCTView', {top: 200, style: {position: 'absolute', zIndex: 1}, onStartShouldSetResponder: function () {}});
		mount(2, createHost('RCTView', {}, [overlay, createHost('RCTModalHostView', {}, createHost('RCTView', {}, createText('Sure?')))]));
		callMethod('readScreen', null, function (screen) {
			screen.elements.forEach(function (element) { print(element.role, element.testID || '-', element.text || element.value || '-', element.rect.y, 'window', element.window); });
			print('occluders at', screen.occluders.map(function (occluder) { return occluder.rect.y; }).join());
			printResult('getScreenOrigins', {hostIds: [screen.elements[0].id], inputProps: ['onPress']});
		});`)
	assertContainsAll(t, got, "button save - 10 window 0\ntext - Save now 10 window 0\ntextbox secret hunter2 60 window 0\n"+
		"dialog - - 10 window 2\ntext - Sure? 10 window 2\noccluders at 10,60,200\n", `{"file":"/app/Form.js","line":7`)
}

func TestRequestedOriginIsReturnedPastMountedLimit(t *testing.T) {
	got := runInApp(t, `var rows = [], sourceInfo = {_debugSource: {fileName: '/app/List.js', lineNumber: 3}};
		for (var i = 0; i < 5001; i++) rows.push(createComponent(Chart, {onPress: print}, null, sourceInfo));
		var last = createComponent(Save, {onPress: print}, createText('Last'), {_debugSource: {fileName: '/app/List.js', lineNumber: 9}});
		mount(1, createHost('RCTView', {}, rows.concat(last)));
		callMethod('readScreen', null, function (screen) { printResult('getScreenOrigins', {hostIds: [screen.elements[0].id], inputProps: ['onPress']}); });`)
	assertContainsAll(t, got, `{"file":"/app/List.js","line":9`, `"isPartial":true`)
}

func TestPlaceholderStackMakesOriginsPartial(t *testing.T) {
	for function, expected := range map[string]string{"Form": `"isPartial":false`, "UnknownOwner": `"isPartial":true`} {
		assertContainsAll(t, runInApp(t, `mount(1, createComponent(Chart, {onPress: print}, null, {_debugStack: 'Error\n    at `+function+` (index.bundle:1:1)'}));
			printResult('getScreenOrigins', {hostIds: [], inputProps: ['onPress']});`), expected)
	}
}

func TestIndexKeyedItemsHaveDistinctPaths(t *testing.T) {
	for _, testCase := range []struct {
		name, before, after string
		isSame              bool
	}{
		{"first text is an icon", `[['\ue801', 'Apple'], ['\ue801', 'Banana']]`, `[['\ue801', 'Banana']]`, false},
		{"first text is a rank", `[['1.', 'Apple'], ['2.', 'Banana']]`, `[['1.', 'Banana']]`, false},
		{"only numbers differ", `[['Order', '12'], ['Order', '13'], ['Order', '14']]`, `[['Order', '13'], ['Order', '14']]`, false},
		{"a count and an icon change", `[['Apple', '1', '\ue801'], ['Banana', '1']]`, `[['Apple', '2', '\ue802'], ['Banana', '1']]`, true},
	} {
		got := runInApp(t, `var list = createHost('RCTView', {}).stateNode;
		[`+testCase.before+`, `+testCase.after+`].forEach(function (rows) {
			var entries = rows.map(function (texts, index) { return createComponent(Save, {}, texts.map(createText), {key: String(index)}); });
			mount(1, createFiber(5, 'RCTView', {}, entries, {stateNode: list}));
			callMethod('readScreen', null, function (screen) { print(screen.elements[0].itemPath); });
		});`)
		before, after, _ := strings.Cut(got, "\n")
		if (before == after) != testCase.isSame || !strings.HasPrefix(after, "/") {
			t.Errorf("%s: first itemPath = %q, then %q; expected equal = %t", testCase.name, before, after, testCase.isSame)
		}
	}
}

func TestRootKeyIsNotAListItem(t *testing.T) {
	got := runInApp(t, `mount(1, createHost('RCTView', {}, [createComponent(Form, {}, createText('Title'), {key: '0'}), createComponent(Chart, {})]));
		callMethod('readScreen', null, function (screen) { print(screen.elements[0].text, screen.elements[0].itemPath); });`)
	assertContainsAll(t, got, "Title undefined")
}

func TestLargeScreenIsTraversedOncePerCommit(t *testing.T) {
	got := runInApp(t, `var traversalCount = 0, rows = [], input = createHost('AndroidTextInput', {}), hasFocus = false;
		input.stateNode.isFocused = function () { return hasFocus; };
		for (var i = 0; i < 501; i++) rows.push(createFiber(5, 'RCTView', {}, null, {stateNode: {}}));
		var page = createHost('RCTView', {get pointerEvents() { traversalCount++; }}, [input].concat(rows));
		function readAndPrint(onDone) { callMethod('readScreen', null, function (screen) { print(traversalCount, !!screen.elements[0].isFocused); onDone(); }); }
		mount(1, page);
		readAndPrint(function () { hasFocus = true; readAndPrint(function () { mount(1, page); readAndPrint(function () {}); }); });`)
	assertContainsAll(t, got, "1 false\n1 true\n2 true")
}

func TestSharedStackIsReadOnceAndEndsBeforeReactFrames(t *testing.T) {
	for _, bottomFrame := range []string{"react_stack_bottom_frame", "react-stack-bottom-frame"} {
		got := runInApp(t, `var readCount = 0;
			var sourceInfo = {_debugStack: {get stack() { readCount++; return 'Error\n at Form (a.js:1:1)\n at `+bottomFrame+` (a.js:2:1)\n at work (a.js:3:1)'; }}};
			mount(1, createHost('RCTView', {}, [createComponent(Chart, {onPress: print}, null, sourceInfo), createComponent(Chart, {onPress: print}, null, sourceInfo)]));
			callMethod('getScreenOrigins', {hostIds: [], inputProps: ['onPress']}, function (result) { print(readCount, JSON.stringify(result.origins)); });`)
		assertOutput(t, got, `1 [{"stack":"Error\n at Form (a.js:1:1)"}]`)
	}
}
