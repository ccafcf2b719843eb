package flow

import (
	"path/filepath"
	"testing"

	"rnws/workspace/store"
)

func TestHistoryIsBoundedAndKeepsLastPassedRun(t *testing.T) {
	db, err := store.Open(filepath.Join(t.TempDir(), "project.db"), store.Project)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	flowStore := NewStore(db)
	for i := range maxStoredRuns + 10 {
		if err := flowStore.addRun(nil, RunRecord{Passed: i < 2, Milliseconds: int64(i), Flows: []OutcomeRecord{{ID: "old"}}}, true); err != nil {
			t.Fatal(err)
		}
	}
	runs, err := flowStore.listRuns(1000, map[string]any{"is_suite": true})
	if err != nil || len(runs) != maxStoredRuns+1 || runs[maxStoredRuns].Milliseconds != 1 {
		t.Fatalf("listRuns() returned %d runs (err = %v), expected maxStoredRuns plus the last passed run", len(runs), err)
	}
	if err := flowStore.addRun(nil, RunRecord{Passed: true, Directory: "/e2e", Flows: []OutcomeRecord{{ID: "new"}}}, true); err != nil {
		t.Fatal(err)
	}
	report := SuiteResult{Flows: []RunResult{{ID: "old", Outcome: Skipped}, {ID: "new", Outcome: Regression}}}
	if err := report.findNewFailures(flowStore); err != nil || len(report.NewlyFailing) != 1 || report.NewlyFailing[0] != "old" {
		t.Errorf("NewlyFailing = %v (err = %v), expected [old]", report.NewlyFailing, err)
	}
}
