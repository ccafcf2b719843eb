package screen

import (
	"cmp"
	"iter"
	"slices"

	"rnws/devices"
)

// occluder is a view that intercepts the touches in its rectangle.
type occluder struct {
	rect          devices.Rect
	z             int
	name          string
	isControl     bool
	isTransparent bool // the view intercepts touches but is transparent
}

// occluderGrid is a spatial index of occluders. Each cell is sorted front to back.
type occluderGrid map[[2]int][]occluder

const cellSize = 32

func getCell(x, y float64) [2]int { return [2]int{int(x) / cellSize, int(y) / cellSize} }

func newOccluderGrid(occluders []occluder, screenRect devices.Rect) occluderGrid {
	slices.SortFunc(occluders, func(a, b occluder) int { return cmp.Compare(b.z, a.z) })
	grid := occluderGrid{}
	for _, candidate := range occluders {
		rect := intersectRects(candidate.rect, screenRect)
		firstCell := getCell(rect.X, rect.Y)
		lastCell := getCell(rect.X+rect.Width, rect.Y+rect.Height)
		for x := firstCell[0]; x <= lastCell[0] && getArea(rect) > 0; x++ {
			for y := firstCell[1]; y <= lastCell[1]; y++ {
				grid[[2]int{x, y}] = append(grid[[2]int{x, y}], candidate)
			}
		}
	}
	return grid
}

// findOccluder returns the frontmost occluder at point that is painted after z. Occluders up to zEnd are descendants,
// and count only if they are controls.
func (g occluderGrid) findOccluder(point devices.Point, z, zEnd int) (occluder, bool) {
	for _, candidate := range g[getCell(point.X, point.Y)] {
		if candidate.z <= z {
			break
		}
		if (candidate.z > zEnd || candidate.isControl) && candidate.rect.Contains(point) {
			return candidate, true
		}
	}
	return occluder{}, false
}

// hitTest sets element's TouchPoint, CoveredBy and touchTargetRef. It prefers the center, unless an occluder or an
// inner control would receive the touch there.
func (g occluderGrid) hitTest(element *Element) {
	hasTouchPoint := false
	for point := range iterateTouchPoints(element.getTouchAreas()) {
		candidate, isIntercepted := g.findOccluder(point, element.z, element.zEnd)
		isInside := isIntercepted && candidate.z <= element.zEnd
		switch {
		case !isIntercepted, isInside && !element.IsControl:
			element.TouchPoint = point
			element.CoveredBy = ""
			element.touchTargetRef = ""
			element.hasMultipleTouchTargets = false
			return
		case isInside && !hasTouchPoint:
			element.TouchPoint = point
			element.CoveredBy = ""
			element.touchTargetRef = candidate.name
			hasTouchPoint = true
		case isInside:
			element.hasMultipleTouchTargets = element.hasMultipleTouchTargets || candidate.name != element.touchTargetRef
		case !hasTouchPoint:
			element.CoveredBy = cmp.Or(element.CoveredBy, candidate.name)
		}
	}
}

// iterateTouchPoints yields a grid of points in each area, the center first.
func iterateTouchPoints(areas []devices.Rect) iter.Seq[devices.Point] {
	fractions := [...]float64{0.5, 0.15, 0.85}
	return func(yield func(devices.Point) bool) {
		for _, rect := range areas {
			for _, yFraction := range fractions {
				for _, xFraction := range fractions {
					if !yield(devices.Point{X: rect.X + xFraction*rect.Width, Y: rect.Y + yFraction*rect.Height}) {
						return
					}
				}
			}
		}
	}
}

// revealBehindTransparent marks a covered element as visible if only transparent views cover it. A touch still goes to
// such a view, which is intended only for a text field over its code boxes.
func (s *Snapshot) revealBehindTransparent(element *Element, opaqueGrid occluderGrid) {
	uncoveredElement := *element
	uncoveredElement.CoveredBy = ""
	opaqueGrid.hitTest(&uncoveredElement)
	if uncoveredElement.CoveredBy == "" {
		frontOccluder, _ := s.occluders.findOccluder(uncoveredElement.TouchPoint, element.z, element.zEnd)
		blocker, _ := s.FindByRef(frontOccluder.name)
		if blocker.isOverlayField {
			uncoveredElement.touchTargetRef = blocker.Ref
			uncoveredElement.hasMultipleTouchTargets = false
		} else {
			uncoveredElement.touchBlocker = frontOccluder.name
		}
	}
	*element = uncoveredElement
}

// IsCoveredAt reports whether a view outside element would receive a touch at point.
func (s *Snapshot) IsCoveredAt(element Element, point devices.Point) bool {
	_, isCovered := s.occluders.findOccluder(point, element.zEnd, element.zEnd)
	return isCovered
}

// evaluateTouchability sets the VisibleRect, TouchPoint, BlockReason and IsPressable fields of every element.
func (s *Snapshot) evaluateTouchability(occluders []occluder) {
	const frontZ = 1 << 40
	screenRect := s.Screen.Bounds()
	s.maskSecureText()
	if s.HasKeyboard() {
		occluders = append(occluders, occluder{rect: s.Screen.Keyboard.Rect, z: frontZ, name: "keyboard"})
	}
	s.occluders = newOccluderGrid(occluders, screenRect)
	var opaqueGrid occluderGrid
	isTransparent := func(candidate occluder) bool { return candidate.isTransparent }
	if slices.ContainsFunc(occluders, isTransparent) {
		opaqueGrid = newOccluderGrid(slices.DeleteFunc(occluders, isTransparent), screenRect)
	}
	for i := range s.Elements {
		element := &s.Elements[i]
		element.VisibleRect = intersectRects(element.VisibleRect, screenRect)
		if getArea(element.VisibleRect) > 0 {
			s.occluders.hitTest(element)
		}
		if element.CoveredBy != "" && opaqueGrid != nil {
			s.revealBehindTransparent(element, opaqueGrid)
		}
		switch {
		case getArea(element.Rect) == 0 && element.Origin == "":
			element.BlockReason = ZeroSize
		case getArea(element.VisibleRect) == 0, len(element.getTouchAreas()) == 0: // a native tree reports an off-screen view with zero size
			element.BlockReason = OffScreen
		case element.isTransparent && (element.CoveredBy == "" || !element.isOverlayField):
			element.BlockReason = Transparent
			element.CoveredBy = ""
		case element.CoveredBy != "":
			element.BlockReason = Covered
		case element.IsDisabled:
			element.BlockReason = Disabled
		}
		element.IsPressable = element.IsControl && element.BlockReason == "" && element.touchBlocker == ""
	}
}
