package changes

import (
	"fmt"
	"math"
	"slices"

	"rnws/devices"
	"rnws/internal/textfmt"
)

// maxElementChanges limits the element changes of one step. The others are counted in one more change.
const maxElementChanges = 20

// elementVariation describes how an element differs between the two runs of the base.
type elementVariation struct {
	texts [5]variation // for the values of Element.listTexts
}

func (v elementVariation) isVariable() bool {
	return slices.ContainsFunc(v.texts[:], variation.isVariable)
}

func (c *Comparer) learnElementVariations(first, second Screen) {
	firstElements, secondElements := c.normalizer.normalizeElements(first.Elements), c.normalizer.normalizeElements(second.Elements)
	for firstIndex, secondIndex := range matchElements(firstElements, secondElements) {
		if secondIndex == noMatch {
			continue
		}
		element := firstElements[firstIndex]
		knownVariation := c.elementVariations[element.ID]
		secondTexts := secondElements[secondIndex].listTexts()
		for index, text := range element.listTexts() {
			if text != secondTexts[index] {
				knownVariation.texts[index] = knownVariation.texts[index].merge(findVariation(text, secondTexts[index]))
			}
		}
		c.elementVariations[element.ID] = knownVariation
	}
}

// elementPair is an element on the base and in the worktree. Either may be nil.
type elementPair struct{ before, after *Element }

func (p elementPair) listRects() (rects []devices.Rect) {
	for _, element := range []*Element{p.before, p.after} {
		if element != nil && element.IsVisible {
			rects = append(rects, element.Rect)
		}
	}
	return rects
}

// explainsMove reports whether the difference in p can have moved an element at rect.
func (p elementPair) explainsMove(rect devices.Rect) bool {
	if p.before == nil || p.after == nil || math.Abs(p.before.Rect.Height-p.after.Rect.Height) >= minMoveDistance {
		return true
	}
	return math.Abs(p.before.Rect.Width-p.after.Rect.Width) >= minMoveDistance && overlapsVertically(p.before.Rect, rect)
}

// canCover reports whether the difference in p can have covered an element at rect. An element that only one side has
// can come with a backdrop, which is not an element.
func (p elementPair) canCover(rect devices.Rect) bool {
	return p.before == nil || p.after == nil || rectsOverlap(p.before.Rect, rect) || rectsOverlap(p.after.Rect, rect)
}

// elementDiff classifies the elements that differ at one checkpoint.
type elementDiff struct {
	edited   []elementPair // added, removed, or with another text or state
	variable []elementPair // the same, but not a change
	moved    []elementPair
	drifting []elementPair // at different positions in the two runs of the base
	obscured []elementPair // on the screen on both sides, but covered or transparent on one
}

// listUnexplainedObscured returns the obscured elements that no variable or moved element can have covered.
func (d elementDiff) listUnexplainedObscured() []elementPair {
	causes := slices.Concat(d.variable, d.moved, d.drifting)
	return slices.DeleteFunc(slices.Clone(d.obscured), func(pair elementPair) bool {
		return slices.ContainsFunc(causes, func(cause elementPair) bool { return cause.canCover(pair.before.Rect) })
	})
}

// compareElements reports the changed elements, and returns all that differ.
func (c *comparison) compareElements(aligned alignedCheckpoint) elementDiff {
	diff := c.diffElements(aligned)
	c.reportEdits(aligned.current, diff)
	c.reportMoves(aligned.current, diff)
	return diff
}

func (c *comparison) diffElements(aligned alignedCheckpoint) (diff elementDiff) {
	first := c.normalizer.normalizeElements(aligned.first.Screen.Elements)
	second := c.normalizer.normalizeElements(aligned.second.Screen.Elements)
	current := c.normalizer.normalizeElements(aligned.current.Screen.Elements)
	secondIndexes, currentIndexes := matchElements(first, second), matchElements(first, current)
	for index := range first {
		versions := elementVersions{first: &first[index], second: getElement(second, secondIndexes[index]), current: getElement(current, currentIndexes[index])}
		if versions.current != nil {
			versions.hasEqualRawText = aligned.first.Screen.Elements[index].listTexts() == aligned.current.Screen.Elements[currentIndexes[index]].listTexts()
		}
		c.classifyElement(aligned, versions, &diff)
	}
	// An element that the first run lacks is not new if the second run has it.
	onlyInSecond, added := listUnmatched(second, secondIndexes), listUnmatched(current, currentIndexes)
	matchedIndexes := matchElements(added, onlyInSecond)
	for index := range added {
		pair := elementPair{after: &added[index]}
		switch {
		case !added[index].IsVisible:
		case matchedIndexes[index] != noMatch:
			diff.variable = append(diff.variable, pair)
			c.addIgnored(aligned.first.Step, ElementKind, added[index].String(), added[index].String(), variesOnBase)
		default:
			diff.edited = append(diff.edited, pair)
		}
	}
	return diff
}

func getElement(elements []Element, index int) *Element {
	if index == noMatch {
		return nil
	}
	return &elements[index]
}

func listUnmatched(elements []Element, matchedIndexes []int) (unmatched []Element) {
	isMatched := map[int]bool{}
	for _, index := range matchedIndexes {
		isMatched[index] = true
	}
	for index, element := range elements {
		if !isMatched[index] {
			unmatched = append(unmatched, element)
		}
	}
	return unmatched
}

// elementVersions are one element in the three runs, normalized. second and current may be nil.
type elementVersions struct {
	first, second, current *Element
	hasEqualRawText        bool // the texts of first and current were equal before the normalization
}

// hasMovedVertically reports a move that the element's variable text, which changes its width, does not explain.
func (v elementVersions) hasMovedVertically() bool {
	return math.Abs(v.first.Rect.Y-v.second.Rect.Y) < minMoveDistance && math.Abs(v.first.Rect.Y-v.current.Rect.Y) >= minMoveDistance &&
		math.Abs(v.first.Rect.Height-v.current.Rect.Height) < minMoveDistance
}

func (c *comparison) classifyElement(aligned alignedCheckpoint, versions elementVersions, diff *elementDiff) {
	first, second, current := versions.first, versions.second, versions.current
	pair := elementPair{first, current}
	ignore := func(pairs *[]elementPair, what, reason string) {
		*pairs = append(*pairs, pair)
		c.addIgnored(aligned.first.Step, ElementKind, first.ID, what, reason)
	}
	switch {
	case len(pair.listRects()) == 0:
		return
	case second == nil:
		ignore(&diff.variable, first.String(), variesOnBase)
		return
	case current == nil:
		diff.edited = append(diff.edited, pair)
		return
	}
	reason, isEqual := c.compareTexts(aligned, versions)
	switch {
	case !isEqual:
		diff.edited = append(diff.edited, pair)
	case reason != "":
		ignore(&diff.variable, first.String(), reason)
		if versions.hasMovedVertically() {
			diff.moved = append(diff.moved, pair)
		}
	case hasMoved(first.Rect, second.Rect) || first.IsVisible != second.IsVisible:
		ignore(&diff.drifting, "the position of "+first.String(), variesOnBase)
	case hasMoved(first.Rect, current.Rect):
		diff.moved = append(diff.moved, pair)
	case first.IsVisible != current.IsVisible && !first.IsOffScreen && !current.IsOffScreen:
		diff.obscured = append(diff.obscured, pair)
	}
}

// compareTexts reports whether the texts of an element are equal, apart from what is ignored for reason.
func (c *comparison) compareTexts(aligned alignedCheckpoint, versions elementVersions) (reason string, isEqual bool) {
	knownVariation := c.elementVariations[versions.first.ID]
	if knownVariation.isVariable() {
		reason = variesOnBase
	} else if !versions.hasEqualRawText {
		reason = showsLocalValue
	}
	baseRange := timeRange{c.baseline.First.Checkpoints[0].StartTime, aligned.first.EndTime}
	currentRange := timeRange{c.current.Checkpoints[0].StartTime, aligned.current.EndTime}
	currentTexts := versions.current.listTexts()
	for index, baseText := range versions.first.listTexts() {
		switch {
		case knownVariation.texts[index].allowsText(baseText, currentTexts[index]):
		case baseRange.maskTimes(baseText) == currentRange.maskTimes(currentTexts[index]):
			reason = showsTime
		default:
			return "", false
		}
	}
	return reason, versions.first.Role == versions.current.Role
}

// reportEdits reports each edited element once. The children of an added or removed element are a part of its change.
func (c *comparison) reportEdits(checkpoint *Checkpoint, diff elementDiff) {
	pairs := diff.edited
	if len(pairs) == 0 { // otherwise an edited element may cover them
		pairs = diff.listUnexplainedObscured()
	}
	addedOrRemovedIDs := map[string]bool{}
	changeCount := 0
	for _, pair := range pairs {
		before, after := describeElement(pair.before, pair.after), describeElement(pair.after, pair.before)
		side, element := "base ", pair.before
		if element == nil {
			side, element = "worktree ", pair.after
		}
		isNew := c.markReported("element "+side+element.ID, "element "+before+"\x00"+after)
		if pair.before == nil || pair.after == nil {
			addedOrRemovedIDs[side+element.ID] = true
		}
		if !isNew || addedOrRemovedIDs[side+element.ParentID] {
			continue
		}
		changeCount++
		if changeCount <= maxElementChanges {
			c.addChange(checkpoint, ElementKind, before, after)
		}
	}
	if changeCount > maxElementChanges {
		c.addChange(checkpoint, ElementKind, "", textfmt.FormatCount(changeCount-maxElementChanges, "more changed element"))
	}
}

// describeElement returns "" if element is nil.
func describeElement(element, counterpart *Element) string {
	switch {
	case element == nil:
		return ""
	case counterpart != nil && !element.IsVisible && !element.IsOffScreen:
		return element.String() + " (not visible)"
	default:
		return element.String()
	}
}

// reportMoves reports the moved elements as one change, unless another difference explains them.
func (c *comparison) reportMoves(checkpoint *Checkpoint, diff elementDiff) {
	causes := slices.Concat(diff.edited, diff.variable)
	var unexplained []elementPair
	var keys []string
	for _, pair := range diff.moved {
		if slices.ContainsFunc(causes, func(cause elementPair) bool { return cause != pair && cause.explainsMove(pair.before.Rect) }) {
			continue
		}
		unexplained = append(unexplained, pair)
		keys = append(keys, "move "+pair.before.ID)
	}
	if len(unexplained) == 0 || c.hasOffScreenCause(checkpoint) {
		return
	}
	before, after := unexplained[0].before, unexplained[0].after
	keys = append(keys, fmt.Sprintf("move by %.0f %.0f", after.Rect.X-before.Rect.X, after.Rect.Y-before.Rect.Y))
	if !c.markReported(keys...) {
		return
	}
	suffix := ""
	if len(unexplained) > 1 {
		suffix = fmt.Sprintf(", and %s moved", textfmt.FormatCount(len(unexplained)-1, "more element"))
	}
	c.addChange(checkpoint, ElementKind, before.formatWithRect(), after.formatWithRect()+suffix)
}

// hasOffScreenCause reports whether an element that was reported as edited or moved is still mounted but scrolled out
// of view, from where it can displace the visible ones.
func (c *comparison) hasOffScreenCause(checkpoint *Checkpoint) bool {
	isReported := func(prefixes ...string) func(Element) bool {
		return func(element Element) bool {
			return element.IsOffScreen && slices.ContainsFunc(prefixes, func(prefix string) bool { return c.reportedKeys[prefix+element.ID] })
		}
	}
	return slices.ContainsFunc(c.baseline.First.FindCheckpoint(checkpoint.Key).Screen.Elements, isReported("element base ", "move ")) ||
		slices.ContainsFunc(checkpoint.Screen.Elements, isReported("element worktree "))
}
