package screencmd

import (
	"cmp"
	"context"
	"time"
	"unicode/utf8"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/screen"
)

// Type is `rnws type`.
var Type = op.Define(newActionSpec(op.Spec{
	Name: "type", Summary: "Type text into a field, replacing its content",
	Examples: []string{"rnws type --target email user@example.com --submit"},
	Timeout:  5 * time.Minute,
	Help: "Replaces the field's text using the device's keyboard, and verifies it. Formatting by an input mask, and code " +
		"boxes that move the focus, produce a note. Text that the keyboard cannot type is set through React. The text is never stored or shown.",
}), runType)

// Scroll is `rnws scroll`.
var Scroll = op.Define(newActionSpec(op.Spec{
	Name: "scroll", Summary: "Scroll until an element is visible, or by one page",
	Hint:     "to target, or one page",
	Examples: []string{`rnws scroll "Terms of use"`},
	Help:     "Uses swipe gestures. Without a direction, a target that a long list has not mounted is searched for downwards, then upwards.",
}), runScroll)

// Key is `rnws key`.
var Key = op.Define(newActionSpec(op.Spec{Name: "key", Summary: "Press a key, such as back or enter",
	Examples: []string{"rnws key back"},
	Help:     "The key dismiss hides the keyboard."}), runKey)

// Rotate is `rnws rotate`.
var Rotate = op.Define(newActionSpec(op.Spec{Name: "rotate", Summary: "Rotate the device to portrait or landscape",
	Examples: []string{"rnws rotate landscape"},
	Help:     "The original setting is restored when the binding ends."}), runRotate)

type typeInput struct {
	Text   string `json:"text" help:"text to type" hint:"the field's new text" op:"positional,secret"`
	Target string `json:"target" short:"t" help:"the text field to edit (default: the focused field)"`
	Append bool   `json:"append" help:"keep the existing text" hint:"keep old text"`
	Clear  bool   `json:"clear" help:"clear the field without typing" hint:"empty the field"`
	Submit bool   `json:"submit" help:"press Enter after typing" hint:"then Enter"`
	targetTimeoutInput
}

func runType(ctx context.Context, env screen.Env, in typeInput) (ActionResult, error) {
	if in.Text == "" && !in.Clear || in.Clear && in.Append {
		return ActionResult{}, apierror.InvalidInput.New("type requires text, or --clear without --append").WithNext("rnws type --help")
	}
	controller := screen.NewController(env)
	target, err := in.findTarget(ctx, controller, in.Target)
	if err != nil {
		return ActionResult{}, err
	}
	selector := screen.ParseSelector(in.Target)
	if selector.Point != nil {
		fields := target.Snapshot.Filter(func(element screen.Element) bool {
			return element.Role == "textbox" && (element.IsPressable || element.IsInvisibleField()) && element.VisibleRect.Contains(target.Point)
		})
		if len(fields) == 0 {
			return ActionResult{}, screen.ErrNoField.New("there is no text field at %s", formatPoint(target.Point)).WithNext("rnws screen")
		}
		target = target.Snapshot.NewTarget(fields[0])
	}
	outcome, err := controller.TypeText(ctx, target.ResolveFloatingLabel(), screen.TextEdit{Text: in.Text, Appends: in.Append})
	typeResult, err := newActionResult(env, controller, "typed "+screen.FormatCharacterCount(utf8.RuneCountInString(in.Text)), outcome, err)
	if err != nil || !in.Submit {
		return typeResult, err
	}
	if _, hasFocus := outcome.After.FindFocusedField(); !hasFocus && target.Element != nil && target.Element.Origin == "" {
		typeResult.Notes = append(typeResult.Notes, "enter was not pressed, since no field has the focus now")
		return typeResult, nil
	}
	keyResult, err := runKey(ctx, env, keyInput{devices.KeyEnter})
	if err != nil {
		return ActionResult{}, err
	}
	return typeResult.merge(keyResult), nil
}

type scrollInput struct {
	Target    string           `json:"target" help:"element to scroll into view (default: scroll one page)" op:"positional"`
	Direction screen.Direction `json:"direction" help:"scroll direction: the side from which new content appears" hint:"swipe: finger; scroll: new content" enum:"up,down,left,right"`
	Within    string           `json:"within" help:"the list to scroll (default: the largest list)" hint:"list to scroll"`
	targetTimeoutInput
}

func runScroll(ctx context.Context, env screen.Env, in scrollInput) (ActionResult, error) {
	direction := screen.Direction(in.Target)
	if in.Direction == "" && direction.UnitVector() != (devices.Point{}) { // for example, `rnws scroll down`
		in.Target = ""
		in.Direction = direction
	}
	controller := screen.NewController(env)
	snapshot, err := controller.Read(ctx)
	if err != nil {
		return ActionResult{}, err
	}
	options := screen.ScrollOptions{Direction: in.Direction, Container: screen.ParseSelector(in.Within), Timeout: cmp.Or(time.Duration(in.Timeout), 30*time.Second)}
	description := "scrolled " + string(cmp.Or(in.Direction, "a page"))
	selector := screen.ParseSelector(in.Target)
	if selector.Point != nil {
		return ActionResult{}, apierror.InvalidInput.New("target must be an element, not a point: got %q", in.Target).WithNext("specify an element, or write text=%s", in.Target)
	} else if !selector.IsZero() {
		options.FindTarget = func(snapshot *screen.Snapshot) (screen.Element, error) {
			element, err := snapshot.FindUnique(selector)
			description = "scrolled to " + element.FormatBrief()
			return element, err
		}
	}
	outcome, err := controller.Scroll(ctx, snapshot, options)
	return newActionResult(env, controller, description, outcome, err)
}

type keyInput struct {
	Key devices.Key `json:"key" help:"the key to press" hint:"to press" enum:"back,home,enter,dismiss,delete" op:"positional,required"`
}

func runKey(ctx context.Context, env screen.Env, in keyInput) (ActionResult, error) {
	controller := screen.NewController(env)
	snapshot, err := controller.Read(ctx)
	if err != nil {
		return ActionResult{}, err
	}
	outcome, err := controller.PressKey(ctx, snapshot, in.Key)
	return newActionResult(env, controller, "pressed "+string(in.Key), outcome, err)
}

type rotateInput struct {
	Orientation devices.Orientation `json:"orientation" help:"the screen orientation to set" hint:"to rotate to" enum:"portrait,landscape" op:"positional,required"`
}

func runRotate(ctx context.Context, env screen.Env, in rotateInput) (ActionResult, error) {
	controller := screen.NewController(env)
	snapshot, err := controller.Read(ctx)
	if err != nil {
		return ActionResult{}, err
	}
	outcome, err := controller.Rotate(ctx, snapshot, in.Orientation)
	return newActionResult(env, controller, "rotated to "+string(in.Orientation), outcome, err)
}
