package heap

import (
	"bytes"
	"encoding/json"
	"maps"
	"testing"

	"pgregory.net/rapid"
)

const snapshotHeader = `{"meta":{"node_fields":["type","name","id","self_size"],"node_types":[["string","object"],"string"]}}`

func TestReadSnapshotCountsClassesAndRejectsTruncation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfN(rapid.StringMatching(`[a-c"\\\]{,é]{0,6}`), 1, 8).Draw(t, "names")
		nodes := []int64{}
		expected := ClassStats{}
		for id := range rapid.Int64Range(1, 30).Draw(t, "count") {
			nodeType := rapid.Int64Range(0, 1).Draw(t, "type")
			nameIndex := rapid.IntRange(0, len(names)-1).Draw(t, "name")
			size := rapid.Int64Range(0, 1<<40).Draw(t, "size")
			nodes = append(nodes, nodeType, int64(nameIndex), id, size)
			expected.addToClass([]string{"(string)", names[nameIndex]}[nodeType], 1, size)
		}
		snapshot, _ := json.MarshalIndent(struct {
			Snapshot json.RawMessage `json:"snapshot"`
			Nodes    []int64         `json:"nodes"`
			Edges    [][]string      `json:"edges"`
			Strings  []string        `json:"strings"`
		}{json.RawMessage(snapshotHeader), nodes, [][]string{names}, names}, "", rapid.SampledFrom([]string{"", "\r\t"}).Draw(t, "indent"))
		if got, err := ReadSnapshot(bytes.NewReader(snapshot)); err != nil || !maps.Equal(got, expected) {
			t.Fatalf("ReadSnapshot() = %v, %v, expected %v", got, err, expected)
		}
		if _, err := ReadSnapshot(bytes.NewReader(snapshot[:rapid.IntRange(0, len(snapshot)-1).Draw(t, "truncatedLength")])); err == nil {
			t.Fatal("ReadSnapshot() of a truncated snapshot: error = nil, expected an error")
		}
	})
}

func TestGrowthIncludesAddedAndRemovedClasses(t *testing.T) {
	summary := ClassStats{"A": {"A", 3, 300}, "New": {"New", 1, 50}}.Summarize(ClassStats{"A": {"A", 1, 100}, "Removed": {"Removed", 5, 20}})
	if *summary.Change != (Class{"", -2, 230}) || len(summary.Growth) != 2 || summary.Growth[0] != (Class{"A", 2, 200}) {
		t.Errorf("Change = %+v, Growth = %+v, expected -2 objects, +230 bytes, and class A first of 2", summary.Change, summary.Growth)
	}
}
