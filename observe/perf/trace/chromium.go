package trace

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"unique"

	"rnws/internal/textfmt"
)

// chromiumEvent is an event in the Trace Event format. Its times are in microseconds.
type chromiumEvent struct {
	Name     string
	Phase    string `json:"ph"`
	PID, TID ID
	Time     *float64 `json:"ts"`
	Duration float64  `json:"dur"`
}

// interval is one slice. Its times are in nanoseconds.
type interval struct{ start, end int64 }

// boundary is a B or an E event.
type boundary struct {
	time  int64
	name  unique.Handle[string]
	isEnd bool
}

// chromiumThread collects the slices of one thread.
type chromiumThread struct {
	intervals  map[string][]interval // keyed by slice name
	boundaries []boundary
}

// ReadChromium reads the complete (X) and duration (B and E) events of the Trace Event format, one event at a time.
func ReadChromium(file io.Reader) (*Summary, error) {
	const maxMicroseconds = 1 << 51 // larger than any real timestamp, and the sum of two still fits in int64 nanoseconds
	stats := sliceStats{}
	threads := map[[2]ID]*chromiumThread{}
	err := DecodeEvents(file, func(event *chromiumEvent) {
		timestamp := *cmp.Or(event.Time, new(float64))
		isSlice := event.Phase == "X" || event.Phase == "B" || event.Phase == "E"
		if !isSlice || event.Duration < 0 || max(math.Abs(timestamp), event.Duration) > maxMicroseconds {
			return
		}
		key := [2]ID{event.PID, event.TID}
		if threads[key] == nil {
			threads[key] = &chromiumThread{intervals: map[string][]interval{}}
		}
		thread := threads[key]
		start := int64(math.Round(timestamp * 1000))
		switch {
		case event.Phase != "X":
			thread.boundaries = append(thread.boundaries, boundary{start, unique.Make(event.Name), event.Phase == "E"})
		case event.Time == nil:
			stats.addSlice(event.Name, event.Duration/1000)
		default:
			thread.intervals[event.Name] = append(thread.intervals[event.Name], interval{start, start + int64(math.Round(event.Duration*1000))})
		}
	})
	if err != nil {
		return nil, err
	}
	unpairedCount := 0
	for _, thread := range threads {
		unpairedCount += thread.pairBoundaries()
		for name, intervals := range thread.intervals {
			stats.addIntervals(name, intervals)
		}
	}
	summary, err := stats.summarize()
	if err == nil && unpairedCount > 0 {
		summary.Warning = fmt.Sprintf("%s not counted, because the trace lacks a start or an end", textfmt.FormatAgreement(unpairedCount, "slice is", "slices are"))
	}
	return summary, err
}

// pairBoundaries turns B and E events into intervals, and returns the number of those without a counterpart.
// An E event ends the innermost open slice with its name, or the innermost of all if no open slice has that name.
func (t *chromiumThread) pairBoundaries() (unpairedCount int) {
	slices.SortStableFunc(t.boundaries, func(a, b boundary) int { return cmp.Compare(a.time, b.time) })
	var stack []boundary
	openCounts := map[unique.Handle[string]]int{}
	for _, event := range t.boundaries {
		if !event.isEnd {
			stack = append(stack, event)
			openCounts[event.name]++
			continue
		}
		index := len(stack) - 1
		if index < 0 {
			unpairedCount++
			continue
		}
		for openCounts[event.name] > 0 && stack[index].name != event.name {
			index--
		}
		beginEvent := stack[index]
		stack = slices.Delete(stack, index, index+1)
		openCounts[beginEvent.name]--
		t.intervals[beginEvent.name.Value()] = append(t.intervals[beginEvent.name.Value()], interval{beginEvent.time, event.time})
	}
	return unpairedCount + len(stack)
}

// addIntervals adds the slices of one name and thread. Time in which they overlap, as in recursion, counts once.
func (t sliceStats) addIntervals(name string, intervals []interval) {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	var totalNs, maxDurationNs int64
	coveredUntil := intervals[0].start
	for _, currentInterval := range intervals {
		totalNs += max(0, currentInterval.end-max(currentInterval.start, coveredUntil))
		coveredUntil = max(coveredUntil, currentInterval.end)
		maxDurationNs = max(maxDurationNs, currentInterval.end-currentInterval.start)
	}
	slice := t[name]
	t[name] = Slice{name, slice.Count + len(intervals), slice.TotalMs + float64(totalNs)/1e6, max(slice.LongestMs, float64(maxDurationNs)/1e6)}
}
