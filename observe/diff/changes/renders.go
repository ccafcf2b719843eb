package changes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"rnws/internal/textfmt"
)

// A render count has changed if it exceeds renderFactor times the other side's count plus renderMargin. React batches
// updates by their timing, so smaller differences occur without a change.
const (
	renderFactor = 2
	renderMargin = 5
)

// compareRenders reports the components whose render counts have changed as one change, since a component that renders
// also renders its children.
func (c *comparison) compareRenders(aligned alignedCheckpoint) {
	const maxListedComponents = 3
	if !c.showsSameRoute(aligned) {
		return
	}
	first, second, current := aligned.first, aligned.second, aligned.current
	var names []string
	for _, name := range slices.Concat(slices.Collect(maps.Keys(first.Renders)), slices.Collect(maps.Keys(current.Renders))) {
		hasIncreased := current.exceedsRenders(first, name) && current.exceedsRenders(second, name)
		hasDecreased := first.exceedsRenders(current, name) && second.exceedsRenders(current, name)
		if (hasIncreased || hasDecreased) && c.markReported("render "+name) {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return
	}
	getDifference := func(name string) int {
		return max(current.Renders[name], first.Renders[name]) - min(current.Renders[name], first.Renders[name])
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(getDifference(b)-getDifference(a), strings.Compare(a, b)) })
	describeCounts := func(checkpoint *Checkpoint) string {
		var parts []string
		for _, name := range names[:min(len(names), maxListedComponents)] {
			parts = append(parts, fmt.Sprintf("%s: %s", name, textfmt.FormatCount(checkpoint.Renders[name], "render")))
		}
		if len(names) > maxListedComponents {
			parts = append(parts, "and "+textfmt.FormatCount(len(names)-maxListedComponents, "more component"))
		}
		return strings.Join(parts, ", ")
	}
	c.addChange(current, RenderKind, describeCounts(first), describeCounts(current))
}

// exceedsRenders reports whether the component rendered far more often in c than in other. A component that rendered
// repeatedly in other may be driven by a timer, so its count is scaled if c took longer.
func (c *Checkpoint) exceedsRenders(other *Checkpoint, name string) bool {
	otherCount := float64(other.Renders[name])
	otherDuration := other.EndTime.Sub(other.StartTime)
	if otherCount > 1 && otherDuration > 0 {
		otherCount *= max(1, float64(c.EndTime.Sub(c.StartTime))/float64(otherDuration))
	}
	return float64(c.Renders[name]) > renderFactor*otherCount+renderMargin
}
