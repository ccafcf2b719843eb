package gitbase

import (
	"maps"
	"os"
	"path/filepath"
	"testing"
	"time"

	"rnws/test/require"
)

func TestListChangesComparesContentAndLeavesTheIndexUntouched(t *testing.T) {
	r := newRepository(t, "main")
	var commit string
	for _, name := range []string{"touched", "edited é", "deleted", "reverted", ".gitignore"} {
		commit = r.commitFile(name, "ignored")
	}
	r.commitFile("reverted", "edited")
	r.commitFile("committed", "new")
	for name, content := range map[string]string{"edited é": "edited", "reverted": "ignored", "untracked": "new", "ignored": "new"} {
		writeFile(t, filepath.Join(r.Directory, name), content)
	}
	require.NoError(t, os.Remove(filepath.Join(r.Directory, "deleted")))
	require.NoError(t, os.Chtimes(filepath.Join(r.Directory, "touched"), time.Time{}, time.Unix(1000, 0)))
	r.mustRunGit("init", "nested")
	indexPath := filepath.Join(r.Directory, ".git", "index")
	index, err := os.ReadFile(indexPath)
	require.NoError(t, err)

	changes, err := r.ListChanges(t.Context(), commit)
	require.NoError(t, err)
	expected := map[string]ChangeKind{"edited é": Modified, "deleted": Deleted, "committed": Added, "untracked": Added}
	if !maps.Equal(changes, expected) {
		t.Errorf("expected %v, got %v", expected, changes)
	}
	assertFileContent(t, indexPath, string(index))
}
