package locks

import (
	"maps"
	"slices"
	"testing"
)

func TestResidentSizesAreParsedFromPS(t *testing.T) {
	actual := parseResidentSizes("    1  12480\n  4711      0\nps: a warning\n99999 524288")
	expected := map[int]Memory{1: {PrivateBytes: 12480 << 10}, 4711: {}, 99999: {PrivateBytes: 512 << 20}}
	if !maps.Equal(actual, expected) {
		t.Errorf("expected %v, got %v", expected, actual)
	}
}

func TestTreePIDsIncludeTheSessionAndExcludeSharedPrograms(t *testing.T) {
	newProcess := func(pid, parentPID, sessionID int, name string) Process {
		return Process{Identity: Identity{PID: pid}, Name: name, parentPID: parentPID, sessionID: sessionID, startTicks: int64(pid)}
	}
	table := ProcessTable{
		newProcess(10, 1, 10, "npm"), newProcess(11, 10, 10, "node"), newProcess(12, 11, 12, "node"),
		newProcess(13, 11, 13, "code"), newProcess(14, 13, 13, "node"), newProcess(20, 1, 20, "node"),
	}
	treePIDs, subtreePIDs := table.ListTreePIDs(11, []string{"code"}), table.ListSubtreePIDs(11)
	if !slices.Equal(treePIDs, []int{10, 11, 12}) || !slices.Equal(subtreePIDs, []int{11, 12, 13, 14}) {
		t.Errorf("expected the tree [10 11 12] and the subtree [11 12 13 14], got %v and %v", treePIDs, subtreePIDs)
	}
}
