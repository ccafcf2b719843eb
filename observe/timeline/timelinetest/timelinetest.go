// Package timelinetest opens temporary timelines for tests.
package timelinetest

import (
	"context"
	"path/filepath"
	"testing"

	"rnws/observe/timeline"
	"rnws/workspace"
	"rnws/workspace/store"
)

// Open returns an empty timeline, which is closed when the test ends.
func Open(t testing.TB) *timeline.Log {
	t.Helper()
	log, _ := OpenInDirectory(t, t.TempDir())
	return log
}

// OpenInDirectory opens the project store in directory and its timeline. Both are closed when the test ends.
func OpenInDirectory(t testing.TB, directory string) (*timeline.Log, *store.DB) {
	t.Helper()
	path := filepath.Join(directory, "project.db")
	db, err := store.Open(path, store.Project)
	if err != nil {
		t.Fatalf("store.Open(%q): %v", path, err)
	}
	t.Cleanup(func() { _ = db.Close() })
	log, err := timeline.Open(db, workspace.Retention{})
	if err != nil {
		t.Fatalf("timeline.Open(%q): %v", path, err)
	}
	t.Cleanup(log.Close)
	return log, db
}

// ReadTexts returns the text of each event after afterSeq, oldest first. It returns nil if the read fails.
func ReadTexts(log *timeline.Log, afterSeq int64) (texts []string) {
	page, _ := log.Read(context.Background(), timeline.Query{After: afterSeq, Limit: 1 << 20})
	for _, event := range page.Events {
		texts = append(texts, event.Text)
	}
	return texts
}
