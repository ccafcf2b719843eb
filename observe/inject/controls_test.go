package inject

import "testing"

const printScreenElements = `callMethod('readScreen', null, function (screen) {
	screen.elements.forEach(function (element) {
		var flags = ['Control', 'Disabled', 'Checked', 'Selected'].filter(function (flag) { return element['is' + flag]; }).map(function (flag) { return flag.toLowerCase(); });
		print([element.testID, element.role].concat(flags).join(' '));
	});
});`

func TestControlStateIsReadFromWrapperProps(t *testing.T) {
	got := runInApp(t, `function createControl(testID, role, accessibilityState, children) {
			return createComponent(Chart, {accessibilityState: accessibilityState}, createComponent(Chart, {}, createHost('RCTView', {testID: testID, role: role}, children)));
		}
		mount(1, createHost('RCTView', {}, [
			createControl('on', 'checkbox', {checked: true}, createControl('nested', 'radio')),
			createControl('off', 'checkbox', {checked: false}),
			createControl('current', 'tab', {selected: true})]));`+printScreenElements)
	const expected = "on checkbox control checked\nnested radio control\noff checkbox control\ncurrent tab control selected"
	assertOutput(t, got, expected)
}

func TestDisabledPressableWithoutHandlerIsPartOfEnabledAncestor(t *testing.T) {
	got := runInApp(t, `function createPressable(testID, props, children) {
			return createComponent(Chart, props, createHost('RCTView', {testID: testID, role: props.role, 'aria-disabled': props.disabled, onClick: print}, children));
		}
		mount(1, createHost('RCTView', {}, [
			createPressable('outer', {onLongPress: print}, [
				createPressable('passive', {disabled: true}),
				createPressable('handler', {disabled: true, onPress: print}),
				createPressable('role', {disabled: true, role: 'button'})]),
			createPressable('standalone', {disabled: true})]));`+printScreenElements)
	const expected = "outer button control\npassive view\nhandler button control disabled\nrole button control disabled\nstandalone button control disabled"
	assertOutput(t, got, expected)
}
