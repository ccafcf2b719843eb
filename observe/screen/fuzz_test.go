package screen

import (
	"strings"
	"testing"
)

func FuzzSelector(f *testing.F) {
	for _, seed := range []string{"@e12", "ID=save", "-1.5, 340", " Sign in "} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		selector := ParseSelector(text)
		parsedValue := selector.Ref + selector.TestID + selector.Text + selector.Component + selector.TestIDOrText
		if !strings.Contains(text, parsedValue) || !selector.IsZero() && (parsedValue == "") == (selector.Point == nil) {
			t.Errorf("ParseSelector() = %+v, expected exactly one field, taken from the input", selector)
		}
	})
}

func FuzzTesseract(f *testing.F) {
	f.Add("4\t1\t1\t1\t1\t0\t5\t6\t70\t8\t-1\t\n5\t1\t1\t1\t1\t1\t5\t6\t70\t8\t96\tSave\n")
	f.Fuzz(func(t *testing.T, table string) {
		rects := findOCRLines(table, "save")
		if len(rects) > strings.Count(strings.ToLower(table), "save") {
			t.Errorf("findOCRLines() = %v, expected at most one rectangle per occurrence of the text", rects)
		}
	})
}
