package screen

import (
	"context"
	"time"

	"rnws/devices"
	"rnws/observe/inject"
)

// focusMoveTimeout is how long an app may take to move the focus after a field has become full.
const focusMoveTimeout = time.Second

// sendText types text into field, whose current value is content. Keys sent before the app moves the focus out of a
// full field are lost, so it pauses at each field's maxLength.
func (tt *textTyper) sendText(ctx context.Context, field Element, content, text string) error {
	driver, id := tt.getDriver()
	remainingRunes := []rune(text)
	for capacity := field.maxLength - countUTF16(content); capacity > 0 && capacity < len(remainingRunes); {
		if err := driver.TypeText(ctx, id, string(remainingRunes[:capacity])); err != nil {
			return err
		}
		remainingRunes = remainingRunes[capacity:]
		capacity = 0
		hasFocusMoved := func(snapshot *Snapshot) bool {
			focusedField, isFound := snapshot.FindFocusedField()
			return isFound && focusedField.Ref != field.Ref
		}
		snapshot, err := tt.waitForField(ctx, field, focusMoveTimeout, hasFocusMoved)
		if err != nil {
			return err
		}
		if snapshot.hasBrowserDialog() { // the remaining keys would go to the dialog
			return snapshot.Screen.FrontWindow.Page.Dialog.NewError()
		}
		if hasFocusMoved(snapshot) {
			field, _ = snapshot.FindFocusedField()
			capacity = field.maxLength - countUTF16(field.Value)
			if field.maxLength > 0 && capacity <= 0 { // the app may have selected the content, so that typing replaces it
				capacity = field.maxLength
			}
		}
	}
	return driver.TypeText(ctx, id, string(remainingRunes))
}

// blurFocusedField hides the keyboard on a device with LacksHideKeyboardKey. It does nothing if no React field has the
// focus.
func (tt *textTyper) blurFocusedField(ctx context.Context, initialSnapshot *Snapshot) error {
	field, hasFocus := initialSnapshot.FindFocusedField()
	if !hasFocus || field.hostID == 0 || tt.app == nil {
		return nil
	}
	if err := inject.BlurField(ctx, tt.app, field.hostID); err != nil {
		return err
	}
	isBlurred := func(snapshot *Snapshot) bool {
		currentField, _ := snapshot.findField(field)
		return !currentField.IsFocused
	}
	snapshot, err := tt.waitForField(ctx, field, fieldTimeout, isBlurred)
	if err == nil && !isBlurred(snapshot) {
		return devices.ErrCommand.New("%s still has the focus after blur(), so the keyboard is still shown", field.FormatBrief()).WithNext("tap outside the field, or press enter")
	}
	return err
}
