package timeline

import (
	"testing"

	"rnws/workspace"
)

func TestPruningDeletesOnlyExpiredCursors(t *testing.T) {
	directory := t.TempDir()
	log, db := openTestLog(t, directory, workspace.Retention{})
	for origin, ageDays := range map[string]int{"ended": 31, "idle": 8} {
		_ = log.AppendWithCursor(Cursor{origin, 1})()
		db.Writer.Exec("UPDATE cursors SET time = time - ?*24*3600*1000 WHERE origin = ?", ageDays, origin)
	}
	log.Close()

	log, _ = openTestLog(t, directory, workspace.Retention{})
	for position := range int64(2) { // pruning runs after the first write, so the second waits for it
		_ = log.AppendWithCursor(Cursor{"active", position})()
	}
	for origin, expected := range map[string]bool{"ended": false, "idle": true, "active": true} {
		if _, exists := log.GetCursor(origin); exists != expected {
			t.Errorf("GetCursor(%q) exists = %v, expected %v", origin, exists, expected)
		}
	}
}
