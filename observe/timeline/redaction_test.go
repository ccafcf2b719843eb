package timeline

import (
	"encoding/json"
	"slices"
	"testing"

	"rnws/workspace"
)

func TestASecureFieldReportRedactsLaterEventsAndIsNotStored(t *testing.T) {
	directory := t.TempDir()
	log, _ := openTestLog(t, directory, workspace.Retention{})
	otherLog, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	report := Event{Labels: Labels{Source: Console, Kind: Interaction}, Data: json.RawMessage(`{"secureText":"violetkettle"}`)}
	log.Append(report, newLine(Info, "changed to violetkettle"))
	otherLog.Append(newLine(Info, "violetkettle"))

	actual := slices.Concat(readTexts(t, log, Query{}), readTexts(t, otherLog, Query{}))
	if expected := []string{"changed to [typed text]", "violetkettle"}; !slices.Equal(actual, expected) {
		t.Errorf("texts of both logs = %q, expected %q", actual, expected)
	}
	assertNotOnDisk(t, directory, "violetkettle")
}
