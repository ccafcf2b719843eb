package sourcemap

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/lifecycle/metro"
)

const bundleURL = "http://10.0.2.2:8081/index.bundle//&platform=android&dev=true"

func TestParseStackReadsHermesAndV8Frames(t *testing.T) {
	message, stack := ParseStack("Error: meet me\nat noon\n" +
		"    at go (" + bundleURL + ":12:34)\r\n" +
		"    at apply (native)\n" +
		"    ... skipping 80 frames\n" +
		"    at step (address at InternalBytecode.js:1:99)\n" +
		"    at async Home (http://h/app/(tabs)/a (1).bundle?platform=web:5:6)\n" +
		"    at http://h/x.bundle?platform=web:7:8\n" +
		"    at eval (eval at run (http://h/x.bundle?platform=web:1:2), <anonymous>:3:4)")
	expected := []Position{
		{"go", bundleURL, 12, 34}, {Function: "apply"}, {"step", "InternalBytecode.js", 1, 99},
		{"Home", "http://h/app/(tabs)/a (1).bundle?platform=web", 5, 6}, {"", "http://h/x.bundle?platform=web", 7, 8}, {"eval", "", 3, 4},
	}
	if message != "Error: meet me\nat noon" || !slices.Equal(stack, expected) {
		t.Errorf("ParseStack returned message %q and positions %v, expected the two-line message and positions %v", message, stack, expected)
	}
}

func encodeVLQ(numbers ...int32) string {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	var text []byte
	for _, number := range numbers {
		remainingBits := number << 1
		if number < 0 {
			remainingBits = -number<<1 | 1
		}
		for ; remainingBits >= 32; remainingBits >>= 5 {
			text = append(text, digits[remainingBits&31|32])
		}
		text = append(text, digits[remainingBits])
	}
	return string(text)
}

func TestVLQRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := rapid.SliceOfN(rapid.Int32Range(-1<<29, 1<<29), 0, 5).Draw(t, "numbers")
		if got, numberCount := decodeVLQ(encodeVLQ(expected...)); numberCount != len(expected) || !slices.Equal(got[:numberCount], expected) {
			t.Fatalf("decodeVLQ(%q) = %v with count %d, expected %v", encodeVLQ(expected...), got, numberCount, expected)
		}
	})
}

func TestSegmentsNeverReferenceAMissingSource(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, _ := json.Marshal(sourceMap{Sources: []string{"a"}, Mappings: rapid.StringMatching(`[ACDg/;,!]{0,30}`).Draw(t, "mappings")})
		_, _ = decodeSourceMap(strings.NewReader(string(text)), func(s segment) {
			if s.File > 0 || s.File < -1 || s.FileLine < 0 {
				t.Fatalf("decodeSourceMap emitted segment %+v, expected File -1 or 0 and a non-negative FileLine", s)
			}
		})
	})
}

// testProject serves a bundle of two files, each preceded by one wrapper line.
type testProject struct {
	*Symbolicator
	files []string
}

func newTestProject(t *testing.T) *testProject {
	root := t.TempDir()
	project := &testProject{files: []string{filepath.Join(root, "a.js"), filepath.Join(root, "node_modules", "b.js")}}
	writeFile(t, project.files[0], "\ufeffone();\r\n\r\n// why\r\ntwo();\r\n")
	writeFile(t, project.files[1], "library();\n")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/index.bundle" {
			return // with an empty script, the map's columns are not converted
		} else if r.URL.Path != "/index.map" {
			http.NotFound(w, r)
			return
		}
		var sections []string
		offset := 1
		for _, file := range project.files {
			text, _ := readSource(file)
			lineCount := strings.Count(text, "\n")
			mappings := encodeVLQ(2, 0, 0, 0) + strings.Repeat(";"+encodeVLQ(2, 0, 1, 0), lineCount-1)
			sections = append(sections, fmt.Sprintf(`{"offset":{"line":%d},"map":{"sources":[%q],"mappings":%q}}`, offset, file, mappings))
			offset += lineCount + 1
		}
		fmt.Fprintf(w, `{"sections":[%s]}`, strings.Join(sections, ","))
	}))
	t.Cleanup(server.Close)
	project.Symbolicator = &Symbolicator{metro: metro.Client{Addr: server.Listener.Addr().String()}, root: root, directory: t.TempDir(), loadTime: time.Now(), ctx: t.Context()}
	return project
}

func writeFile(t *testing.T, path, text string) {
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func (p *testProject) resolveLine(t *testing.T, scriptURL string, line int) Frame {
	frames, err := p.Resolve(t.Context(), []Position{{URL: scriptURL, Line: line, Column: 5}})
	if err != nil {
		t.Fatal(err)
	}
	return frames[0]
}

func TestBundleMapIsRetainedAcrossEdits(t *testing.T) {
	project := newTestProject(t)
	appFrame := project.resolveLine(t, bundleURL, 2)
	if appFrame.Location() != "a.js:1:1" || appFrame.FormatCodeFrame(1) != "> 1 | one();\n  2 |" {
		t.Errorf("frame = %v, expected a.js:1:1; code frame:\n%s", appFrame, appFrame.FormatCodeFrame(1))
	}
	if wrapperFrame := project.resolveLine(t, bundleURL, 6); wrapperFrame.Location() != "index.bundle:6:5" {
		t.Errorf("frame of a wrapper line = %v, expected index.bundle:6:5", wrapperFrame)
	}
	writeFile(t, project.files[0], strings.Repeat("more();\n", 20))
	if libraryFrame := project.resolveLine(t, bundleURL, 7); libraryFrame.Location() != "node_modules/b.js:1:1" || libraryFrame.IsAppCode {
		t.Errorf("library frame after an edit = %v, expected node_modules/b.js:1:1", libraryFrame)
	}
	if codeFrame := appFrame.FormatCodeFrame(1); codeFrame != "" {
		t.Errorf("FormatCodeFrame after an edit = %q, expected an empty string", codeFrame)
	}
	if updateFrame := project.resolveLine(t, bundleURL+"&shallow=true", 7); updateFrame.Location() != "a.js:6:1" {
		t.Errorf("frame in an update = %v, expected a.js:6:1", updateFrame)
	}
}

func TestMapReadAfterAnEditIsApproximate(t *testing.T) {
	project := newTestProject(t)
	project.loadTime = time.Now().Add(-time.Minute)
	if frame := project.resolveLine(t, bundleURL, 7); !frame.IsApproximate {
		t.Errorf("frame = %+v, expected IsApproximate", frame)
	}
}

func TestMissingMapReturnsTheScriptLocation(t *testing.T) {
	frames, err := newTestProject(t).Resolve(t.Context(), []Position{{"f", "http://127.0.0.1:1/other.bundle?platform=ios", 3, 4}})
	if !errors.Is(err, ErrNoMap) || !errors.Is(err, errNotFound) || frames[0].String() != "f other.bundle:3:4" {
		t.Errorf("Resolve = %v, %v, expected the unmapped frame other.bundle:3:4 and ErrNoMap", frames, err)
	}
}

func TestLineWithoutAStatementResolvesToTheNextStatement(t *testing.T) {
	project := newTestProject(t)
	position, isFound, err := project.FindGeneratedPosition(t.Context(), bundleURL, project.files[0], 2)
	if err != nil || !isFound || position.Frame.Line != 4 || !slices.Equal(position.Candidates, []Position{{URL: bundleURL, Line: 5, Column: 1}, {URL: bundleURL, Line: 5, Column: 3}}) {
		t.Errorf("FindGeneratedPosition(line 2) = %+v, %v, %v, expected source line 4 at script line 5", position, isFound, err)
	}
}
