package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/test/harness"
)

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func assertContains(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("text does not contain %q:\n%.3000s", part, got)
		}
	}
}

func assertEqual[T comparable](t *testing.T, got, expected T) {
	t.Helper()
	if got != expected {
		t.Errorf("assertEqual: got %#v, expected %#v", got, expected)
	}
}

// assertLoggedOnce waits for an event that contains text, checks that it is the only one, and returns it.
func assertLoggedOnce(t *testing.T, env *harness.Env, dir, text string) harness.Event {
	t.Helper()
	events := env.WaitForLog(dir, text)
	if len(events) != 1 {
		t.Errorf("expected 1 event containing %q, got %d: %+v", text, len(events), events)
	}
	return events[0]
}

// findFilesContaining returns the files in the rnws home that contain text. It skips Metro's cache and the browser's
// local storage, which rnws does not write.
func findFilesContaining(env *harness.Env, text string) (files []string) {
	_ = filepath.WalkDir(string(env.Home), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "tmp" || entry.Name() == "Local Storage") {
			return fs.SkipDir
		}
		content, _ := os.ReadFile(path)
		if strings.Contains(string(content), text) {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// startApp starts Metro for app and a phone that runs it, and waits until rnws has attached.
func startApp(t *testing.T, app string, phoneFlags ...string) (env *harness.Env, dir string, phone *harness.Phone) {
	t.Helper()
	env = harness.New(t)
	dir = env.CopyApp(app)
	phone = env.StartPhone(env.RunUp(dir).Port, phoneFlags...)
	env.WaitForAttached(dir, 1)
	return env, dir, phone
}

// killCommand kills a started command, and waits until it has exited.
func killCommand(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // the process may have exited already
	_ = cmd.Wait()
}
