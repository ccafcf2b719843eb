package screen

import (
	"cmp"
	"context"
	"slices"

	"rnws/devices"
)

// inlineLayout is the geometry of text that flows in a paragraph, whose bounding rectangle may contain other text.
type inlineLayout struct {
	lines []devices.Rect
	// isEstimated marks a Text nested in a native Text, which React Native does not measure.
	isEstimated bool
}

func (e Element) isNativeSpan() bool { return e.inline != nil && e.inline.isEstimated }

// getTouchAreas returns the visible rectangles of e, largest first.
func (e Element) getTouchAreas() []devices.Rect {
	if e.inline == nil {
		return []devices.Rect{e.VisibleRect}
	}
	var areas []devices.Rect
	for _, line := range e.inline.lines {
		visibleRect := intersectRects(line, e.VisibleRect)
		if getArea(visibleRect) > 0 {
			areas = append(areas, visibleRect)
		}
	}
	slices.SortStableFunc(areas, func(a, b devices.Rect) int { return cmp.Compare(getArea(b), getArea(a)) })
	return areas
}

// getAnchor returns the element whose rectangle is used to detect movement: element itself, or the paragraph of a
// native span.
func (s *Snapshot) getAnchor(element Element) Element {
	if element.isNativeSpan() {
		if paragraph, isFound := s.FindAncestor(element, func(ancestor Element) bool { return !ancestor.isNativeSpan() }); isFound {
			return paragraph
		}
	}
	return element
}

// refineSpanPoint replaces the estimated point of a native span with one from the accessibility tree, where Android
// and iOS report the first line of each link. If the tree lacks the link, the estimate is used and the touch receipt
// verifies it.
func (ts *touchSender) refineSpanPoint(ctx context.Context, target *Target) {
	if !target.Element.isNativeSpan() || target.HasCustomPoint {
		return
	}
	driver, id := ts.getDriver()
	nodes, err := driver.GetNativeTree(ctx, id)
	if err != nil {
		return
	}
	if point, isFound := target.Snapshot.findSpanPoint(*target.Element, nodes); isFound {
		target.Point = point
	}
}

func (s *Snapshot) findSpanPoint(span Element, nodes []devices.Node) (devices.Point, bool) {
	paragraph := s.getAnchor(span)
	links := slices.DeleteFunc(s.appendNativeElements(nil, nodes, -1), func(node Element) bool {
		return !node.IsControl || normalizeText(node.Name()) != normalizeText(span.Text) || !paragraph.Rect.Contains(node.Rect.Center())
	})
	// Links with the same text are matched by their order in the paragraph.
	spans := s.Filter(func(element Element) bool {
		return element.isNativeSpan() && element.Text == span.Text && s.getAnchor(element).Ref == paragraph.Ref
	})
	if len(links) != len(spans) {
		return devices.Point{}, false
	}
	rect := links[slices.IndexFunc(spans, func(element Element) bool { return element.Ref == span.Ref })].Rect
	// Android extends the first line of a wrapped link to the paragraph's edge, past the end of the text.
	point := devices.Point{X: rect.X + min(rect.Width, rect.Height)/2, Y: rect.Center().Y}
	return point, paragraph.VisibleRect.Contains(point) && !s.IsCoveredAt(paragraph, point)
}
