package devices

import "math"

// Point is a screen position, relative to the top left corner in the current orientation. Its units are those of an
// app's styles: dp, iOS points or CSS pixels.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// Rect is a rectangle, in the units of Point.
type Rect struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// Insets are distances from a screen's edges.
type Insets struct {
	Top    float64 `json:"top"`
	Right  float64 `json:"right"`
	Bottom float64 `json:"bottom"`
	Left   float64 `json:"left"`
}

// Contains reports whether p is inside r, excluding the right and bottom edges.
func (r Rect) Contains(p Point) bool {
	return p.X >= r.X && p.X < r.X+r.Width && p.Y >= r.Y && p.Y < r.Y+r.Height
}

// Center returns the midpoint of r.
func (r Rect) Center() Point { return Point{r.X + r.Width/2, r.Y + r.Height/2} }

// Scale returns r with its position and size multiplied by factor.
func (r Rect) Scale(factor float64) Rect {
	return Rect{r.X * factor, r.Y * factor, r.Width * factor, r.Height * factor}
}

// Bounds returns the rectangle of the entire screen.
func (s Screen) Bounds() Rect { return Rect{Width: s.Width, Height: s.Height} }

// GetWindowOrigin returns the offset that converts a rectangle from React Native's measureInWindow to screen
// coordinates on Android. root is the rectangle of the root view, or of the Modal that contains the element.
//
// React Native's origin excludes the status bar and any cutout unless the app is edge to edge, and in older releases
// even then. A Modal's content is measured relative to the Modal.
func (s Screen) GetWindowOrigin(root Rect) Point {
	getAxisOffset := func(start, size, screenSize, leadingInset, trailingInset float64) float64 {
		switch {
		case start < 0:
			return -start
		case start+size >= screenSize-1, math.Abs(screenSize-trailingInset-size) <= 1: // in the second case, the root extends under the leading bar only
			return 0
		default:
			return leadingInset
		}
	}
	return Point{
		getAxisOffset(root.X, root.Width, s.Width, s.Insets.Left, s.Insets.Right),
		getAxisOffset(root.Y, root.Height, s.Height, s.Insets.Top, s.Insets.Bottom),
	}
}

// GetSheetOrigin is GetWindowOrigin for an iOS sheet, whose content is measured relative to the sheet. A sheet is
// aligned with the bottom edge on a phone, and centered on a tablet.
func (s Screen) GetSheetOrigin(root Rect) Point {
	const maxPhoneWidth = 500
	origin := Point{(s.Width - root.Width) / 2, s.Height - root.Height}
	if s.Width > maxPhoneWidth && origin.X > 1 {
		origin.Y /= 2
	}
	return origin
}
