package jsruntime

import (
	"regexp"
	"testing"

	"rnws/lifecycle/metro"
	"rnws/observe/timeline/timelinetest"
)

func TestPanicInAManagerTaskIsStoredAsAGap(t *testing.T) {
	log := timelinetest.Open(t)
	manager := StartManager(Server{Client: metro.Client{Addr: "no address"}}, log, nil, Hooks{})
	manager.tasks.start(func() { panic("test panic") })
	manager.Close()
	expected := regexp.MustCompile(`^a recording task has stopped: rnws failed unexpectedly at \S+: test panic$`)
	if texts := timelinetest.ReadTexts(log, 0); len(texts) != 1 || !expected.MatchString(texts[0]) {
		t.Errorf("event texts = %q, expected one that matches %s", texts, expected)
	}
}
