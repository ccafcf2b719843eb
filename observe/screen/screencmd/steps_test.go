package screencmd

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/observe/screen"
)

func TestParseStep(t *testing.T) {
	for line, expected := range map[string]any{
		"tap Sign in":                               tapInput{Target: "Sign in"},
		" tap 'Sign in' --long\r\n":                 tapInput{Target: "Sign in", Long: true},
		`type -t email a$a #1  it's 100%sure`:       typeInput{Target: "email", Text: "a$a #1  it's 100%sure"},
		`type "--x \"y\"" --target="Your name"`:     typeInput{Target: "Your name", Text: `--x "y"`},
		`type 'tis O'Brien's --submit --target=x=y`: typeInput{Target: "x=y", Text: "'tis O'Brien's", Submit: true},
		"type -5 -t amount":                         typeInput{Target: "amount", Text: "-5"},
		"scroll --direction UP":                     scrollInput{Direction: "up"},
	} {
		if got, err := parseStep(line); err != nil || got.input != expected {
			t.Errorf("parseStep(%q) = %+v, %v, expected %+v", line, got.input, err, expected)
		}
	}
}

func TestParseStepErrorOmitsText(t *testing.T) {
	for _, line := range []string{"", "hunter2", "type --hunter2", "type hunter2 --target", "type hunter2 --submit hunter2", "type hunter2 --text x", "type x --submit=hunter2"} {
		if _, err := parseStep(line); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("parseStep(%q) error = %v, expected an error without the typed text", line, err)
		}
	}
}

func TestParseStepPreservesQuotedText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		quoted, _ := json.Marshal(text)
		got, err := parseStep("type --target f " + string(quoted) + " --append")
		if err != nil || got.input != (typeInput{Target: "f", Text: text, Append: true}) {
			t.Fatalf("parseStep() with quoted text %s = %+v, %v, expected Text %q", quoted, got.input, err, text)
		}
	})
}

func TestRevertedChangeIsReported(t *testing.T) {
	newSnapshot := func(text string) *screen.Snapshot {
		rect := devices.Rect{Width: 100, Height: 20}
		return &screen.Snapshot{Elements: []screen.Element{{Ref: "e1", Role: "text", Text: text, Rect: rect, VisibleRect: rect}}}
	}
	for intermediateText, expected := range map[string]string{"0": "no change on the screen", "1": "the screen changed, and is now as it was before"} {
		firstResult := ActionResult{}.withOutcome(screen.Outcome{Before: newSnapshot("0"), After: newSnapshot(intermediateText)})
		secondResult := ActionResult{}.withOutcome(screen.Outcome{Before: newSnapshot(intermediateText), After: newSnapshot("0")})
		got := (ActionResult{}).merge(firstResult).merge(secondResult).Text()
		if got != expected {
			t.Errorf("Text() with intermediate text %q = %q, expected %q", intermediateText, got, expected)
		}
	}
}
