package timeline

import (
	"testing"

	"rnws/workspace"
)

func TestIntegersAndMarkersPersistAcrossReopening(t *testing.T) {
	directory := t.TempDir()
	log, _ := openTestLog(t, directory, workspace.Retention{})
	log.Integer("count").Store(-1)
	log.Marker("verified").Set()
	assertValues := func(phase string) {
		t.Helper()
		if value, ok := log.Integer("count").Load(); value != -1 || !ok {
			t.Errorf("%s: Integer(count).Load() = %d, %v, expected -1, true", phase, value, ok)
		}
		if isSet, isOtherSet := log.Marker("verified").IsSet(), log.Marker("other").IsSet(); !isSet || isOtherSet {
			t.Errorf("%s: IsSet() of markers verified and other = %v, %v, expected true, false", phase, isSet, isOtherSet)
		}
	}
	assertValues("before Close")
	log.Close()
	log, _ = openTestLog(t, directory, workspace.Retention{})
	assertValues("after reopening")
}
