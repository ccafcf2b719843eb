package profile

import (
	"cmp"
	"maps"
	"slices"
)

type jsonObject = map[string]any

// Constants of React DevTools' export format.
const (
	exportVersion = 5
	rendererID    = 1
	rootID        = 1 << 20 // higher than any component's ID; 0 means no element
	functionType  = 5
	rootType      = 11
)

// renderTree maps each component's ID to its parent's. It is the same for every commit.
type renderTree map[int]int

// addToAncestors adds ms to the totals of id and all its ancestors.
func (t renderTree) addToAncestors(totals map[int]float64, id int, ms float64) {
	for ; id != 0; id = t[id] {
		totals[id] += ms
	}
}

// buildDevToolsExport returns a profile in the format that the Profiler tab of React DevTools imports.
func buildDevToolsExport(commits []commit, components []componentStats) jsonObject {
	tree := renderTree{}
	children := map[int][]int{}
	components = slices.SortedFunc(slices.Values(components), func(a, b componentStats) int { return cmp.Compare(a.ID, b.ID) })
	for _, component := range components {
		parent := rootID
		if tree[component.ParentID] != 0 {
			parent = component.ParentID
		}
		tree[component.ID] = parent
		children[parent] = append(children[parent], component.ID)
	}
	snapshots := map[int]jsonObject{}
	addSnapshot := func(id, elementType int, name any) {
		snapshots[id] = jsonObject{
			"id": id, "type": elementType, "displayName": name, "children": append([]int{}, children[id]...),
			"key": nil, "hocDisplayNames": nil, "compiledWithForget": false,
		}
	}
	addSnapshot(rootID, rootType, nil)

	commitData := []jsonObject{}
	operations := [][]int{}
	maxMsByID := map[int]float64{}
	for _, currentCommit := range commits {
		commitData = append(commitData, tree.describeCommit(currentCommit))
		operations = append(operations, []int{rendererID, rootID, 0})
		for _, render := range currentCommit.Renders {
			maxMsByID[render.ID] = max(maxMsByID[render.ID], render.Ms)
		}
	}
	const minBarMs = 0.1 // DevTools does not draw a bar of zero width
	baseDurations := map[int]float64{}
	for _, component := range components {
		addSnapshot(component.ID, functionType, component.Name)
		tree.addToAncestors(baseDurations, component.ID, max(maxMsByID[component.ID], minBarMs))
	}
	return jsonObject{"version": exportVersion, "dataForRoots": []jsonObject{{
		"rootID": rootID, "displayName": "App", "snapshots": toMapEntries(snapshots), "initialTreeBaseDurations": toMapEntries(baseDurations),
		"commitData": commitData, "operations": operations,
	}}}
}

func (t renderTree) describeCommit(currentCommit commit) jsonObject {
	selfDurations := map[int]float64{}
	totals := map[int]float64{}
	changes := map[int]jsonObject{}
	for _, render := range currentCommit.Renders {
		if t[render.ID] == 0 {
			continue
		}
		selfDurations[render.ID] = render.Ms
		changes[render.ID] = jsonObject{"isFirstMount": true}
		t.addToAncestors(totals, render.ID, render.Ms)
		if renderChanges := render.Changes; renderChanges != nil {
			changes[render.ID] = jsonObject{"isFirstMount": false, "didHooksChange": false, "props": renderChanges.Props, "state": renderChanges.State, "context": renderChanges.Context}
		}
	}
	actualDurations := map[int]float64{} // the format allows an actual duration only for components that rendered
	for id := range selfDurations {
		actualDurations[id] = totals[id]
	}
	return jsonObject{
		"timestamp": currentCommit.OffsetMs, "duration": currentCommit.Ms, "fiberSelfDurations": toMapEntries(selfDurations), "fiberActualDurations": toMapEntries(actualDurations),
		"changeDescriptions": toMapEntries(changes), "effectDuration": nil, "passiveEffectDuration": nil, "priorityLevel": nil, "updaters": nil,
	}
}

// toMapEntries converts a map to the entry list that JavaScript's Map constructor accepts.
func toMapEntries[V any](valuesByID map[int]V) [][2]any {
	entries := [][2]any{}
	for _, id := range slices.Sorted(maps.Keys(valuesByID)) {
		entries = append(entries, [2]any{id, valuesByID[id]})
	}
	return entries
}
