package replay

import (
	"context"
	"strings"
	"time"

	"rnws/devices"
	"rnws/observe/screen"
)

func (r *runner) runInputCommand(ctx context.Context, cmd command) error {
	const defaultEraseCount = 50
	edit := screen.TextEdit{Text: cmd.args["text"], Appends: true, AllowsTruncation: true}
	switch cmd.Command {
	case "inputText":
	case "pasteText":
		edit.Text = r.clipboard
	case "eraseText":
		edit.EraseCount = cmd.getInt("charactersToErase", defaultEraseCount)
	default:
		edit.Text = generateRandomText(cmd)
	}
	for remainingText := strings.ReplaceAll(edit.Text, "\r\n", "\n"); ; {
		field, err := r.waitForFocus(ctx)
		if err != nil {
			return err
		}
		// As in Maestro, a line break in a single-line field is dropped on Android and presses Enter elsewhere.
		pressesEnter := false
		switch {
		case field.IsMultiline() || !strings.Contains(remainingText, "\n"):
			edit.Text = remainingText
			remainingText = ""
		case r.getPlatform() == devices.Android:
			r.addStepWarning(cmd.Step, "dropped its line breaks, since the field is single-line; use pressKey: Enter to submit")
			edit.Text = strings.ReplaceAll(remainingText, "\n", "")
			remainingText = ""
		default:
			edit.Text, remainingText, pressesEnter = strings.Cut(remainingText, "\n")
		}
		if err = r.typeIntoField(ctx, cmd, field, edit); err == nil && pressesEnter {
			err = r.sendKey(ctx, devices.KeyEnter)
		}
		if err != nil || remainingText == "" {
			return err
		}
	}
}

// waitForFocus returns the focused field, or the zero value if no field gets the focus in time.
func (p *screenPoller) waitForFocus(ctx context.Context) (field screen.Element, err error) {
	const focusTimeout = 3 * time.Second
	_, err = p.pollUntil(ctx, time.Now().Add(focusTimeout), false, func(snapshot *screen.Snapshot) (hasFocus bool) {
		field, hasFocus = snapshot.FindFocusedField()
		return hasFocus
	})
	p.isSnapshotCurrent = err == nil
	return field, err
}

func (r *runner) typeIntoField(ctx context.Context, cmd command, field screen.Element, edit screen.TextEdit) error {
	if field.Ref != "" && edit.Text == "" && min(edit.EraseCount, field.Length) == 0 {
		return nil
	}
	return r.interactWithScreen(ctx, func(snapshot *screen.Snapshot) (screen.Outcome, error) {
		outcome, err := r.controller.TypeText(ctx, screen.Target{Snapshot: snapshot}, edit)
		if outcome.Note != "" {
			r.addStepWarning(cmd.Step, "has a note: "+outcome.Note)
		}
		return outcome, err
	})
}
