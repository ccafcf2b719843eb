package cpu

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// hermesTrace is the file format of Hermes's sampling profiler, which encodes most numbers as strings.
type hermesTrace struct {
	Samples []struct {
		Timestamp    json.Number `json:"ts"`
		StackFrameID int         `json:"sf"`
	}
	StackFrames map[int]struct {
		Name                 string
		FuncLine, FuncColumn json.Number
		Parent               int
	}
}

func parseJSONInt(number json.Number) int {
	value, _ := strconv.Atoi(number.String()) // a native function has no position
	return value
}

func (t hermesTrace) toProfile() *Profile {
	children := map[int][]int{}
	profile := &Profile{Nodes: []Node{{Frame: newSyntheticFrame(rootFrameName)}}}
	for _, id := range slices.Sorted(maps.Keys(t.StackFrames)) {
		stackFrame := t.StackFrames[id]
		frame := newSyntheticFrame(strings.Replace(stackFrame.Name, "[root]", idleFrameName, 1))
		// The name ends in (URL:line:column).
		if name, location, _ := strings.Cut(stackFrame.Name, "("); stackFrame.FuncLine != "" {
			parts := strings.Split(location, ":")
			frame = CallFrame{name, "0", strings.Join(parts[:max(0, len(parts)-2)], ":"), parseJSONInt(stackFrame.FuncLine) - 1, parseJSONInt(stackFrame.FuncColumn) - 1}
		}
		profile.Nodes = append(profile.Nodes, Node{ID: id, Frame: frame})
		children[stackFrame.Parent] = append(children[stackFrame.Parent], id)
	}
	for i := range profile.Nodes {
		profile.Nodes[i].Children = children[profile.Nodes[i].ID]
	}
	t.addSamples(profile)
	return profile
}

func (t hermesTrace) addSamples(profile *Profile) {
	var intervals []int
	for i := 1; i < len(t.Samples); i++ {
		intervals = append(intervals, parseJSONInt(t.Samples[i].Timestamp)-parseJSONInt(t.Samples[i-1].Timestamp))
	}
	medianInterval := 0
	if len(intervals) > 0 {
		medianInterval = slices.Sorted(slices.Values(intervals))[len(intervals)/2]
	}
	// This sampler records nothing while JavaScript is idle, so a long interval is not attributed to any function.
	for i, interval := range append([]int{0}, intervals...) {
		if interval > 5*medianInterval {
			profile.idleMs += float64(interval-medianInterval) / 1000
			interval = medianInterval
		}
		profile.appendSample(t.Samples[i].StackFrameID, float64(interval))
	}
	profile.EndTime += float64(medianInterval)
}
