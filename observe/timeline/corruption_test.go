package timeline

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/workspace"
)

// openCorruptedLog returns a log that has valid events before and after an unreadable database page.
func openCorruptedLog(t *testing.T) *Log {
	t.Helper()
	const eventCount, marker = 400, "halfway"
	directory := t.TempDir()
	log, db := openTestLog(t, directory, workspace.Retention{})
	for i := range eventCount {
		if i == eventCount/2 {
			log.Append(newLine(Info, marker))
		}
		log.Append(newLine(Info, strings.Repeat("x", 500)))
	}
	log.Close()
	var pageSize int
	err := errors.Join(db.Reader.Raw("PRAGMA page_size").Row().Scan(&pageSize), db.Close())
	path := filepath.Join(directory, "project.db")
	content, _ := os.ReadFile(path)
	copy(content[bytes.Index(content, []byte(marker))/pageSize*pageSize:], bytes.Repeat([]byte{0xff}, pageSize))
	if err := errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}
	log, _ = openTestLog(t, directory, workspace.Retention{})
	return log
}

func TestReadThatHitsCorruptionReturnsOnlyEventsOfTheNewStore(t *testing.T) {
	if got := readTexts(t, openCorruptedLog(t), Query{}); len(got) != 1 || !strings.Contains(got[0], "the store was damaged") {
		t.Errorf("Read returned %d events starting with %.30q, expected only the corruption gap", len(got), got[:min(3, len(got))])
	}
	result, err := summarizeEvents(t.Context(), openCorruptedLog(t), Query{Limit: 10}, 0)
	if err != nil || len(result.Groups) != 1 || !strings.Contains(result.Groups[0].Text, "the store was damaged") {
		t.Errorf("summarizeEvents returned %d groups and error %v, expected only the corruption gap", len(result.Groups), err)
	}
}
