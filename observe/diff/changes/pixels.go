package changes

import (
	"math"
	"slices"

	"rnws/devices"
	"rnws/internal/textfmt"
	"rnws/observe/media"
)

// Margins in points.
const (
	glyphMargin = 4  // a glyph or a shadow can extend past the rectangle of its element
	driftMargin = 16 // a third run can vary in a slightly larger area than the two runs of the base
	// decorationMargin is how far above a displaced element its surroundings, such as a card, can start.
	decorationMargin = 48
)

// comparePixels reports the changed pixels as one change, except those that diff explains.
func (c *comparison) comparePixels(aligned alignedCheckpoint, diff elementDiff) error {
	before, after := aligned.first.Screen, aligned.current.Screen
	variableAreas := c.baseline.listVariableAreas(aligned.first)
	explainedAreas := diff.listAreas()
	c.listIgnoredPixels(aligned.first, explainedAreas)
	variableElements := elementDiff{variable: diff.variable, drifting: diff.drifting}
	c.IgnoredAreas[aligned.current.Key] = slices.Concat(variableAreas, variableElements.listAreas(), listUncomparedAreas(before, after))
	if len(before.PNG) == 0 || len(after.PNG) == 0 || after.matchesBase {
		return nil
	}
	if before.Failure != "" {
		c.addIgnored(aligned.first.Step, PixelKind, "error screen", "the pixels of the error screen", showsLocalValue)
		return nil
	}
	if len(before.AnimatedAreas)+len(aligned.second.Screen.AnimatedAreas) > 0 {
		variableAreas = append(variableAreas, after.AnimatedAreas...)
	}
	ignoredAreas := slices.Concat(explainedAreas, variableAreas, listUncomparedAreas(before, after))
	regions, err := media.FindChangedRegions(before.GetCapture(), after.GetCapture(), ignoredAreas, PixelTolerance)
	if err != nil {
		return err
	}
	reflowTop := diff.getReflowTop()
	regions = slices.DeleteFunc(regions, func(region media.ChangedRegion) bool {
		return region.Area.Y+region.Area.Height > reflowTop ||
			slices.ContainsFunc(variableAreas, func(area devices.Rect) bool { return containsRect(expandRect(area, driftMargin), region.Area) })
	})
	c.reportRegions(aligned, regions)
	return nil
}

// listIgnoredPixels lists the variable areas of checkpoint that are not already listed as elements.
func (c *comparison) listIgnoredPixels(checkpoint *Checkpoint, elementAreas []devices.Rect) {
	for _, area := range c.baseline.VariableAreas[checkpoint.Key] {
		if !slices.ContainsFunc(elementAreas, func(elementArea devices.Rect) bool { return containsRect(elementArea, area) }) {
			what := describeArea(checkpoint.Screen, area)
			c.addIgnored(checkpoint.Step, PixelKind, checkpoint.Screen.Route+what, "the pixels "+what, variesOnBase)
		}
	}
}

// reportRegions reports the regions that neither have the colors of an earlier change, nor overlap one on this route.
func (c *comparison) reportRegions(aligned alignedCheckpoint, regions []media.ChangedRegion) {
	route := aligned.first.Screen.Route
	getKey := func(region media.ChangedRegion) string { return "pixel " + region.BeforeColor + region.AfterColor }
	newRegions := slices.DeleteFunc(slices.Clone(regions), func(region media.ChangedRegion) bool {
		return c.reportedKeys[getKey(region)] || slices.ContainsFunc(c.changedAreas[route], func(area devices.Rect) bool { return rectsOverlap(area, region.Area) })
	})
	for _, region := range regions {
		c.markReported(getKey(region))
		c.changedAreas[route] = append(c.changedAreas[route], region.Area)
	}
	if len(newRegions) == 0 {
		return
	}
	largest := newRegions[0]
	if largest.BeforeColor == "" {
		c.addChange(aligned.current, PixelKind, "a screen of "+media.FormatArea(aligned.first.Screen.Metadata.Area), "a screen of "+media.FormatArea(largest.Area))
		return
	}
	location := " " + describeArea(aligned.current.Screen, largest.Area)
	suffix := ""
	if len(newRegions) > 1 {
		suffix = ", and " + textfmt.FormatCount(len(newRegions)-1, "more region")
	}
	c.addChange(aligned.current, PixelKind, largest.BeforeColor+location, largest.AfterColor+location+suffix)
}

// describeArea returns the name of the innermost visible element that contains area, or else its coordinates.
func describeArea(screen Screen, area devices.Rect) string {
	for _, element := range slices.Backward(screen.Elements) {
		if element.IsVisible && element.Role != "scroll" && containsRect(expandRect(element.Rect, glyphMargin), area) {
			return "in " + element.String()
		}
	}
	return "at " + media.FormatArea(area)
}

// listAreas returns the areas of all elements that differ.
func (d elementDiff) listAreas() (areas []devices.Rect) {
	for _, pair := range slices.Concat(d.edited, d.variable, d.moved, d.drifting, d.obscured) {
		for _, rect := range pair.listRects() {
			areas = append(areas, expandRect(rect, glyphMargin))
		}
	}
	return areas
}

// getReflowTop returns the y coordinate below which the layout differs, so that views that are not elements can have
// moved too. It is infinite if the layout is equal.
func (d elementDiff) getReflowTop() float64 {
	const maxAnimatedElements = 3 // more indicate another scroll offset
	pairs := slices.Concat(d.moved, d.obscured)
	if len(d.drifting) > maxAnimatedElements {
		pairs = append(pairs, d.drifting...)
	}
	for _, pair := range slices.Concat(d.edited, d.variable) {
		if pair.before == nil || pair.after == nil || math.Abs(pair.before.Rect.Height-pair.after.Rect.Height) >= minMoveDistance {
			pairs = append(pairs, pair)
		}
	}
	top := math.Inf(1)
	for _, pair := range pairs {
		for _, rect := range pair.listRects() {
			top = min(top, rect.Y-decorationMargin)
		}
	}
	return top
}
