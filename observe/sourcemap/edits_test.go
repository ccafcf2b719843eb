package sourcemap

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestUnchangedLinesAreFoundAfterInsertionsAndDeletions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var oldLines, newLines []string
		expected := map[int]int{}
		for i, edit := range rapid.SliceOf(rapid.SampledFrom([]string{"keep", "insert", "delete"})).Draw(t, "edits") {
			if edit == "keep" {
				expected[len(oldLines)] = len(newLines)
			}
			if edit != "insert" {
				oldLines = append(oldLines, fmt.Sprintf("line %d\n", i))
			}
			if edit != "delete" {
				newLines = append(newLines, fmt.Sprintf("  line %d\r\n", i))
			}
		}
		movedLines := matchLines(newFingerprint(strings.Join(oldLines, "")), newFingerprint(strings.Join(newLines, "")))
		if len(movedLines) != len(oldLines) {
			t.Fatalf("matchLines: expected %d lines, got %d", len(oldLines), len(movedLines))
		}
		for oldIndex, newIndex := range expected {
			if movedLines[oldIndex] != (movedLine{newIndex, true}) {
				t.Fatalf("matchLines for line %d: expected index %d, got %+v", oldIndex, newIndex, movedLines[oldIndex])
			}
		}
	})
}

func TestResolveCurrentMovesAFrameToItsLineInTheEditedFile(t *testing.T) {
	project := newTestProject(t)
	project.resolveLine(t, bundleURL, 5) // loads the source map before the file is edited
	for text, expected := range map[string]string{
		"zero();\none();\n\n// why\n  two();\n": "a.js:5:3",
		"zero();\none();\n\n// why\ntwo(2);\n":  "a.js:5:1",
		"one();\n":                              "a.js:1:1 (may have moved: reload the app)",
	} {
		writeFile(t, project.files[0], text)
		frames, err := project.ResolveCurrent(t.Context(), []Position{{URL: bundleURL, Line: 5, Column: 5}})
		if err != nil || frames[0].Location() != expected || frames[0].IsApproximate == strings.Contains(frames[0].FormatCodeFrame(0), "two(") {
			t.Errorf("ResolveCurrent with file content %q: expected %s, got frames %v, code frame %q, error %v", text, expected, frames, frames[0].FormatCodeFrame(0), err)
		}
	}
}
