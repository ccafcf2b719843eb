package nativetree

import (
	"encoding/xml"
	"errors"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/apierror"
)

const (
	androidDump = `<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>
<hierarchy rotation="0">
<node class="android.widget.Button" text="Café &#55357;&#56832;" clickable="true" enabled="false" bounds="[10,20][110,60]">
<node class="android.widget.EditText" text="hunter2" resource-id="name" bounds="[0,90][10,80]"/></node></hierarchy>`
	iosDump = `[{"type":"Application","frame":{"width":9,"height":9},"children":[
{"type":"SecureTextField","AXValue":"hunter2"},{"type":"Switch","AXValue":1,"enabled":false}]}]`
)

func mustParse(t interface{ Fatal(...any) }, text string) []devices.Node {
	dump, err := Parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return Flatten(dump.Nodes)
}

func TestFieldContentIsInValueNotText(t *testing.T) {
	androidNodes := mustParse(t, androidDump)
	iosNodes := mustParse(t, iosDump)
	for _, field := range []devices.Node{androidNodes[1], iosNodes[1]} {
		if field.Role != "textbox" || field.Text != "" || field.Value != "hunter2" || field.Rect.Height != 0 {
			t.Errorf("field = %+v, expected a textbox with its content in Value and an empty Text", field)
		}
	}
	button := androidNodes[0]
	if button.Text != "Café 😀" || !button.IsDisabled || button.Rect != (devices.Rect{X: 10, Y: 20, Width: 100, Height: 40}) {
		t.Errorf("button = %+v, expected a disabled button with the decoded emoji at 10,20 of size 100x40", button)
	}
	if !iosNodes[1].IsPassword || !iosNodes[2].IsChecked || !iosNodes[2].IsDisabled {
		t.Errorf("iOS nodes = %+v, expected a password field and a checked, disabled switch", iosNodes)
	}
}

func TestParseIgnoresEncodingAndLineEndings(t *testing.T) {
	for originalDump, trailer := range map[string]string{androidDump: "UI hierchary dumped to: /dev/tty\n", iosDump: "\n"} {
		crlfText := "\r\n" + strings.ReplaceAll(originalDump+trailer, "\n", "\r\n")
		utf16Text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlfText)
		for _, encodedDump := range []string{originalDump + trailer, "\uFEFF" + crlfText, utf16Text} {
			if got := mustParse(t, encodedDump); !reflect.DeepEqual(got, mustParse(t, originalDump)) {
				t.Errorf("Parse(%.30q) = %+v, expected the nodes of the original dump", encodedDump, got)
			}
		}
	}
}

func TestParseRejectsInvalidDumps(t *testing.T) {
	for text, expected := range map[string]apierror.Code{
		"ERROR: could not get idle state.\n": devices.ErrNoTree, "[]": devices.ErrNoTree,
		"": apierror.InvalidInput, androidDump[:200]: apierror.InvalidInput, iosDump[:40]: apierror.InvalidInput,
		"<hierarchy>" + strings.Repeat("<node>", 1e5): apierror.InvalidInput,
	} {
		if _, err := Parse([]byte(text)); !errors.Is(err, expected) {
			t.Errorf("Parse(%.30q) error = %v, expected %s", text, err, expected)
		}
	}
}

func TestLabelRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		label := rapid.StringMatching(`[\PC\n]*(ERROR: |&#1;|</hierarchy>)?`).Draw(t, "label")
		var escapedLabel strings.Builder
		_ = xml.EscapeText(&escapedLabel, []byte(label))
		if got := mustParse(t, `<hierarchy><node content-desc="`+escapedLabel.String()+`"/></hierarchy>`); got[0].Label != label {
			t.Fatalf("Label = %q, expected %q", got[0].Label, label)
		}
	})
}
