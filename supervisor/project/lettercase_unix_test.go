//go:build unix

package project

import (
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/observe/timeline"
	"rnws/test/fakemetro"
	"rnws/test/require"
	"rnws/workspace"
)

func TestMigrateLetterCasePreservesState(t *testing.T) {
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+t.TempDir()+"/none/adb")
	port := fakemetro.ReservePortRange()
	home := workspace.Home(t.TempDir())
	t.Setenv("RNWS_FIRST_PORT", strconv.Itoa(port))
	registry, err := OpenRegistry(home)
	require.NoError(t, err)
	defer func() { require.NoError(t, registry.Close()) }()
	app := fakemetro.New(t, fakemetro.Options{NoScript: true, Dir: filepath.Join(t.TempDir(), "myapp")})
	p, err := registry.Open(app.Project)
	require.NoError(t, err)
	_, err = p.Metro.Up(t.Context(), p.Info(), launch.Options{Environ: os.Environ()})
	require.NoError(t, err)
	p.Timeline.Append(timeline.NewNote(timeline.Info, "stored before the upgrade"))
	require.NoError(t, registry.Close())

	// On a case-sensitive volume, a symlink makes the old spelling resolve to the new one.
	newRoot := filepath.Join(filepath.Dir(app.Root), "MyApp")
	require.NoError(t, os.Rename(app.Root, newRoot))
	if _, err := os.Stat(app.Root); err != nil {
		require.NoError(t, os.Symlink(newRoot, app.Root))
	}
	registry, err = OpenRegistry(home)
	require.NoError(t, err)

	if fakemetro.IsListening(port) {
		t.Error("the Metro of the root's previous letter case is still running, expected it stopped")
	}
	actualPort := registry.GetReservedPort(newRoot)
	if actualPort != port {
		t.Errorf("after the migration: expected port %d, got %d", port, actualPort)
	}
	info, err := workspace.Load(app.Root)
	require.NoError(t, err)
	p, err = registry.Open(info)
	require.NoError(t, err)
	if page, err := p.Timeline.Read(t.Context(), timeline.Query{Grep: "before the upgrade", Limit: 2}); len(page.Events) != 1 {
		t.Errorf("Timeline.Read() events = %v, error = %v; expected the 1 event stored before the migration", page.Events, err)
	}
	directories := registry.ListStateDirs()
	if len(directories) != 1 {
		t.Errorf("expected one state directory, got %q", directories)
	}
}
