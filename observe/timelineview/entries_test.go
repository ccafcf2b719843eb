package timelineview

import (
	"testing"
	"time"

	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

func TestTaskIsNestedUnderThePressThatItHandled(t *testing.T) {
	startTime := time.Now()
	newEvent := func(seq int64, offsetMs int, kind timeline.Kind, data string) timeline.Event {
		return timeline.Event{Seq: seq, Time: startTime.Add(time.Duration(offsetMs) * time.Millisecond), Labels: timeline.Labels{Kind: kind}, Data: []byte(data)}
	}
	for taskData, expected := range map[string]int64{
		`{"milliseconds":600}`:                    2,
		`{"milliseconds":10}`:                     1,
		`{"milliseconds":600,"via":"setTimeout"}`: 1,
	} {
		var got int64
		for _, entry := range buildEntries([]timeline.Event{
			newEvent(1, 0, timeline.Interaction, ""), newEvent(2, 1020, timeline.Interaction, ""),
			newEvent(3, 1500, timeline.Route, ""), newEvent(4, 1000, timeline.Task, taskData),
		}, "") {
			if entry.Kind == timeline.Task {
				got = entry.CauseSeq
			}
		}
		if got != expected {
			t.Errorf("task %s: CauseSeq = %d, expected %d", taskData, got, expected)
		}
	}
}

func TestPauseIsNotShownAsTask(t *testing.T) {
	pause := timeline.NewNote(timeline.Info, "%sdialog)", jsruntime.PauseNotePrefix)
	pause.Seq, pause.Time = 1, time.Now()
	newTask := func(seq int64, offset time.Duration) timeline.Event {
		return timeline.Event{Seq: seq, Time: pause.Time.Add(offset), Labels: timeline.Labels{Kind: timeline.Task}, Data: []byte(`{"milliseconds":4000}`)}
	}
	entries := buildEntries([]timeline.Event{pause, newTask(2, -time.Second), newTask(3, 5*time.Second)}, "")
	if len(entries) != 2 || entries[0].Seq != 1 || entries[1].Seq != 3 {
		t.Errorf("entries = %+v, expected the pause and only the task that started after it", entries)
	}
}
