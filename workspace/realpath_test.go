package workspace

import (
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/unicode/norm"
)

// caseInsensitiveFS resolves names as APFS does. Every directory must be an entry of files.
type caseInsensitiveFS struct{ files fstest.MapFS }

func (c caseInsensitiveFS) Open(name string) (fs.File, error) {
	for storedName := range c.files {
		if strings.EqualFold(norm.NFC.String(storedName), norm.NFC.String(name)) {
			name = storedName
		}
	}
	return c.files.Open(name)
}

func TestRestoreCase(t *testing.T) {
	directory := &fstest.MapFile{Mode: fs.ModeDir}
	insensitiveFS := caseInsensitiveFS{fstest.MapFS{"Users": directory, "Users/ann": directory, "Users/ann/MyApp": directory, "Users/Cafe\u0301": directory}}
	sensitiveFS := fstest.MapFS{"src/App": directory, "src/aPP": directory}
	for _, testCase := range []struct {
		fileSystem          fs.FS
		inputPath, expected string
	}{
		{insensitiveFS, "users/ANN/myapp", "Users/ann/MyApp"},
		{insensitiveFS, "Users/caf\u00e9", "Users/Cafe\u0301"},
		{sensitiveFS, "src/App", "src/App"},
		{sensitiveFS, "src/aPP", "src/aPP"},
	} {
		actual := restoreCase(testCase.fileSystem, testCase.inputPath)
		if actual != testCase.expected {
			t.Errorf("restoreCase(%q): expected %q, got %q", testCase.inputPath, testCase.expected, actual)
		}
	}
}
