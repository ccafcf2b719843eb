package sourcemap

import (
	"strings"
	"testing"
)

func FuzzSourceMap(f *testing.F) {
	f.Add(`{"sources":["a"],"mappings":"AAAA,C;gBACA"}`)
	f.Add(`{"sections":[{"offset":{"line":2},"map":{"sources":["b"],"mappings":"AAAAA"}}]}`)
	f.Fuzz(func(t *testing.T, sourceMap string) {
		var maxFileIndex int32 = -1
		files, err := decodeSourceMap(strings.NewReader(sourceMap), func(s segment) { maxFileIndex = max(maxFileIndex, s.File) })
		if err == nil && int(maxFileIndex) >= len(files) {
			t.Errorf("decodeSourceMap emitted file index %d, expected less than %d", maxFileIndex, len(files))
		}
	})
}

func FuzzStack(f *testing.F) {
	f.Add("Error: no\n    at f (address at http://h/a.bundle:1:2)\n    at g (native)\n    at h:3:4")
	f.Fuzz(func(t *testing.T, text string) {
		message, stack := ParseStack(text)
		if !strings.HasPrefix(strings.TrimSpace(text), message) || len(stack) > strings.Count(text, "at ") {
			t.Errorf("ParseStack(%q) = %q, %v, expected a prefix of the input and at most one frame per \"at \"", text, message, stack)
		}
	})
}
