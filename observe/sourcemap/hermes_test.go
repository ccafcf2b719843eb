package sourcemap

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"
)

// newLineTable maps each token of a one-line script to a separate source line.
func newLineTable(t rapid.TB, directory string, tokens []string) *table {
	var mappings []string
	previousLength := 0
	for i, token := range tokens {
		mappings = append(mappings, encodeVLQ(int32(previousLength), 0, int32(min(i, 1)), 0))
		previousLength = len(utf16.Encode([]rune(token)))
	}
	file, err := os.Create(filepath.Join(directory, "table"))
	if err != nil {
		t.Fatal(err)
	}
	sourceMap := fmt.Sprintf(`{"sources":["a.js"],"mappings":%q}`, strings.Join(mappings, ","))
	if err := writeTable(file, tableInput{sourceMap: strings.NewReader(sourceMap), script: strings.NewReader(strings.Join(tokens, ""))}); err != nil {
		t.Fatal(err)
	}
	result, err := readTable(file)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestAByteColumnMapsToItsOwnToken(t *testing.T) {
	directory := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		tokens := rapid.SliceOfN(rapid.StringMatching(`[a(é語😀]{1,5}`), 1, 8).Draw(t, "tokens")
		lineTable := newLineTable(t, directory, tokens)
		defer lineTable.file.Close()
		column := 1
		for index, token := range tokens {
			for range len(token) {
				if frame, _ := lineTable.mapPosition("", Position{Line: 1, Column: column}); frame.Line != index+1 {
					t.Fatalf("mapPosition at column %d: expected line %d, got %d", column, index+1, frame.Line)
				}
				column++
			}
		}
	})
}

func TestADotMapsToItsProperty(t *testing.T) {
	lineTable := newLineTable(t, t.TempDir(), []string{"user.", "profile?.", "name, ...", "rest"})
	defer lineTable.file.Close()
	for column, expected := range map[int]int{4: 1, 5: 2, 13: 3, 23: 3} {
		if frame, _ := lineTable.mapPosition("", Position{Line: 1, Column: column}); frame.Line != expected {
			t.Errorf("mapPosition at column %d: expected line %d, got %d", column, expected, frame.Line)
		}
	}
}

func TestAnAsyncBodyHasItsSourceName(t *testing.T) {
	for name, expected := range map[string]string{"?anon_0_load": "load", "?anon_0_?anon_12_load": "load", "?anon_2_": "anonymous", "anon_0_x": "anon_0_x"} {
		if got := NewUnmappedFrame(Position{Function: name}).Function; got != expected {
			t.Errorf("NewUnmappedFrame(%q).Function: expected %q, got %q", name, expected, got)
		}
	}
}

func TestContinuationsOfAwaitingStatements(t *testing.T) {
	const script = `__d(function (global) {
  async function load(ids) {
    var first = await fetch('a', {
      method: 'await'
    });
    for (var id of ids) {
      log('await', id);
      if (await has(id)) {
        continue;
      }
    }
    var nested = async () => {
      log();
    };
    return send({
      body: await first.json()
    }, () => {
      log();
    });
    log();
  }
  function _old() {
    _old = _asyncToGenerator(function* () {
      try {
        yield wait();
      } catch (error) {
        log(error);
      }
    });
  }
},1,[],"a.js");`
	functions, err := newGeneratedText(strings.NewReader(script)).readToEnd()
	if err != nil {
		t.Fatal(err)
	}
	listLines := func(firstLine, lastLine int) (lines []int) {
		for line := firstLine; line <= lastLine; line++ {
			lines = append(lines, line)
		}
		return lines
	}
	expected := map[int][]int{
		3: listLines(6, 20), 4: listLines(6, 20), 5: listLines(6, 20), 8: slices.Concat(listLines(9, 20), listLines(6, 8)),
		15: {20}, 16: {20}, 17: {20}, 18: {20}, 19: {20}, 25: listLines(27, 28), 26: {25, 27, 28},
	}
	for _, line := range listLines(1, 31) {
		var got []int
		for _, position := range findContinuation(functions, line).Positions {
			got = append(got, position.Line)
		}
		if !slices.Equal(got, expected[line]) {
			t.Errorf("findContinuation at line %d: expected lines %v, got %v", line, expected[line], got)
		}
	}
	if got := findContinuation(functions, 26); !got.IsHandler || got.Positions[0].Column != len("        yield w") {
		t.Errorf("findContinuation at line 26: expected a handler and the column of the awaited call, got %+v", got)
	}
}

func TestContinuationsStayInsideAnyScript(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		line := rapid.StringMatching(` {0,6}(async f\(\) \{|for \(;;\) \{|await x\(\{|await x;|\}\);|\},|\}|try \{|\} catch \{|'|//)?`)
		lines := rapid.SliceOf(line).Draw(t, "lines")
		functions, _ := newGeneratedText(strings.NewReader(strings.Join(lines, "\n"))).readToEnd()
		for index := range lines {
			if positions := findContinuation(functions, index+1).Positions; slices.ContainsFunc(positions, func(p Position) bool { return p.Line < 1 || p.Line > len(lines) }) {
				t.Fatalf("findContinuation at line %d = %v, expected positions inside the script", index+1, positions)
			}
		}
	})
}
