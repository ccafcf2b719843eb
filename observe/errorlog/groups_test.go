package errorlog

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"rnws/lifecycle/metro"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

// newTestMapper returns a Mapper whose Metro responds with handler.
func newTestMapper(t *testing.T, root string, handler http.HandlerFunc) *Mapper {
	log := timelinetest.Open(t)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	maps := sourcemap.Open(root, t.TempDir(), func() metro.Client { return metro.Client{Addr: server.Listener.Addr().String()} })
	t.Cleanup(maps.Close)
	return NewMapper(log, maps)
}

func logError(mapper *Mapper, runID, message string, line int) timeline.Event {
	event := timeline.Event{
		Labels: timeline.Labels{Source: timeline.Console, Kind: timeline.Line, Level: timeline.Error, DeviceRef: timeline.DeviceRef{DeviceID: "phone"}},
		Text:   fmt.Sprintf("Error: %s\n    at f (http://127.0.0.1:1/index.bundle?platform=web:%d:1)", message, line),
		RunID:  runID,
	}
	mapper.ProcessEvent(&event)
	mapper.log.Append(event)
	return event
}

func TestUnmappedErrorReportsTheReason(t *testing.T) {
	mapper := newTestMapper(t, t.TempDir(), func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	assertReason := func(event timeline.Event, expected string) {
		t.Helper()
		if group, _ := newGroup(event, traceSet{pendingIDs: mapper.getPendingIDs()}); !strings.Contains(group.UnmappedReason, expected) {
			t.Errorf("expected UnmappedReason to contain %q, got group %+v", expected, group)
		}
	}
	for i := range sourcemap.MaxQueuedJobs {
		assertReason(logError(mapper, "run", "early", i+1), "still reading the app's source map: retry")
	}
	assertReason(logError(mapper, "run", "late", sourcemap.MaxQueuedJobs+1), "500 other stacks were waiting")
	assertReason(logError(mapper, "other run", "late", 1), "still reading")
}

func TestEachErrorIsMappedWithTheMapOfItsOwnRun(t *testing.T) {
	root := t.TempDir()
	var fileName atomic.Value
	mapper := newTestMapper(t, root, func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"sources":[%q],"mappings":"AAAA"}`, filepath.Join(root, fileName.Load().(string)))
	})
	// Neither run is ever attached, as when an app crashes at startup.
	fileName.Store("old.js")
	logError(mapper, "first run", "early", 1)
	mapper.maps.WaitUntilIdle(t.Context())
	fileName.Store("new.js")
	logError(mapper, "second run", "next", 1)
	logError(mapper, "first run", "late", 1)

	result, err := mapper.ReadGroups(t.Context(), timeline.Query{})
	var headlines []string
	for _, group := range result.Groups {
		headlines = append(headlines, group.Headline())
	}
	expected := "logged: Error: late at old.js:1:1\nlogged: Error: next at new.js:1:1\nlogged: Error: early at old.js:1:1"
	if got := strings.Join(headlines, "\n"); got != expected || err != nil {
		t.Errorf("ReadGroups: expected headlines:\n%s\ngot:\n%s\nerror: %v", expected, got, err)
	}
}
