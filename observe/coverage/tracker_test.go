package coverage

import (
	"maps"
	"slices"
	"testing"
	"time"

	"rnws/observe/inject"
	"rnws/workspace"
)

func TestHitsBelongToTheLatestVersionAndSurviveARestart(t *testing.T) {
	stateDir := t.TempDir()
	tracker := NewTracker(workspace.Project{}, stateDir, nil)
	hits := []inject.Hit{
		{Hash: "merged"}, {Hash: "first"}, {Hash: "first", Index: 1}, {Hash: "second"}, {Hash: "second", Index: 2},
		{Hash: "first", Index: 3}, {Hash: "second"}, {Hash: "second", Index: -1},
	}
	for index, hit := range hits {
		hit.File = "App.js"
		tracker.addHit(hit, time.Unix(int64(100+index), 0))
	}
	tracker.Close()

	tracker = NewTracker(workspace.Project{}, stateDir, nil)
	defer tracker.Close()
	status := tracker.GetStatus("App.js", "second", "merged")
	if executed := slices.Sorted(maps.Keys(status.Executed)); !slices.Equal(executed, []int{TopLevel, 2}) {
		t.Errorf("executed functions: expected [0 2], got %v", executed)
	}
	if status.LoadTime.Unix() != 103 || status.ChangeTime.Unix() != 101 {
		t.Errorf("expected load time 103 and change time 101, got %d and %d", status.LoadTime.Unix(), status.ChangeTime.Unix())
	}
	for _, hash := range []string{"first", "third"} {
		if executed := tracker.GetStatus("App.js", hash, "merged").Executed; len(executed) > 0 {
			t.Errorf("version %s: expected no executed function, got %v", hash, executed)
		}
	}
}
