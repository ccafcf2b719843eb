package cache

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/workspace"
)

func TestBuildVariablesIncludeThoseThatTheConfigurationReads(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{"app.config.js": "require('./settings')", "settings.js": "process.env.STAGE"} {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	expected := []string{"STAGE=beta", "EXPO_PUBLIC_URL=x"}
	actual := FilterBuildVariables(workspace.Project{Root: root, Worktree: root}, append([]string{"SHLVL=2"}, expected...))
	if !slices.Equal(actual, expected) {
		t.Errorf("expected %q, got %q", expected, actual)
	}
}
