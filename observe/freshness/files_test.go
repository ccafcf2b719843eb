package freshness

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/observe/jsruntime"
)

// newStartupInfo returns the startupInfo of a run among builds, after the prefetch has finished.
func newStartupInfo(report refreshReport, builds ...jsruntime.Build) startupInfo {
	startup := startupInfo{prefetchState: prefetchDone, hasFailedSince: func(time.Time) bool { return false }}
	startup.matchBuilds(report, builds, time.Time{}, time.Time{})
	return startup
}

// The test interleaves random file saves and Fast Refresh updates.
func TestStateIsFreshOnlyIfAppContentEqualsDiskContent(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "App.js")
	rapid.Check(t, func(t *rapid.T) {
		diskContent := "a"
		appContent := diskContent
		sourceFiles := sourceSet{root: root, files: map[string]*sourceFile{}}
		saveFile := func(content string, modTime time.Time) {
			diskContent = content
			if os.WriteFile(path, []byte(content), 0o600) != nil || os.Chtimes(path, modTime, modTime) != nil {
				t.Fatalf("cannot write %s or set its modification time", path)
			}
		}
		lastYear := time.Now().AddDate(-1, 0, 0)
		saveFile(diskContent, lastYear)
		var updates []update
		var sendTime time.Time
		// The report is dated one second ahead, so that the test does not need to sleep.
		checkState := func() State {
			requestTime := time.Now().Add(time.Second)
			for i := range updates {
				updates[i].Age = age(requestTime.Sub(sendTime).Seconds() * 1000)
			}
			const hourMilliseconds = 3.6e6
			report := refreshReport{Modules: "App.js\nvirtual.js", Updates: updates, RunAge: hourMilliseconds, ObservationAge: hourMilliseconds, LastSuccessAge: 2 * hourMilliseconds, HasClient: true, IsConnected: true, requestTime: requestTime}
			return checkSources(&sourceFiles, nil, report, newStartupInfo(report)).State
		}
		checkState()
		updateCount := 0
		t.Repeat(map[string]func(*rapid.T){
			"save": func(t *rapid.T) {
				times := []time.Time{time.Now(), time.Now().AddDate(-1, 0, 0), time.Now().AddDate(1, 0, 0)}
				saveFile(rapid.SampledFrom([]string{"a", "b", "longer"}).Draw(t, "content"), rapid.SampledFrom(times).Draw(t, "time"))
			},
			"send": func(t *rapid.T) {
				updateCount++
				appContent = diskContent
				updates = []update{{File: "App.js", Number: updateCount}}
				sendTime = time.Now().Add(watcherDebounce + time.Millisecond)
				if got := checkState(); got != Fresh {
					t.Fatalf("state immediately after an update = %s, expected fresh", got)
				}
				sendTime = sendTime.Add(-watcherDebounce - time.Millisecond) // move the update into the past
			},
			"": func(t *rapid.T) {
				if got := checkState(); (got == Fresh) != (diskContent == appContent) {
					t.Fatalf("state = %s with %q on disk and %q in the app, expected fresh only if they are equal", got, diskContent, appContent)
				}
			},
		})
	})
}

func TestAnEditBeforeALateAttachIsUnknown(t *testing.T) {
	root := t.TempDir()
	now := time.Now()
	path := filepath.Join(root, "App.js")
	editTime := now.Add(-time.Minute)
	if os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, editTime, editTime) != nil {
		t.Fatalf("cannot write %s or set its modification time", path)
	}
	for runAge, expected := range map[age]State{30_000: Fresh, 62_000: Fresh, 600_000: Unknown} {
		sourceFiles := sourceSet{root: root, files: map[string]*sourceFile{}}
		report := refreshReport{Modules: "App.js", RunAge: runAge, LastSuccessAge: 3.6e6, HasClient: true, IsConnected: true, requestTime: now}
		if got := checkSources(&sourceFiles, nil, report, newStartupInfo(report)); got.State != expected {
			t.Errorf("run started %v ms ago: result = %q, expected state %s", runAge, got.Text(), expected)
		}
	}
}

func TestSaveDuringStartupIsFreshOnlyIfDeliveryIsCertain(t *testing.T) {
	root := t.TempDir()
	now := time.Now()
	secondsAgo := func(seconds float64) time.Time { return now.Add(-time.Duration(seconds * float64(time.Second))) }
	if path := filepath.Join(root, "App.js"); os.WriteFile(path, nil, 0o600) != nil || os.Chtimes(path, secondsAgo(10), secondsAgo(10)) != nil {
		t.Fatalf("cannot write %s or set its modification time", path)
	}
	buildBeforeSave := jsruntime.Build{StartTime: secondsAgo(11), EndTime: secondsAgo(10.5)}
	buildAfterSave := jsruntime.Build{StartTime: secondsAgo(9.5), EndTime: secondsAgo(9)}
	laterBuild := jsruntime.Build{StartTime: secondsAgo(8), EndTime: secondsAgo(7)}
	for name, testCase := range map[string]struct {
		builds      []jsruntime.Build
		modifyInput func(*refreshReport, *startupInfo)
		expected    State
	}{
		"built after the save":        {[]jsruntime.Build{laterBuild}, func(report *refreshReport, _ *startupInfo) { report.IsConnected = false }, Fresh},
		"sent as the app registered":  {[]jsruntime.Build{buildBeforeSave}, func(*refreshReport, *startupInfo) {}, Fresh},
		"still being built":           {[]jsruntime.Build{buildBeforeSave}, func(_ *refreshReport, startup *startupInfo) { startup.prefetchState = prefetchRunning }, Stale},
		"the build fails":             {[]jsruntime.Build{buildBeforeSave}, func(_ *refreshReport, startup *startupInfo) { startup.prefetchState = prefetchFailed }, Unknown},
		"no Fast Refresh":             {[]jsruntime.Build{buildBeforeSave}, func(report *refreshReport, _ *startupInfo) { report.IsConnected = false }, Unknown},
		"consumed by another request": {[]jsruntime.Build{buildBeforeSave, buildAfterSave}, func(report *refreshReport, _ *startupInfo) { report.LastSuccessAge = 4000 }, Unknown},
		"Metro had it before both devices": {[]jsruntime.Build{buildAfterSave, laterBuild}, func(_ *refreshReport, startup *startupInfo) {
			startup.updateTimes = map[string]time.Time{"App.js": secondsAgo(9.9)}
		}, Fresh},
		"Metro had an earlier save": {[]jsruntime.Build{buildAfterSave, laterBuild}, func(_ *refreshReport, startup *startupInfo) {
			startup.updateTimes = map[string]time.Time{"App.js": secondsAgo(10)}
		}, Unknown},
	} {
		sourceFiles := sourceSet{root: root, files: map[string]*sourceFile{}}
		report := refreshReport{Modules: "App.js", RunAge: 6000, ObservationAge: 5000, RegistrationAge: 5000, LastSuccessAge: 3.6e6, HasClient: true, IsConnected: true, requestTime: now}
		startup := newStartupInfo(report, testCase.builds...)
		testCase.modifyInput(&report, &startup)
		if got := checkSources(&sourceFiles, nil, report, startup); got.State != testCase.expected {
			t.Errorf("%s: result = %q, expected state %s", name, got.Text(), testCase.expected)
		}
	}
}
