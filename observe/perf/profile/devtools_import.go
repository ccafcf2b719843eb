package profile

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// devToolsExport is the file that the Profiler tab of React DevTools saves.
type devToolsExport struct {
	Summary      *RenderSummary `json:"rnws"`
	DataForRoots []struct {
		RootID     int
		Snapshots  []mapEntry[struct{ DisplayName string }] // the tree at the start of the profile
		CommitData []struct {
			Duration           float64
			FiberSelfDurations []mapEntry[float64]
			ChangeDescriptions []mapEntry[*changeDescription] // set only with the DevTools option "Record why each component rendered"
		}
	}
}

// mapEntry is an entry of a JavaScript Map that is keyed by element ID.
type mapEntry[V any] struct {
	id    int
	value V
}

func (e *mapEntry[V]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&e.id, &e.value})
}

func indexByID[V any](entries []mapEntry[V]) map[int]V {
	values := map[int]V{}
	for _, entry := range entries {
		values[entry.id] = entry.value
	}
	return values
}

type changeDescription struct {
	IsFirstMount, DidHooksChange bool
	Props, State                 []string
	Context                      any // true, or the changed keys for a class component
}

const reasonUnnecessary = "parent, with the same props"

func (c *changeDescription) formatReason() string {
	if c.IsFirstMount {
		return "mount"
	}
	var causes []string
	if len(c.Props) > 0 {
		causes = append(causes, "props "+strings.Join(c.Props[:min(5, len(c.Props))], ", "))
	}
	if len(c.State) > 0 || c.DidHooksChange {
		causes = append(causes, "state")
	}
	if keys, _ := c.Context.([]any); len(keys) > 0 || c.Context == true {
		causes = append(causes, "context")
	}
	return cmp.Or(strings.Join(causes, " and "), reasonUnnecessary)
}

// readRenders summarizes a React DevTools export. It returns nil if data is not one.
func readRenders(data []byte) *RenderSummary {
	var file devToolsExport
	if json.Unmarshal(data, &file) != nil || file.DataForRoots == nil {
		return nil
	}
	if file.Summary != nil {
		return file.Summary
	}
	renders := &RenderSummary{Components: []Component{}}
	componentsByName := map[string]*Component{}
	for _, root := range file.DataForRoots {
		elements := indexByID(root.Snapshots)
		for _, commit := range root.CommitData {
			renders.addCommit(commit.Duration)
			changes := indexByID(commit.ChangeDescriptions)
			for _, render := range commit.FiberSelfDurations {
				element, isInSnapshot := elements[render.id]
				name := cmp.Or(element.DisplayName, "(anonymous)")
				if render.id == root.RootID {
					continue
				}
				if !isInSnapshot {
					name = "(mounted during the profile)"
				}
				if componentsByName[name] == nil {
					componentsByName[name] = &Component{Name: name, Reasons: map[string]int{}}
				}
				componentsByName[name].addRender(render.value, changes[render.id])
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(componentsByName)) {
		renders.Components = append(renders.Components, *componentsByName[name])
	}
	renders.rankComponents()
	return renders
}

func (c *Component) addRender(ms float64, change *changeDescription) {
	c.RenderCount++
	c.Ms += ms
	if change != nil {
		c.Reasons[change.formatReason()]++
		c.UnnecessaryCount = c.Reasons[reasonUnnecessary]
	}
}
