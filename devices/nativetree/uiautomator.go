package nativetree

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"rnws/devices"
	"rnws/internal/lazy"
)

// invalidReferencePattern matches character references to surrogate pairs and control characters. XML allows neither,
// but some Android releases write them.
var invalidReferencePattern = lazy.Regexp(`&#(5[56]\d{3});&#(5[67]\d{3});|&#([0-8]|1[124-9]|2\d|3[01]);`)

func decodeInvalidReference(reference []byte) []byte {
	match := invalidReferencePattern().FindSubmatch(reference)
	highSurrogate, _ := strconv.Atoi(string(match[1])) // a control character has no surrogates, and becomes U+FFFD
	lowSurrogate, _ := strconv.Atoi(string(match[2]))
	return []byte(string(utf16.DecodeRune(rune(highSurrogate), rune(lowSurrogate))))
}

// parseUIAutomator stops at the closing hierarchy tag, because a line of text may follow.
func parseUIAutomator(data []byte) ([]devices.Node, error) {
	decoder := xml.NewDecoder(bytes.NewReader(invalidReferencePattern().ReplaceAllFunc(data, decodeInvalidReference)))
	var stack []devices.Node
	for {
		token, err := decoder.Token()
		if err != nil {
			return nil, newMalformedError("%w", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			stack = append(stack, newAndroidNode(token.Attr))
			if len(stack) > maxDepth {
				return nil, newMalformedError("it is nested more than %d levels deep", maxDepth)
			}
		case xml.EndElement:
			node := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if len(stack) == 0 {
				return node.Children, nil
			}
			parent := &stack[len(stack)-1]
			parent.Children = append(parent.Children, node)
		}
	}
}

func newAndroidNode(attributes []xml.Attr) devices.Node {
	getAttribute := func(name string) string {
		for _, attribute := range attributes {
			if attribute.Name.Local == name {
				return attribute.Value
			}
		}
		return ""
	}
	isTrue := func(name string) bool { return getAttribute(name) == "true" }
	node := devices.Node{
		Class: getAttribute("class"), Text: getAttribute("text"), Label: getAttribute("content-desc"), Hint: getAttribute("hint"), TestID: getAttribute("resource-id"),
		App: getAttribute("package"), Rect: ParseBounds(getAttribute("bounds")), Role: getAndroidRole(getAttribute("class")),
		IsPressable: isTrue("clickable"), IsDisabled: getAttribute("enabled") == "false", IsScrollable: isTrue("scrollable"),
		IsFocused: isTrue("focused"), IsChecked: isTrue("checked"), IsSelected: isTrue("selected"), IsPassword: isTrue("password"),
	}
	if node.Role == "textbox" || node.IsPassword {
		if node.Text != node.Hint {
			node.Value = node.Text
		}
		node.Role = "textbox"
		node.Text = ""
	}
	return node
}

// ParseBounds parses Android's rectangle format, [left,top][right,bottom].
func ParseBounds(text string) devices.Rect {
	var left, top, right, bottom int
	if _, err := fmt.Sscanf(text, "[%d,%d][%d,%d]", &left, &top, &right, &bottom); err != nil {
		return devices.Rect{}
	}
	// A view that is scrolled off the screen can have inverted corners.
	return devices.Rect{X: float64(left), Y: float64(top), Width: float64(max(0, right-left)), Height: float64(max(0, bottom-top))}
}

func getAndroidRole(class string) string {
	// Each suffix precedes any shorter suffix that it ends with.
	for _, suffixAndRole := range [][2]string{
		{"EditText", "textbox"}, {"AutoCompleteTextView", "textbox"}, {"TextView", "text"},
		{"RadioButton", "radio"}, {"ToggleButton", "switch"}, {"Button", "button"},
		{"Switch", "switch"}, {"SwitchCompat", "switch"}, {"CheckBox", "checkbox"}, {"SeekBar", "slider"},
		{"ImageView", "image"}, {"ProgressBar", "progress"}, {"WebView", "webview"},
		{"ScrollView", "scroll"}, {"RecyclerView", "scroll"}, {"ListView", "scroll"},
	} {
		if strings.HasSuffix(class, suffixAndRole[0]) {
			return suffixAndRole[1]
		}
	}
	return ""
}
