//go:build tools && linux

package soak

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"rnws/supervisor/commands"
	"rnws/test/harness"
)

// checkInvariants requires that all clients are idle, all phones are connected and the disk has free space.
func (f *fixture) checkInvariants() {
	f.assertNoOrphans(f.getReports)
	f.assertPortsServeOwnProject()
	f.assertMarkersOnCorrectPhones()
	f.releaseAll()
	f.assertRequestWakesProject()
	f.assertPhonesUsable()
	f.assertStoreIntegrity()
	for _, p := range f.projects {
		f.assertReadEventsRetained(p)
	}
	f.assertDecoysAlive()
}

func (f *fixture) appendProjectRoots(args ...string) []string {
	for _, p := range f.projects {
		args = append(args, p.Root)
	}
	return args
}

func (f *fixture) getReports() []commands.ProjectReport {
	return harness.RunJSON[commands.StatusResult](f.Env, f.dir, f.appendProjectRoots("status")...).Projects
}

// assertMarkersOnCorrectPhones reads each phone's logcat, and checks that every marker was evaluated in the intended
// project and phone.
func (f *fixture) assertMarkersOnCorrectPhones() {
	for _, phone := range f.phones {
		for _, marker := range markerPattern.FindAllStringSubmatch(f.adb.RunADB("-s", phone.Serial, "shell", "logcat -d -v threadtime"), -1) {
			f.markerCount++
			if strings.HasPrefix(marker[1], unboundSession) || marker[3] != phone.Serial || marker[2] != marker[4] {
				f.T.Errorf("an evaluation ran in the wrong app: phone %s logged %q", phone.Serial, marker[0])
			}
		}
	}
}

// releaseAll releases every binding as its holder, without --force, and waits until the device changes are reverted.
func (f *fixture) releaseAll() {
	for _, p := range f.getReports() {
		for _, binding := range p.Bindings {
			f.MustRun(p.Root, "release", "--session", binding.Owner)
		}
	}
	f.waitUntilNoError(func() error {
		for _, device := range harness.RunJSON[commands.DeviceList](f.Env, f.dir, "devices").Devices {
			if device.Holder != "" || len(device.Waiters) > 0 {
				return fmt.Errorf("device still has a holder or waiters after release: %+v", device)
			}
		}
		for _, phone := range f.phones {
			state := phone.GetState()
			if len(state.Reverses) > 0 || state.Apps[appID].Prefs["debug_http_host"] != "" {
				return fmt.Errorf("release did not revert the changes to %s: %+v", phone.Serial, state)
			}
		}
		return nil
	})
}

// assertPhonesUsable runs up, eval and release on each phone, without retries.
func (f *fixture) assertPhonesUsable() {
	var sessions sync.WaitGroup
	for i, p := range shuffle(f.random, f.projects)[:phoneCount] {
		sessions.Go(func() {
			for _, step := range []struct {
				args     []string
				expected string
			}{
				{[]string{"up", "--device", f.phones[i].Serial}, "proved: process, root, boot, runtime"},
				{[]string{"eval", "PROJECT"}, `"` + p.Name + `"`},
				{[]string{"release"}, f.phones[i].Serial},
			} {
				result := f.Run(p.Root, step.args...)
				if result.ExitCode != 0 || !strings.Contains(result.Stdout, step.expected) {
					f.T.Errorf("rnws %v in %s: expected exit status 0 and %q, got %s", step.args, p.Name, step.expected, result)
					return
				}
			}
		})
	}
	sessions.Wait()
}

func (f *fixture) assertStoreIntegrity() {
	storePaths := []string{f.Home.Path("machine.db")}
	for _, p := range f.projects {
		storePaths = append(storePaths, filepath.Join(f.Home.ProjectDir(p.Root), "project.db"))
	}
	for _, path := range storePaths {
		db, err := sql.Open("sqlite", "file:"+path+"?mode=ro&_pragma=busy_timeout(10000)")
		f.RequireNoError(err)
		var checkResult string
		if err := db.QueryRow("PRAGMA integrity_check").Scan(&checkResult); checkResult != "ok" {
			f.T.Errorf("integrity_check of %s = %q, expected \"ok\" (error %v)", path, checkResult, err)
		}
		f.RequireNoError(db.Close())
		quarantinedFiles, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*damaged*"))
		if len(quarantinedFiles) > 0 {
			f.T.Errorf("expected no quarantined database, got %v", quarantinedFiles)
		}
	}
}
