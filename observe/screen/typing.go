package screen

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
)

// Errors of TypeText. Their messages never contain the text.
var (
	ErrNoField  = apierror.Define("NO_TEXT_FIELD", "The target is not a text field, or no field has the focus. Nothing was typed.", "pass the field with --target; rnws screen lists the fields")
	ErrMismatch = apierror.Define("TEXT_MISMATCH", "After typing, the field's text differs from the input, and neither an input mask nor a row of code boxes explains it.", "rnws screen")
)

// MaxTextLength is the maximum number of characters in one TextEdit.
const MaxTextLength = 10_000

// fieldTimeout is how long a field may take to get the focus or to show its text.
const fieldTimeout = 3 * time.Second

// TextEdit describes a change to a text field.
type TextEdit struct {
	Text       string
	Appends    bool // keep the field's existing text
	EraseCount int  // with Appends, the number of trailing characters to delete first
	// AllowsTruncation reports truncation by the field's maxLength as a note instead of ErrMismatch.
	AllowsTruncation bool
}

// countRetained returns how many of field's existing characters remain.
func (t TextEdit) countRetained(field Element) int {
	if !t.Appends {
		return 0
	}
	return max(0, field.Length-t.EraseCount)
}

func (t TextEdit) getExpectedText(field Element) string {
	return string([]rune(field.Value)[:t.countRetained(field)]) + t.Text
}

// TypeText applies edit to target's field, or to the focused field if target.Element is nil, and verifies the result.
func (c *Controller) TypeText(ctx context.Context, target Target, edit TextEdit) (Outcome, error) {
	field, err := target.resolveField()
	if err != nil {
		return Outcome{}, err
	}
	if err := c.typer.validateText(field, edit.Text); err != nil {
		return Outcome{}, err
	}
	c.env.Timeline().Redactor().AddTypedText(edit.Text, field.IsSecure)
	action := &Action{Kind: "type", Element: target.Snapshot.DescribeElement(field), Length: utf8.RuneCountInString(edit.Text), Appends: edit.Appends}
	if edit.Text == "" {
		action.Kind = "erase"
		action.Length = edit.EraseCount
	}
	var note string
	outcome, err := c.performAction(ctx, target.Snapshot, action, func(driver devices.Driver, id string) (err error) {
		if !field.IsFocused {
			if field, err = c.typer.focusField(ctx, target, field); err != nil {
				return err
			}
		}
		note, err = c.typer.applyEdit(ctx, driver, id, field, edit)
		return err
	})
	outcome.Note = note
	if err == nil && note == "" {
		if currentField, isFound := outcome.After.FindByRef(field.Ref); isFound && currentField.hostID != 0 && currentField.Value != edit.getExpectedText(field) {
			outcome.Note = "the app changed the field's text after it was typed"
		}
	}
	return outcome, err
}

// resolveField returns the target if it is a text field, or else the only text field inside it.
func (t Target) resolveField() (Element, error) {
	if t.Element == nil {
		if field, isFound := t.Snapshot.FindFocusedField(); isFound && field.BlockReason != Disabled {
			return field, nil
		}
		return Element{}, newErrorWithCandidates(ErrNoField, "no text field has the focus", t.Snapshot.Filter(isField)).WithNext("specify a text field with --target")
	}
	if isField(*t.Element) {
		return *t.Element, nil
	}
	innerFields := t.Snapshot.Filter(func(element Element) bool {
		_, isInside := t.Snapshot.FindAncestor(element, func(ancestor Element) bool { return ancestor.Ref == t.Element.Ref })
		return isField(element) && isInside
	})
	if len(innerFields) != 1 {
		return Element{}, newErrorWithCandidates(ErrNoField, t.Element.FormatBrief()+" is not a text field", t.Snapshot.Filter(isField)).WithNext("specify one text field by its ref")
	}
	return innerFields[0], t.Snapshot.RequireTouchable(innerFields[0])
}

// textTyper edits text fields with the device's keyboard and verifies their content.
type textTyper struct {
	*screenReader
	toucher *touchSender // focuses a field by tapping it
}

func isField(element Element) bool { return element.Role == "textbox" }

func (tt *textTyper) isTypable(text string) bool {
	binding := tt.env.Binding()
	return binding != nil && binding.Device.Platform == devices.Web || devices.ValidateTypableText(text) == nil
}

func (tt *textTyper) validateText(field Element, text string) error {
	switch {
	case utf8.RuneCountInString(text) > MaxTextLength:
		return apierror.InvalidInput.New("text: expected at most %d characters, got %d", MaxTextLength, utf8.RuneCountInString(text)).WithNext("split the text across several calls with --append")
	case strings.ContainsFunc(text, func(r rune) bool { return unicode.IsControl(r) && r != '\n' }):
		return devices.ErrCannotType.New("the text has a control character, such as a tab or a carriage return").WithNext("remove the control character")
	case strings.Contains(text, "\n") && !field.isMultiline:
		return devices.ErrCannotType.New("the text has a line break, and %s is a single-line field", field.FormatBrief()).WithNext("remove the line break; --submit presses enter")
	case field.hostID == 0 && !tt.isTypable(text):
		return devices.ErrCannotType.New("%s is a native field, and the device's input can only type ASCII", field.FormatBrief())
	default:
		return nil
	}
}

func (tt *textTyper) focusField(ctx context.Context, target Target, field Element) (Element, error) {
	field, err := tt.toucher.tapField(ctx, target, field)
	if err != nil {
		return field, err
	}
	// Without focus information, the tap is assumed to have focused the field.
	isFocusUnknown := field.Origin == FromNative && tt.getInputTraits().LacksNativeFocus
	snapshot, err := tt.waitForField(ctx, field, fieldTimeout, func(snapshot *Snapshot) bool {
		currentField, _ := snapshot.findField(field)
		return currentField.IsFocused || isFocusUnknown
	})
	if err != nil {
		return field, err
	}
	currentField, isPresent := snapshot.findField(field)
	if !isPresent || !currentField.IsFocused && !isFocusUnknown {
		return currentField, ErrNoField.New("%s did not get the focus when it was tapped", field.FormatBrief()).WithNext("rnws screen")
	}
	return currentField, nil
}

// waitForField polls until isSatisfied returns true, field disappears or timeout elapses, and returns the last
// snapshot. The timeout restarts whenever a field's content changes, since a slow app may still be processing keys.
func (tt *textTyper) waitForField(ctx context.Context, field Element, timeout time.Duration, isSatisfied func(*Snapshot) bool) (*Snapshot, error) {
	// In a busy app, one snapshot between two queued keys can take the whole timeout.
	const minUnchangedCount = 5
	var previousFields []Element
	unchangedCount := 0
	for deadline := time.Now().Add(timeout); ; {
		startTime := time.Now()
		delay := PollInterval / 2
		snapshot, err := tt.readSnapshot(ctx, field.Origin == FromNative)
		if err != nil {
			return nil, err
		}
		fields := snapshot.Filter(func(element Element) bool { return isField(element) && (element.IsFocused || element.Ref == field.Ref) })
		if previousFields != nil && !slices.EqualFunc(fields, previousFields, func(a, binding Element) bool { return a.Value == binding.Value }) {
			deadline = time.Now().Add(timeout)
			unchangedCount = 0
			// A snapshot runs on the thread that processes the keys, so polling is limited to a fifth of the time.
			delay = max(delay, min(4*time.Since(startTime), timeout/3))
		}
		previousFields = fields
		unchangedCount++
		hasTimedOut := unchangedCount > minUnchangedCount && startTime.After(deadline)
		if _, isPresent := snapshot.findField(field); !isPresent || isSatisfied(snapshot) || hasTimedOut {
			return snapshot, nil
		}
		if err := syncutil.Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

func (tt *textTyper) applyEdit(ctx context.Context, driver devices.Driver, id string, field Element, edit TextEdit) (note string, err error) {
	content := []rune(field.Value)
	retainedCount := edit.countRetained(field)
	// KeyEnd stops at the end of a line, and KeyDelete may delete a whole emoji or half of one.
	canUseKeys := tt.isTypable(edit.Text) && (field.hostID == 0 || tt.isTypable(string(content[retainedCount:])) && !strings.Contains(field.Value, "\n"))
	if !canUseKeys && tt.getPlatform() != devices.Web {
		return tt.setThroughReact(ctx, field, edit, "the device's keyboard cannot type this text")
	}
	if len(content) > 0 {
		moveToEndKeys := []devices.Key{devices.KeyEnd}
		if tt.getInputTraits().LacksEndKey {
			moveToEndKeys = slices.Repeat([]devices.Key{devices.KeyRight}, len(content))
		}
		err = driver.PressKeys(ctx, id, append(moveToEndKeys, slices.Repeat([]devices.Key{devices.KeyDelete}, len(content)-retainedCount)...)...)
	}
	if err == nil && edit.Text != "" {
		err = tt.sendText(ctx, field, string(content[:retainedCount]), edit.Text)
	}
	if err != nil {
		return "", err
	}
	snapshot, result, err := tt.readBack(ctx, field, edit)
	if err != nil {
		return "", err
	}
	if tt.getInputTraits().MayGarbleText && edit.isGarbled(snapshot, field, result) {
		return tt.setThroughReact(ctx, field, edit, "the simulator's keyboard produced other characters")
	}
	return edit.evaluateReadback(snapshot, field, result)
}

// setThroughReact sets the field's text through its React handlers, without key events. reason is included in the
// note.
func (tt *textTyper) setThroughReact(ctx context.Context, field Element, edit TextEdit, reason string) (note string, err error) {
	if tt.app != nil {
		if err := inject.SetFieldText(ctx, tt.app, field.hostID, edit.getExpectedText(field)); err != nil {
			return "", err
		}
	}
	snapshot, result, err := tt.readBack(ctx, field, edit)
	if err == nil {
		note, err = edit.evaluateReadback(snapshot, field, result)
	}
	return strings.TrimSuffix("set through the React input, since "+reason+"; "+note, "; "), err
}

// readBack waits until the fields contain the text, or have stopped changing.
func (tt *textTyper) readBack(ctx context.Context, field Element, edit TextEdit) (*Snapshot, readback, error) {
	snapshot, err := tt.waitForField(ctx, field, fieldTimeout, func(snapshot *Snapshot) bool {
		result := edit.compareFields(snapshot, field)
		currentField, _ := snapshot.findField(field)
		// A partial text can also look formatted while keys are still arriving.
		hasAllCharacters := edit.Text != "" && filterLowercase(currentField.Value, isAlphanumeric) == filterLowercase(edit.getExpectedText(field), isAlphanumeric) && currentField.Value != field.Value
		return result == readbackExact || result == readbackDistributed || result == readbackFormatted && hasAllCharacters
	})
	if err != nil {
		return nil, readbackMismatch, err
	}
	return snapshot, edit.compareFields(snapshot, field), nil
}
