// Package cpu reads the sampling profiles of Hermes, V8 and Instruments, maps them to source files, and ranks their functions.
package cpu

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"rnws/observe/sourcemap"
)

// Profile is a .cpuprofile as V8 writes it. Its times are in microseconds.
type Profile struct {
	Nodes      []Node    `json:"nodes"` // the first node is the root
	StartTime  float64   `json:"startTime"`
	EndTime    float64   `json:"endTime"`
	Samples    []int     `json:"samples"`
	TimeDeltas []float64 `json:"timeDeltas"`

	// HasCallSites is set if a caller's position is its call site rather than the start of the function, as on Hermes.
	HasCallSites bool `json:"hasCallSites,omitempty"`

	idleMs float64 // idle time that was removed from the deltas between samples
}

// Node is a function in one call path.
type Node struct {
	ID       int       `json:"id"`
	Frame    CallFrame `json:"callFrame"`
	Children []int     `json:"children,omitempty"`
}

// CallFrame is a function and its position. Line and Column are zero-based.
type CallFrame struct {
	Function string `json:"functionName"`
	ScriptID string `json:"scriptId"`
	URL      string `json:"url"`
	Line     int    `json:"lineNumber"`
	Column   int    `json:"columnNumber"`
}

const rootFrameName, idleFrameName = "(root)", "(idle)"

func newSyntheticFrame(name string) CallFrame {
	return CallFrame{Function: name, ScriptID: "0", Line: -1, Column: -1}
}

// ErrNoSamples is returned for a profile that ended before its first sample, or for data that is not a profile.
var ErrNoSamples = errors.New("the profile has no samples")

// Parse decodes the result of Profiler.stop, or a file that Hermes's sampling profiler saved.
func Parse(data []byte) (*Profile, error) {
	var trace hermesTrace
	if json.Unmarshal(data, &trace) == nil && len(trace.StackFrames) > 0 && len(trace.Samples) > 0 {
		return trace.toProfile(), nil
	}
	// Preallocate: growing the slice to a million nodes would use several times its final size.
	const minNodeBytes = 100
	profile := &Profile{Nodes: make([]Node, 0, min(bytes.Count(data, []byte(`"callFrame"`)), len(data)/minNodeBytes)+2)}
	if err := json.Unmarshal(data, profile); err != nil {
		return nil, err
	}
	if len(profile.Nodes) == 0 || len(profile.Samples) == 0 || len(profile.TimeDeltas) != len(profile.Samples) {
		return nil, ErrNoSamples
	}
	if profile.Nodes[0].Frame.Function == "[root]" {
		profile.dropStaleSamples()
		profile.normalizeHermes()
	}
	return profile, nil
}

// dropStaleSamples removes the samples that Hermes takes while Profiler.start has the app interrupted.
// They carry the timestamp and stack of an earlier profile, or zero, and StartTime is copied from them.
func (p *Profile) dropStaleSamples() {
	const maxSampleInterval = 100_000 // in microseconds; the mean sampling interval is 10,000
	index := slices.IndexFunc(p.TimeDeltas, func(delta float64) bool { return delta != 0 })
	if index < 0 || p.TimeDeltas[index] <= maxSampleInterval {
		return
	}
	p.StartTime += p.TimeDeltas[index]
	p.Samples = p.Samples[index:]
	p.TimeDeltas = p.TimeDeltas[index:]
	p.TimeDeltas[0] = 0
}

// normalizeHermes converts what profile viewers would misread: Hermes's one-based positions, and idle time attributed
// to the root.
func (p *Profile) normalizeHermes() {
	idleNodeID := 0
	for i := range p.Nodes {
		frame := &p.Nodes[i].Frame
		frame.Line--
		frame.Column--
		if strings.HasPrefix(frame.URL, "[") {
			*frame = newSyntheticFrame(frame.Function)
		}
		idleNodeID = max(idleNodeID, p.Nodes[i].ID+1)
	}
	root := &p.Nodes[0]
	for i, id := range p.Samples {
		if id == root.ID {
			p.Samples[i] = idleNodeID
		}
	}
	root.Frame = newSyntheticFrame(rootFrameName)
	root.Children = append(root.Children, idleNodeID)
	p.Nodes = append(p.Nodes, Node{ID: idleNodeID, Frame: newSyntheticFrame(idleFrameName)})
	p.HasCallSites = true
}

// GetPositions returns the position of each node, in order.
func (p *Profile) GetPositions() []sourcemap.Position {
	positions := make([]sourcemap.Position, len(p.Nodes))
	for i, node := range p.Nodes {
		positions[i] = node.Frame.toPosition()
	}
	return positions
}

func (f CallFrame) toPosition() sourcemap.Position {
	return sourcemap.Position{Function: f.Function, URL: f.URL, Line: f.Line + 1, Column: f.Column + 1}
}

// ApplySourceFrames replaces each node's position with the source location in frames, so that a viewer needs no source
// map.
func (p *Profile) ApplySourceFrames(frames []sourcemap.Frame) {
	for i, frame := range frames {
		if node := &p.Nodes[i].Frame; frame.Path != "" {
			fileURL := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(frame.Path), "/")}
			node.URL = fileURL.String()
			node.Line, node.Column = frame.Line-1, frame.Column-1
		}
	}
}

// GetFrames returns each node's location without using a source map. The result is correct after ApplySourceFrames.
func (p *Profile) GetFrames(root string) []sourcemap.Frame {
	frames := make([]sourcemap.Frame, len(p.Nodes))
	for i, node := range p.Nodes {
		frames[i] = node.Frame.toSourceFrame(root)
	}
	return frames
}

func (f CallFrame) toSourceFrame(root string) sourcemap.Frame {
	position := f.toPosition()
	fileURL, err := url.Parse(position.URL)
	if err != nil || fileURL.Scheme != "file" {
		return sourcemap.NewUnmappedFrame(position)
	}
	frame := sourcemap.NewFrame(root, filepath.FromSlash(fileURL.Path), position.Line, position.Column)
	frame.Function = position.Function
	return frame
}
