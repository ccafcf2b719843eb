package screen

import (
	"fmt"
	"math"
	"strings"
)

// Diff lists the changes of the visible elements. An element that scrolls out of view or becomes covered counts as
// removed.
type Diff struct {
	Added   []Element `json:"added"`
	Removed []Element `json:"removed"`
	Changed []Change  `json:"changed"`
	Moved   []Element `json:"moved"` // only the rectangle changed
}

// Change is a changed element with a description of its previous attributes.
type Change struct {
	Element
	Previous string `json:"was"`
}

// ListVisible returns the visible elements, excluding the parts of controls.
func (s *Snapshot) ListVisible() []Element {
	return s.Filter(func(element Element) bool { return element.IsVisible() && !element.IsPart })
}

// Compare matches the elements of two snapshots of one project by their refs.
func Compare(oldSnapshot, newSnapshot *Snapshot) Diff {
	const minMoveDistance = 2
	oldElements := MaskElements(oldSnapshot.ListVisible())
	newElements := MaskElements(newSnapshot.ListVisible())
	unmatchedIndexes := make(map[string]int, len(oldElements))
	for i, element := range oldElements {
		unmatchedIndexes[element.Ref] = i
	}
	diff := Diff{[]Element{}, []Element{}, []Change{}, []Element{}}
	for _, element := range newElements {
		index, isFound := unmatchedIndexes[element.Ref]
		delete(unmatchedIndexes, element.Ref)
		if !isFound {
			diff.Added = append(diff.Added, element)
			continue
		}
		oldRect := oldElements[index].Rect
		newRect := element.Rect
		distance := max(math.Abs(oldRect.X-newRect.X), math.Abs(oldRect.Y-newRect.Y), math.Abs(oldRect.Width-newRect.Width), math.Abs(oldRect.Height-newRect.Height))
		previous := describePrevious(oldElements[index], element)
		if previous != "" {
			diff.Changed = append(diff.Changed, Change{element, previous})
		} else if distance >= minMoveDistance && element.Role != "progress" {
			diff.Moved = append(diff.Moved, element)
		}
	}
	for _, element := range oldElements {
		if _, isUnmatched := unmatchedIndexes[element.Ref]; isUnmatched {
			diff.Removed = append(diff.Removed, element)
		}
	}
	return diff
}

func describePrevious(oldElement, newElement Element) string {
	var attributes []string
	if oldElement.Text != newElement.Text {
		attributes = append(attributes, quoteTruncated(oldElement.Text))
	}
	if oldElement.Label != newElement.Label && oldElement.Label != oldElement.Text {
		attributes = append(attributes, "label="+quoteTruncated(oldElement.Label))
	}
	if oldElement.Value != newElement.Value || oldElement.Length != newElement.Length {
		attributes = append(attributes, "["+FormatCharacterCount(oldElement.Length)+"]")
	}
	addFlag := func(wasSet, isSet bool, name string) {
		if wasSet && !isSet {
			attributes = append(attributes, name)
		} else if isSet && !wasSet {
			attributes = append(attributes, "not "+name)
		}
	}
	addFlag(oldElement.IsDisabled, newElement.IsDisabled, "disabled")
	addFlag(oldElement.IsChecked, newElement.IsChecked, "checked")
	addFlag(oldElement.IsSelected, newElement.IsSelected, "selected")
	addFlag(oldElement.IsFocused, newElement.IsFocused, "focused")
	return strings.Join(attributes, ", ")
}

// IsEmpty reports whether nothing has changed.
func (d Diff) IsEmpty() bool { return len(d.Added)+len(d.Removed)+len(d.Changed)+len(d.Moved) == 0 }

// FormatLines returns one line per added or changed element. Removed and moved elements are summarized if there are
// more than 5.
func (d Diff) FormatLines() []string {
	const maxListedCount = 5
	var lines []string
	for _, change := range d.Changed {
		lines = append(lines, "~ "+change.String()+" was "+change.Previous)
	}
	for _, element := range d.Added {
		lines = append(lines, "+ "+element.String())
	}
	addLines := func(elements []Element, summaryFormat string, formatLine func(Element) string) {
		if len(elements) > maxListedCount {
			lines = append(lines, fmt.Sprintf(summaryFormat, len(elements)))
			return
		}
		for _, element := range elements {
			lines = append(lines, formatLine(element))
		}
	}
	addLines(d.Removed, "- %d elements no longer show", func(element Element) string { return "- " + element.FormatBrief() })
	addLines(d.Moved, "> %d elements moved", func(element Element) string { return "> " + element.String() })
	return lines
}
