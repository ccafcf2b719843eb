package cpu

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"rnws/internal/textfmt"
	"rnws/observe/sourcemap"
)

// Function is the time that a profile attributes to one function, in milliseconds.
type Function struct {
	sourcemap.Frame
	SelfMs  float64 `json:"selfMs"`
	TotalMs float64 `json:"totalMs"` // includes callees; recursion counts once
}

// functionTimes accumulates a Function during the traversal. It is small because a profile can have millions.
type functionTimes struct {
	*sourcemap.Frame
	selfMs, totalMs float64
	stackDepth      int // the number of its calls on the current stack
}

// exitCall ends one call. Only the outermost call of a recursion adds ms to the total.
func (f *functionTimes) exitCall(ms float64) {
	f.stackDepth--
	if f.stackDepth == 0 {
		f.totalMs += ms
	}
}

// Summary ranks a profile's functions: the app's by total time, then the others by self time.
type Summary struct {
	SampleCount int        `json:"samples"`
	DurationMs  float64    `json:"ms"`
	BusyMs      float64    `json:"busyMs"`
	Functions   []Function `json:"functions"`
	Warning     string     `json:"caution,omitempty"` // set if the summary covers only part of the profile
}

// computeSelfTimes attributes to each sample the time until the next sample.
func (p *Profile) computeSelfTimes() (selfMsByNode map[int]float64, sampledMs float64) {
	selfMsByNode = map[int]float64{}
	timestamp := p.StartTime
	for i, id := range p.Samples {
		timestamp += p.TimeDeltas[i]
		duration := p.EndTime - timestamp
		if i+1 < len(p.Samples) {
			duration = p.TimeDeltas[i+1]
		}
		selfMsByNode[id] += max(0, duration) / 1000
		sampledMs += max(0, duration) / 1000
	}
	return selfMsByNode, sampledMs
}

// groupByFunction returns the function of each frame, and the distinct functions.
func groupByFunction(frames []sourcemap.Frame, areCallSites bool) (functionsByFrame, functions []*functionTimes) {
	type functionKey struct {
		function, file string
		line, column   int
	}
	functionsByKey := map[functionKey]*functionTimes{}
	for i := range frames {
		frame := &frames[i]
		key := functionKey{frame.Function, frame.File, frame.Line, frame.Column}
		if areCallSites && frame.Function != "" {
			key.line, key.column = 0, 0
		}
		function := functionsByKey[key]
		if function == nil {
			function = &functionTimes{Frame: frame}
			functionsByKey[key] = function
			functions = append(functions, function)
		} else if frame.Line < function.Line { // use the position closest to the start of the function
			function.Frame = frame
		}
		functionsByFrame = append(functionsByFrame, function)
	}
	return functionsByFrame, functions
}

// Summarize ranks the profile's functions. frames has one element for each node.
func (p *Profile) Summarize(frames []sourcemap.Frame) *Summary {
	selfMsByNode, sampledMs := p.computeSelfTimes()
	functionsByNode, functions := groupByFunction(frames, p.HasCallSites)
	unvisitedIndexes := map[int]int{}
	for i, node := range p.Nodes {
		unvisitedIndexes[node.ID] = i
	}
	var visit func(id int) float64
	visit = func(id int) float64 {
		nodeIndex, isUnvisited := unvisitedIndexes[id]
		if !isUnvisited {
			return 0
		}
		delete(unvisitedIndexes, id)
		function := functionsByNode[nodeIndex]
		totalMs := selfMsByNode[id]
		function.selfMs += totalMs
		function.stackDepth++
		for _, child := range p.Nodes[nodeIndex].Children {
			totalMs += visit(child)
		}
		function.exitCall(totalMs)
		return totalMs
	}
	visit(p.Nodes[0].ID)
	return rankFunctions(functions, len(p.Samples), sampledMs, sampledMs+p.idleMs)
}

func rankFunctions(functions []*functionTimes, sampleCount int, sampledMs, durationMs float64) *Summary {
	var appFunctions, otherFunctions []*functionTimes
	busyMs := sampledMs
	for _, function := range functions {
		function.selfMs = RoundToTenth(function.selfMs)
		function.totalMs = RoundToTenth(function.totalMs)
		switch {
		case function.Function == idleFrameName || function.Function == rootFrameName:
			busyMs -= function.selfMs
		case function.IsAppCode && function.totalMs > 0:
			appFunctions = append(appFunctions, function)
		case function.selfMs > 0:
			otherFunctions = append(otherFunctions, function)
		}
	}
	const maxPerGroup = 10
	slices.SortStableFunc(appFunctions, func(a, b *functionTimes) int {
		return cmp.Or(cmp.Compare(b.totalMs, a.totalMs), cmp.Compare(b.selfMs, a.selfMs))
	})
	slices.SortStableFunc(otherFunctions, func(a, b *functionTimes) int { return cmp.Compare(b.selfMs, a.selfMs) })
	topFunctions := []Function{}
	for _, function := range slices.Concat(appFunctions[:min(maxPerGroup, len(appFunctions))], otherFunctions[:min(maxPerGroup, len(otherFunctions))]) {
		topFunctions = append(topFunctions, Function{*function.Frame, function.selfMs, function.totalMs})
	}
	return &Summary{SampleCount: sampleCount, DurationMs: RoundToTenth(durationMs), BusyMs: RoundToTenth(max(0, busyMs)), Functions: topFunctions}
}

// RoundToTenth rounds ms to one decimal, the precision of profile summaries.
func RoundToTenth(ms float64) float64 { return math.Round(ms*10) / 10 }

// Text returns a row for each function.
func (s *Summary) Text() string {
	rows := [][]string{{"self ms", "total ms", "function"}}
	for i, function := range s.Functions {
		if i > 0 && s.Functions[i-1].IsAppCode && !function.IsAppCode {
			rows = append(rows, []string{"", "", "-- not the app's own"})
		}
		location := strings.TrimSuffix(strings.TrimSuffix(function.Location(), ":0"), ":0") // native code has no column, and may have no line
		rows = append(rows, []string{fmt.Sprint(function.SelfMs), fmt.Sprint(function.TotalMs), fmt.Sprintf("%.80s %s", cmp.Or(function.Function, "(anonymous)"), location)})
	}
	text := fmt.Sprintf("busy for %.0f of %.0f ms, by %s\n%s", s.BusyMs, s.DurationMs, textfmt.FormatCount(s.SampleCount, "sample"), textfmt.FormatTable(rows))
	if s.Warning != "" {
		text += "\n" + s.Warning
	}
	return text
}
