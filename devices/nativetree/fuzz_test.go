package nativetree

import (
	"errors"
	"testing"

	"rnws/devices"
	"rnws/internal/apierror"
)

func FuzzParse(f *testing.F) {
	f.Add([]byte(`<hierarchy><node class="EditText" text="&#55357;&#56832;" bounds="[0,9][5,2]"/></hierarchy>UI`))
	f.Add([]byte(`[{"type":"TextField","AXValue":1,"frame":{"width":4},"children":[{}]}]`))
	f.Fuzz(func(t *testing.T, data []byte) {
		dump, err := Parse(data)
		if err != nil && !errors.Is(err, apierror.InvalidInput) && !errors.Is(err, devices.ErrNoTree) {
			t.Errorf("Parse error = %v, expected InvalidInput or ErrNoTree", err)
		}
		for _, node := range Flatten(dump.Nodes) {
			if (node.Role == "textbox" || node.IsPassword) && node.Text != "" {
				t.Errorf("text field = %+v, expected an empty Text", node)
			}
		}
	})
}
