package monorepo_test

import (
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"rnws/test/monorepo"
)

func TestGenerateWritesInstalledNpmWorkspace(t *testing.T) {
	dir := t.TempDir()
	if err := monorepo.Generate(dir, 12); err != nil {
		t.Fatal(err)
	}
	runNpm := func(args ...string) []byte {
		cmd := exec.Command("npm", append(args, "--offline", "--no-update-notifier", "--cache", t.TempDir())...)
		cmd.Dir = dir
		output, err := cmd.Output()
		if err != nil {
			t.Fatalf("npm %v: %v\n%s", args, err, output)
		}
		return output
	}
	var workspaces []any
	if err := json.Unmarshal(runNpm("query", ".workspace"), &workspaces); err != nil || len(workspaces) != 12 {
		t.Errorf("npm query .workspace returned %d workspaces, expected 12 (error %v)", len(workspaces), err)
	}
	tree := string(runNpm("ls", "react", "--all"))
	if strings.Count(tree, "react@19.1.0") < 12 {
		t.Errorf("npm ls react: expected react@19.1.0 under all 12 packages, got:\n%s", tree)
	}
}
