//go:build unix

package idbclient

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestCrashReportsEndOfTraceback(t *testing.T) {
	const cause = "RuntimeError: There is no current event loop in thread MainThread."
	directory := t.TempDir()
	script := "#!/bin/sh\necho 'Traceback:" + strings.Repeat("\n  File main.py", 100) + "\n" + cause + "' >&2\nexit 1\n"
	if err := os.WriteFile(filepath.Join(directory, "idb"), []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	client, err := Find(nil, []string{"PATH=" + directory})
	if err != nil {
		t.Fatal(err)
	}
	if err := client.CheckVersion(t.Context()); err == nil || !strings.HasSuffix(err.Error(), cause) {
		t.Errorf("expected an error that ends with %q, got %v", cause, err)
	}
}
