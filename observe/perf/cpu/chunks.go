package cpu

import (
	"cmp"
	"io"
	"slices"

	"rnws/observe/perf/trace"
)

// chunkEvent is a ProfileChunk event of a DevTools trace, or the CpuProfile event of older versions, which contains a complete profile.
type chunkEvent struct {
	Name    string
	PID, ID trace.ID
	Time    float64 `json:"ts"`
	Args    struct {
		Data struct {
			CPUProfile struct {
				Nodes      []chunkNode
				Samples    []int
				TimeDeltas []float64
			}
			TimeDeltas []float64
		}
	}
}

// chunkNode has either Parent or Children.
type chunkNode struct {
	ID, Parent int
	Children   []int
	CallFrame  struct {
		FunctionName, URL        string
		LineNumber, ColumnNumber *int
	}
}

// ReadChunks merges the sampling profiles of all threads in a DevTools trace into one profile.
func ReadChunks(file io.Reader) (*Profile, error) {
	var keys [][2]trace.ID
	chunks := map[[2]trace.ID][]*chunkEvent{}
	err := trace.DecodeEvents(file, func(event *chunkEvent) {
		if event.Name != "ProfileChunk" && event.Name != "CpuProfile" {
			return
		}
		key := [2]trace.ID{event.PID, event.ID}
		if chunks[key] == nil {
			keys = append(keys, key)
		}
		chunks[key] = append(chunks[key], event)
	})
	if err != nil {
		return nil, err
	}
	profile := &Profile{Nodes: []Node{{Frame: newSyntheticFrame(rootFrameName)}}}
	for _, key := range keys {
		slices.SortStableFunc(chunks[key], func(a, b *chunkEvent) int { return cmp.Compare(a.Time, b.Time) })
		profile.addChunkSamples(chunks[key], profile.addChunkNodes(chunks[key]))
	}
	if len(profile.Samples) == 0 {
		return nil, ErrNoSamples
	}
	return profile, nil
}

// appendSample adds a sample of nodeID, delta microseconds after the previous one.
func (p *Profile) appendSample(nodeID int, delta float64) {
	p.Samples = append(p.Samples, nodeID)
	p.TimeDeltas = append(p.TimeDeltas, delta)
	p.EndTime += delta
}

// addNode returns the id of a new node, which is also its index.
func (p *Profile) addNode(frame CallFrame) int {
	p.Nodes = append(p.Nodes, Node{ID: len(p.Nodes), Frame: frame})
	return len(p.Nodes) - 1
}

// addChunkNodes adds the nodes of one profile, and returns their new ids by their ids in the trace.
// A node whose parent is not in the trace becomes a child of the root.
func (p *Profile) addChunkNodes(chunks []*chunkEvent) (newIDs map[int]int) {
	newIDs = map[int]int{}
	var traceIDs []int
	parents := map[int]int{}
	unknownPosition := -1
	for _, chunk := range chunks {
		for _, node := range chunk.Args.Data.CPUProfile.Nodes {
			frame := node.CallFrame
			newIDs[node.ID] = p.addNode(CallFrame{
				Function: frame.FunctionName, URL: frame.URL, Line: *cmp.Or(frame.LineNumber, &unknownPosition), Column: *cmp.Or(frame.ColumnNumber, &unknownPosition),
			})
			traceIDs = append(traceIDs, node.ID)
			parents[node.ID] = cmp.Or(node.Parent, parents[node.ID])
			for _, child := range node.Children {
				parents[child] = node.ID
			}
		}
	}
	for _, id := range traceIDs {
		parent := &p.Nodes[newIDs[parents[id]]]
		parent.Children = append(parent.Children, newIDs[id])
	}
	return newIDs
}

// addChunkSamples adds the samples of one profile in the order of their times, since V8 writes some negative deltas.
func (p *Profile) addChunkSamples(chunks []*chunkEvent, newIDs map[int]int) {
	type sample struct {
		nodeID    int
		timestamp float64
	}
	const maxDelta = 1 << 51 // in microseconds
	var samples []sample
	timestamp := 0.0
	unknownID := p.addNode(newSyntheticFrame("(unknown)"))
	p.Nodes[0].Children = append(p.Nodes[0].Children, unknownID)
	for _, chunk := range chunks {
		data := chunk.Args.Data
		deltas := slices.Concat(data.TimeDeltas, data.CPUProfile.TimeDeltas)
		for i, id := range data.CPUProfile.Samples[:min(len(deltas), len(data.CPUProfile.Samples))] {
			timestamp += max(-maxDelta, min(deltas[i], maxDelta))
			samples = append(samples, sample{cmp.Or(newIDs[id], unknownID), timestamp})
		}
	}
	slices.SortStableFunc(samples, func(a, b sample) int { return cmp.Compare(a.timestamp, b.timestamp) })
	for i, currentSample := range samples {
		delta := currentSample.timestamp - samples[max(0, i-1)].timestamp
		p.appendSample(currentSample.nodeID, delta)
	}
}
