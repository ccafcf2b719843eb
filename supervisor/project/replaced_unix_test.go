//go:build unix

package project

import (
	"os"
	"strconv"
	"testing"

	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/observe/timeline"
	"rnws/test/fakemetro"
	"rnws/test/require"
	"rnws/workspace"
)

func TestMetroOfAReplacedDirectoryIsNeverUsed(t *testing.T) {
	t.Setenv("ADB_SERVER_SOCKET", "localfilesystem:"+t.TempDir()+"/none/adb")
	for _, testCase := range []struct {
		name                                       string
		isMoved, isExternal, isSwept, isSupervised bool
	}{
		{name: "detected by a call", isSupervised: true},
		{name: "detected by the sweep", isSwept: true, isSupervised: true},
		{name: "moved while no supervisor runs", isMoved: true},
		{name: "external and moved", isMoved: true, isExternal: true, isSupervised: true},
		{name: "external and deleted", isExternal: true},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			port := fakemetro.ReservePortRange()
			home := workspace.Home(t.TempDir())
			t.Setenv("RNWS_FIRST_PORT", strconv.Itoa(port))
			registry, err := OpenRegistry(home)
			require.NoError(t, err)
			defer func() { require.NoError(t, registry.Close()) }()
			app := fakemetro.New(t, fakemetro.Options{NoScript: true})
			app.SetBehavior(fakemetro.Behavior{Root: app.Root})
			if testCase.isExternal {
				app.StartExternal(port)
			}
			startMetro := func() (*Project, lifecycle.StartResult) {
				p, err := registry.Open(app.Project)
				require.NoError(t, err)
				result, err := p.Metro.Up(t.Context(), p.Info(), launch.Options{Environ: os.Environ()})
				require.NoError(t, err)
				return p, result
			}
			p, _ := startMetro()
			oldStatus := p.Metro.Status()

			if !testCase.isSupervised {
				require.NoError(t, registry.Close())
			}
			if testCase.isMoved {
				require.NoError(t, os.Rename(app.Root, app.Root+".old"))
			}
			require.NoError(t, os.RemoveAll(app.Root))
			fakemetro.New(t, fakemetro.Options{NoScript: true, Dir: app.Root})
			if !testCase.isSupervised {
				registry, err = OpenRegistry(home)
				require.NoError(t, err)
			}
			if testCase.isSwept && (registry.StopUnusedProjects(t.Context()) || fakemetro.IsListening(port)) {
				t.Error("the old Metro is still running after StopUnusedProjects, expected it stopped")
			}

			p, result := startMetro()
			defer p.Stop(t.Context(), lifecycle.StopOptions{Kill: true}) //nolint:errcheck // the fake ends with its directory
			newStatus := p.Metro.Status()
			if result.WasRunning || newStatus.PID == oldStatus.PID || newStatus.Owner != lifecycle.OwnerRnws || (newStatus.Port != port) != testCase.isExternal {
				t.Errorf("old Metro status = %+v, new status = %+v; expected a new Metro process", oldStatus, newStatus)
			}
			if page, err := p.Timeline.Read(t.Context(), timeline.Query{Grep: "has been replaced", Limit: 2}); len(page.Events) != 1 {
				t.Errorf("expected 1 event with the stop reason, got events %v, error %v", page.Events, err)
			}
		})
	}
}
