//go:build tools

package web

import (
	"os"
	"path/filepath"
	"testing"

	"rnws/test/await"
)

func TestDownloadsAreSavedInTheProfile(t *testing.T) {
	f := newFixture(t)
	userHome := t.TempDir()
	f.launch.Environ = append(os.Environ(), "HOME="+userHome)
	directory := getDownloadDirectory(f.getBrowser(f.id).getProfileDir())
	// The second start edits the preferences that Chromium has written.
	for _, name := range []string{"first.txt", "second.txt"} {
		f.launchApp()
		f.assertEvaluatesTo(`Object.assign(document.createElement("a"), {href: "data:text/plain,content", download: "`+name+`"}).click(), 1`, "1")
		await.Until(t, name+" is in "+directory, func() (string, bool) {
			content, _ := os.ReadFile(filepath.Join(directory, name))
			return string(content), string(content) == "content"
		})
		f.requireNoError(f.StopApp(t.Context(), f.id, f.launch.App))
	}
	files, _ := filepath.Glob(filepath.Join(userHome, "Downloads", "*"))
	if len(files) > 0 {
		t.Errorf("the user's download directory contains %v, expected no files", files)
	}
}
