package freshness

import (
	"context"
	"crypto/sha1"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/lifecycle/metro"
)

// fakeSnapshots maps a snapshot id to its hashes by module name.
type fakeSnapshots map[string]map[string]string

func (f fakeSnapshots) FetchSnapshot(_ context.Context, id string) (metro.Snapshot, error) {
	if f[id] == nil {
		return metro.Snapshot{}, metro.ErrNotServed
	}
	return metro.Snapshot{Hashes: f[id]}, nil
}

func (fakeSnapshots) FetchContextHash(context.Context, string) (string, error) {
	return "", metro.ErrNotServed
}

func hashText(text string) string { return fmt.Sprintf("%x", sha1.Sum([]byte(text))) }

func checkSources(sourceFiles *sourceSet, source snapshotSource, report refreshReport, startup startupInfo) CheckResult {
	diff, err := sourceFiles.compareWithDisk(context.Background(), source, report, startup)
	if err != nil {
		panic(err)
	}
	return evaluateFreshness(report, diff)
}

func TestServedHashesDetermineFreshnessRegardlessOfTiming(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, "App.js")
	rapid.Check(t, func(t *rapid.T) {
		contents := rapid.SampledFrom([]string{"a", "b", "longer"})
		var diskContent string
		appContent := contents.Draw(t, "bundled")
		snapshots := fakeSnapshots{"main": {"App.js": hashText(appContent)}, "chunk": {"App.js": hashText(contents.Draw(t, "in a lazy chunk"))}}
		report := refreshReport{Modules: "App.js", SnapshotIDs: []string{"main", "chunk"}, PushedHashes: map[string]*string{}, HasClient: true, IsConnected: true}
		sourceFiles := sourceSet{root: root, files: map[string]*sourceFile{}}
		saveFile := func(t *rapid.T) {
			diskContent = contents.Draw(t, "content")
			modTime := time.Now().AddDate(rapid.IntRange(-1, 1).Draw(t, "years"), 0, 0)
			if os.WriteFile(path, []byte(diskContent), 0o600) != nil || os.Chtimes(path, modTime, modTime) != nil {
				t.Fatalf("cannot write %s or set its modification time", path)
			}
		}
		saveFile(t)
		t.Repeat(map[string]func(*rapid.T){
			"save": saveFile,
			"push": func(t *rapid.T) {
				appContent = contents.Draw(t, "pushed") // an update may be of an earlier save
				report.PushedHashes["App.js"] = new(hashText(appContent))
			},
			"": func(t *rapid.T) {
				report.requestTime = time.Now()
				if got := checkSources(&sourceFiles, snapshots, report, startupInfo{}); (got.State == Fresh) != (diskContent == appContent) || got.State == Unknown {
					t.Fatalf("result = %q with %q on disk and %q in the app, expected fresh if they are equal and stale otherwise", got.Text(), diskContent, appContent)
				}
			},
		})
	})
}

func TestAFailureIsFinalOnlyIfItsBuildBeganAfterTheLastSave(t *testing.T) {
	now := time.Now()
	diff := sourceDiff{comparedCount: 1, lastSaveTime: now.Add(-time.Second)}
	for name, testCase := range map[string]struct {
		report   refreshReport
		expected bool
	}{
		"after the save":        {refreshReport{FailureAge: 500}, true},
		"before the save":       {refreshReport{FailureAge: 1500}, false},
		"a new build has begun": {refreshReport{FailureAge: 500, IsBusy: true}, false},
	} {
		report := testCase.report
		report.Failure = "SyntaxError"
		report.HasClient = true
		report.IsConnected = true
		report.requestTime = now
		if got := evaluateFreshness(report, diff); got.hasFailedBuild != testCase.expected || got.State != Stale {
			t.Errorf("%s: evaluateFreshness = %+v, expected stale with hasFailedBuild %v", name, got, testCase.expected)
		}
	}
}

func TestTheFirstChangeOfAnEnvFileIsStaleWithoutThePreload(t *testing.T) {
	root := t.TempDir()
	path := filepath.Join(root, ".env")
	lastYear := time.Now().AddDate(-1, 0, 0)
	if os.WriteFile(path, []byte("A=1"), 0o600) != nil || os.Chtimes(path, lastYear, lastYear) != nil {
		t.Fatalf("cannot write %s or set its modification time", path)
	}
	const hourMilliseconds = 3.6e6
	sourceFiles := sourceSet{root: root, files: map[string]*sourceFile{}}
	report := refreshReport{Modules: "../" + filepath.Base(root) + "?ctx=1", RunAge: hourMilliseconds, ObservationAge: hourMilliseconds, LastSuccessAge: 2 * hourMilliseconds, HasClient: true, IsConnected: true}
	for _, expected := range []State{Fresh, Stale} {
		report.requestTime = time.Now()
		if got := checkSources(&sourceFiles, nil, report, newStartupInfo(report)); got.State != expected {
			t.Errorf("result = %q, expected state %s", got.Text(), expected)
		}
		if err := os.WriteFile(path, []byte("A=2"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
