package replay

import (
	"testing"

	"rnws/observe/screen"
)

func TestRenamedElementIsMatchedByFingerprintNotSpelling(t *testing.T) {
	fingerprint := ElementFingerprint{Role: "button", TestID: "btn-save", Text: "Save", Component: "Editor", File: "Editor.tsx"}
	newButton := func(id, text, component string) screen.Element {
		return screen.Element{Role: "button", TestID: id, Text: text, Component: component, Source: component + ".tsx:7"}
	}
	heading := screen.Element{Role: "header", TestID: "title", Text: "Save", Component: "Editor"}
	for _, testCase := range []struct {
		expected string
		elements []screen.Element
	}{
		{"", []screen.Element{newButton("btn-share", "Share", "Editor"), heading}},
		{"keep", []screen.Element{newButton("btn-share", "Share", "Editor"), newButton("keep", "Save", "Editor"), heading}},
		{"keep", []screen.Element{newButton("btn-saved", "Save", "Toolbar"), newButton("keep", "Save", "Editor")}},
		{"", []screen.Element{newButton("btn-saved", "Save", "Toolbar")}},
		{"", []screen.Element{newButton("one", "Save", "Editor"), newButton("two", "Save", "Editor")}},
	} {
		got, _ := findRenamedElement(fingerprint, testCase.elements)
		if got.TestID != testCase.expected {
			t.Errorf("findRenamedElement(%v) has testID %q, expected %q", testCase.elements, got.TestID, testCase.expected)
		}
	}
}
