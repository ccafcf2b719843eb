package perf

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/timeline"
)

// MaxEventsPerRead limits the tasks or requests that are read for one span.
const MaxEventsPerRead = 10_000

// Task is the Data of a Task event: JavaScript that ran for 50 ms or more without yielding.
type Task struct {
	Milliseconds float64       `json:"milliseconds"`
	Via          string        `json:"via,omitempty"`    // press, eval or a timer function; empty if only the runtime reported the task
	Name         string        `json:"name,omitempty"`   // the callback's name, or the pressed element
	Streak       int           `json:"streak,omitempty"` // the number of consecutive long executions
	Origin       inject.Origin `json:"origin,omitzero"`
	RunID        string        `json:"load"`            // the bundle run that Origin refers to
	LocationID   string        `json:"place,omitempty"` // a key in the result of ReadTaskLocations
	HostLoad     int           `json:"hostLoad"`        // the result of GetHostLoad when the task was recorded

	StartTime time.Time `json:"-"`
}

// IsHandlingPress reports whether the task handled a press at pressTime. A task that the runtime reports starts when
// the input arrives, which can be well before the press handler runs.
func (t Task) IsHandlingPress(pressTime time.Time) bool {
	const clockToleranceMs = 5
	offsetMs := toMilliseconds(pressTime.Sub(t.StartTime))
	return offsetMs > -clockToleranceMs && (offsetMs < clockToleranceMs || t.Via == "" && offsetMs < t.Milliseconds)
}

// ReadTasks reads a span's latest long tasks, oldest first.
func ReadTasks(ctx context.Context, log *timeline.Log, span Span) (tasks []Task, isPartial bool, err error) {
	page, err := log.Read(ctx, span.NewQuery(MaxEventsPerRead, timeline.Task))
	if err != nil || len(page.Events) == 0 {
		return nil, false, err
	}
	pauses, err := ReadPauses(ctx, log, span)
	for _, event := range page.Events {
		task := Task{StartTime: event.Time}
		if json.Unmarshal(event.Data, &task) == nil && !pauses.HasPauseDuring(task.StartTime, task.Milliseconds) {
			tasks = append(tasks, task)
		}
	}
	return tasks, page.HasMore, err
}

// ReadRequests reads a span's latest requests, oldest first.
func ReadRequests(ctx context.Context, monitor *network.Monitor, span Span) (requests []network.Request, isPartial bool, err error) {
	requests, err = monitor.ReadRequests(ctx, span.NewQuery(MaxEventsPerRead+1))
	return requests[max(0, len(requests)-MaxEventsPerRead):], len(requests) > MaxEventsPerRead, err
}

// Vitals are the script's measurements for a span. Ages are in milliseconds before the span's end.
type Vitals struct {
	Frames             ScriptFrames         `json:"frames"`
	SlowIntervals      []SlowInterval       `json:"slowIntervals"`
	HeapBytes          float64              `json:"heapBytes"` // measured at the time of the call
	HeapSamples        []HeapSample         `json:"heap"`      // sorted oldest first
	StartupMs          float64              `json:"startupMs"`
	RunAgeMs           float64              `json:"runAgeMs"`           // the script has no data from before the bundle run
	UnnecessaryRenders []UnnecessaryRenders `json:"unnecessaryRenders"` // sorted by descending Count

	CanObserveRenders  bool `json:"canObserveRenders"`
	CanObserveAllTasks bool `json:"canObserveAllTasks"`
	HasDroppedFrames   bool `json:"hasDroppedFrames"` // the span may contain frames earlier than Frames[0]
	HasDroppedRenders  bool `json:"hasDroppedRenders"`
}

// HeapSample is the used size of the JavaScript heap at one time.
type HeapSample struct {
	AgeMs float64 `json:"ageMs"`
	Bytes float64 `json:"bytes"`
}

// SlowInterval is an interval in which the callbacks that exceeded one frame were requested from the same Origin.
type SlowInterval struct {
	StartAgeMs float64       `json:"startAgeMs"`
	EndAgeMs   float64       `json:"endAgeMs"`
	Origin     inject.Origin `json:"origin"`
}

// FindSlowCallbackOrigin returns the origin of the slow interval that overlaps animation the most.
func (v Vitals) FindSlowCallbackOrigin(animation ScriptFrames) (origin inject.Origin) {
	maxOverlapMs := 0.0
	for _, interval := range v.SlowIntervals {
		overlapMs := min(interval.StartAgeMs, animation[0].AgeMs) - max(interval.EndAgeMs, animation[len(animation)-1].AgeMs)
		if overlapMs >= maxOverlapMs {
			maxOverlapMs = overlapMs
			origin = interval.Origin
		}
	}
	return origin
}

// UnnecessaryRenders counts one component's renders with unchanged props, state and context.
type UnnecessaryRenders struct {
	Name        string        `json:"name"`
	Parent      string        `json:"parent"` // the parent component
	Origin      inject.Origin `json:"origin"`
	Count       int           `json:"count"`
	CommitCount int           `json:"commits"`
	Ms          float64       `json:"ms"`
	AgeMs       float64       `json:"ageMs"` // refers to the component's latest render
}

// ReadVitals reads the script's metrics for span. It times out after 5 seconds, so that a blocked app still gets its
// device metrics reported.
func ReadVitals(ctx context.Context, app *jsruntime.Client, log *timeline.Log, span Span) (vitals Vitals, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	vitals, err = inject.GetVitals[Vitals](ctx, app, span.From, span.To)
	if err != nil {
		return vitals, err
	}
	pauses, err := ReadPauses(ctx, log, span)
	vitals.Frames = slices.DeleteFunc(vitals.Frames, func(frame ScriptFrame) bool {
		intervalMs := max(frame.GapMs, frame.WorkMs)
		startTime := span.To.Add(-time.Duration((frame.AgeMs + intervalMs) * float64(time.Millisecond)))
		return pauses.HasPauseDuring(startTime, intervalMs+frame.WorkMs)
	})
	return vitals, err
}
