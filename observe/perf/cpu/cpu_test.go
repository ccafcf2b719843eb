package cpu

import (
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

func TestSelfAndTotalTimesMatchAnyCallTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		input := Profile{Nodes: []Node{{ID: 0, Frame: newSyntheticFrame("[root]")}}}
		stacks := []map[string]bool{{}}
		for id := 1; id <= rapid.IntRange(1, 20).Draw(t, "nodes"); id++ {
			parent := rapid.IntRange(0, id-1).Draw(t, "parent")
			name := rapid.SampledFrom([]string{"a", "b", "c"}).Draw(t, "name")
			input.Nodes[parent].Children = append(input.Nodes[parent].Children, id)
			input.Nodes = append(input.Nodes, Node{ID: id, Frame: CallFrame{Function: name, URL: "file:///app/index.js", Line: id, Column: 1}})
			stack := map[string]bool{name: true}
			for caller := range stacks[parent] {
				stack[caller] = true
			}
			stacks = append(stacks, stack)
		}
		expectedSelfMs := map[string]float64{}
		expectedTotalMs := map[string]float64{}
		input.Samples = rapid.SliceOfN(rapid.IntRange(0, len(input.Nodes)-1), 1, 50).Draw(t, "samples")
		for _, id := range input.Samples {
			input.TimeDeltas = append(input.TimeDeltas, 1000)
			input.EndTime += 1000
			expectedSelfMs[input.Nodes[id].Frame.Function]++
			for name := range stacks[id] {
				expectedTotalMs[name]++
			}
		}
		input.EndTime += 1000
		data, _ := json.Marshal(input)
		profile, err := Parse(data)
		if err != nil {
			t.Fatal(err)
		}
		summary := profile.Summarize(profile.GetFrames("/app"))
		if summary.BusyMs != summary.DurationMs-expectedSelfMs["[root]"] || len(summary.Functions) != len(expectedTotalMs) {
			t.Fatalf("Summarize() = %+v, expected the functions %v", summary, expectedTotalMs)
		}
		for _, function := range summary.Functions {
			if function.SelfMs != expectedSelfMs[function.Function] || function.TotalMs != expectedTotalMs[function.Function] {
				t.Fatalf("function = %+v, expected self times %v and total times %v", function, expectedSelfMs, expectedTotalMs)
			}
		}
	})
}
