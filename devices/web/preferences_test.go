//go:build tools

package web

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/internal/cdp"
	"rnws/test/await"
)

func TestProfileStoresNoTypedLogin(t *testing.T) {
	f := newFixture(t)
	dataDir := filepath.Join(f.getBrowser(f.id).getProfileDir(), "Default")
	f.requireNoError(os.MkdirAll(dataDir, 0o700))
	for _, name := range []string{"Login Data", "Login Data-journal", "Web Data-journal"} {
		f.requireNoError(os.WriteFile(filepath.Join(dataDir, name), []byte("planted-by-an-earlier-version"), 0o600))
	}
	f.launchApp()
	f.assertEvaluatesTo(`document.body.innerHTML = "<form method=post action=/account><input name=login><input name=secret type=password>", 1`, "1")
	page := f.attachToPage(ignoreEvent)
	for _, name := range []string{"login", "secret"} {
		f.assertEvaluatesTo(`document.forms[0].`+name+`.focus(), 1`, "1")
		f.requireNoError(page.Call(t.Context(), "Input.insertText", cdp.Params{"text": "planted-" + name}, nil))
	}
	f.assertEvaluatesTo(`document.forms[0].requestSubmit(), 1`, "1")
	await.Until(t, "the form is submitted", func() (string, bool) {
		var evaluation cdp.Evaluation
		_ = page.Call(t.Context(), "Runtime.evaluate", cdp.Params{"expression": "location.pathname + ' ' + document.readyState"}, &evaluation) // fails during the navigation
		return evaluation.Result.String(), evaluation.Result.String() == "/account complete"
	})

	f.requireNoError(f.StopApp(t.Context(), f.id, f.launch.App))
	f.requireNoError(filepath.WalkDir(dataDir, func(path string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(path) // fails for a directory, which has no content
		if strings.Contains(strings.ReplaceAll(string(content), "\x00", ""), "planted-") {
			t.Errorf("%s contains typed text", path)
		}
		return err
	}))
}
