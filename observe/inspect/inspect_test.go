package inspect

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/observe/inject"
	"rnws/observe/sourcemap"
)

func TestEachNodeIsOneLineWithinTheBudget(t *testing.T) {
	nodeGenerator := rapid.Custom(func(t *rapid.T) Node {
		drawText := func(name string) string {
			return rapid.StringOfN(rapid.RuneFrom([]rune("a \n\"😀\x1b")), 0, 60, -1).Draw(t, name)
		}
		return Node{Name: "A" + drawText("name"), TestID: drawText("id"), Key: drawText("key"), Text: drawText("text"), Depth: rapid.IntRange(0, 9999).Draw(t, "depth")}
	})
	rapid.Check(t, func(t *rapid.T) {
		nodes := rapid.SliceOfN(nodeGenerator, 1, 50).Draw(t, "nodes")
		maxBytes := rapid.IntRange(500, 8000).Draw(t, "budget")
		truncatedTree := TreeResult{Nodes: nodes, TotalCount: len(nodes)}.truncate(maxBytes)
		lineCount := len(truncatedTree.Nodes)
		if lineCount < len(nodes) {
			lineCount++ // the truncation notice
		}
		if text := truncatedTree.Text(); len(text) > maxBytes || strings.Count(text, "\n")+1 != lineCount {
			t.Fatalf("expected one line for each of %d nodes and at most %d bytes, got:\n%s", len(truncatedTree.Nodes), maxBytes, text)
		}
	})
}

func TestParsePointAcceptsOnlyTwoFiniteNumbers(t *testing.T) {
	if point := parsePoint("10.5, 20"); point == nil || point.X != 10.5 || point.Y != 20 {
		t.Errorf("parsePoint(10.5, 20) = %v, expected x 10.5 and y 20", point)
	}
	for _, text := range []string{"", "10", "row,2", "NaN,1", "Inf,1", "1,2,3"} {
		if point := parsePoint(text); point != nil {
			t.Errorf("parsePoint(%q) = %v, expected nil", text, point)
		}
	}
}

func TestReact18OriginsResolveWithoutSourceMap(t *testing.T) {
	root := t.TempDir()
	file := filepath.Join(root, "Form.js")
	if err := os.WriteFile(file, []byte("one\r\n<Save />\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	locations, err := ResolveOrigins(t.Context(), &sourcemap.Symbolicator{}, root, []inject.Origin{{File: file, Line: 2, Column: 1}, {File: filepath.Join(root, "node_modules", "a.js")}, {}})
	if err != nil || locations[0].Location() != "Form.js:2:1" || locations[0].FormatCodeFrame(0) != "> 2 | <Save />" || locations[1] != nil || locations[2] != nil {
		t.Errorf("ResolveOrigins() = %v, %v, expected Form.js:2:1, nil, nil", locations, err)
	}
}
