package changes

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/textfmt"
)

// Element is an element of a screen, with the attributes that are compared.
type Element struct {
	ID, ParentID string // stable within one recording
	Role, TestID string
	Text, Label  string
	Hint         string
	State        string // flags such as "disabled checked", and the length of a field's content
	Rect         devices.Rect
	IsVisible    bool
	IsOffScreen  bool
	Value        string `json:"-" redact:"-"` // a field's content, which is never stored or compared
}

// String returns the element without its position.
func (e Element) String() string {
	parts := []string{e.Role}
	if e.Text != "" {
		parts = append(parts, quoteText(e.Text))
	}
	if e.Label != "" && e.Label != e.Text {
		parts = append(parts, "label="+quoteText(e.Label))
	}
	if e.Hint != "" {
		parts = append(parts, "hint="+quoteText(e.Hint))
	}
	if e.TestID != "" {
		parts = append(parts, "#"+textfmt.QuoteIfNeeded(e.TestID))
	}
	if e.State != "" {
		parts = append(parts, "("+e.State+")")
	}
	return strings.Join(parts, " ")
}

func quoteText(text string) string { return strconv.Quote(text) }

func (e Element) formatWithRect() string {
	return fmt.Sprintf("%s at %.0f,%.0f %.0fx%.0f", e, e.Rect.X, e.Rect.Y, e.Rect.Width, e.Rect.Height)
}

func (e Element) listTexts() [5]string { return [5]string{e.Text, e.Label, e.Hint, e.TestID, e.State} }

// minMoveDistance is the distance in points below which a difference is a rounding error.
const minMoveDistance = 1

func hasMoved(before, after devices.Rect) bool {
	return max(math.Abs(before.X-after.X), math.Abs(before.Y-after.Y), math.Abs(before.Width-after.Width), math.Abs(before.Height-after.Height)) >= minMoveDistance
}

func expandRect(rect devices.Rect, margin float64) devices.Rect {
	return devices.Rect{X: rect.X - margin, Y: rect.Y - margin, Width: rect.Width + 2*margin, Height: rect.Height + 2*margin}
}

func overlapsVertically(a, b devices.Rect) bool { return a.Y < b.Y+b.Height && b.Y < a.Y+a.Height }

func rectsOverlap(a, b devices.Rect) bool {
	return overlapsVertically(a, b) && a.X < b.X+b.Width && b.X < a.X+a.Width
}

func containsRect(outer, inner devices.Rect) bool {
	return outer.X <= inner.X && outer.Y <= inner.Y && outer.X+outer.Width >= inner.X+inner.Width && outer.Y+outer.Height >= inner.Y+inner.Height
}

// noMatch is the index of an element that the other screen lacks.
const noMatch = -1

// matchElements returns, for each element of before, the index of the same element in after, or noMatch. It applies
// ever weaker criteria to the elements that are still unmatched. The texts must be normalized.
func matchElements(before, after []Element) []int {
	matcher := elementMatcher{before: before, after: after, afterIndexes: newIndexes(len(before)), beforeIndexes: newIndexes(len(after))}
	for _, getKey := range []func(Element) any{
		func(e Element) any { return [...]any{e.Role, e.TestID, e.Text, e.Label, e.Rect, e.IsVisible} },
		func(e Element) any { return omitIfEmpty(e.TestID, e.Role, e.Text, e.IsVisible) },
		func(e Element) any { return omitIfEmpty(e.TestID, e.Role, e.IsVisible) },
		func(e Element) any { return [...]any{e.Role, e.TestID, e.Text, e.Label, e.IsVisible} },
		func(e Element) any { return [...]any{e.Role, e.TestID, e.Text, e.Label} },
		func(e Element) any { return omitIfEmpty(e.TestID) },
		func(e Element) any { return omitIfEmpty(e.Text+e.Label, e.Role) },
	} {
		matcher.matchByKey(func(index int) any { return getKey(before[index]) }, func(index int) any { return getKey(after[index]) })
	}
	matcher.matchByPredecessor()
	return matcher.afterIndexes
}

// omitIfEmpty returns a key of text and otherValues, or nil if text is empty.
func omitIfEmpty(text string, otherValues ...any) any {
	if text == "" {
		return nil
	}
	return fmt.Sprintf("%q %#v", text, otherValues)
}

func newIndexes(count int) []int {
	indexes := make([]int, count)
	for index := range indexes {
		indexes[index] = noMatch
	}
	return indexes
}

type elementMatcher struct {
	before, after []Element
	afterIndexes  []int // by index in before
	beforeIndexes []int // by index in after
}

// matchByKey pairs the unmatched elements that have equal keys, in their order. A nil key matches nothing.
func (m *elementMatcher) matchByKey(getBeforeKey, getAfterKey func(index int) any) {
	candidates := map[any][]int{}
	for afterIndex, beforeIndex := range m.beforeIndexes {
		if beforeIndex == noMatch {
			key := getAfterKey(afterIndex)
			candidates[key] = append(candidates[key], afterIndex)
		}
	}
	delete(candidates, nil)
	for beforeIndex, afterIndex := range m.afterIndexes {
		if afterIndex != noMatch {
			continue
		}
		key := getBeforeKey(beforeIndex)
		if len(candidates[key]) > 0 {
			m.afterIndexes[beforeIndex] = candidates[key][0]
			m.beforeIndexes[candidates[key][0]] = beforeIndex
			candidates[key] = candidates[key][1:]
		}
	}
}

// matchByPredecessor pairs the unmatched elements that have the same role and follow the same matched element.
func (m *elementMatcher) matchByPredecessor() {
	beforeKeys := make([]any, len(m.before))
	predecessor := noMatch
	for index, element := range m.before {
		if m.afterIndexes[index] != noMatch {
			predecessor = index
		}
		beforeKeys[index] = [...]any{element.Role, predecessor}
	}
	afterKeys := make([]any, len(m.after))
	predecessor = noMatch
	for index, element := range m.after {
		if m.beforeIndexes[index] != noMatch {
			predecessor = m.beforeIndexes[index]
		}
		afterKeys[index] = [...]any{element.Role, predecessor}
	}
	m.matchByKey(func(index int) any { return beforeKeys[index] }, func(index int) any { return afterKeys[index] })
}
