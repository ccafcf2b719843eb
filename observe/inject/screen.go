package inject

import (
	"context"

	"rnws/devices"
)

// Screen is the content that React renders. Rectangles are in the coordinates of their window.
type Screen struct {
	RunID            string
	AgeMs            float64 // since the full bundle was first installed in this run
	Title            string  // of the native header
	Route            string
	AppState         string // React Native's AppState.currentState
	Failure          string // describes the error screen, if one is displayed
	HasUncaughtError bool   // set only in a browser
	IsRendering      bool   // React has an update pending
	IsPartial        bool   // a size limit was reached

	Windows      []devices.Rect // the root view of each window, back to front
	SheetWindows []int          // indexes of the windows that iOS can display smaller than the screen
	Elements     []Element
	Occluders    []Occluder
	Bars         []NativeBar
}

// Element is a view with a role, text, label or testID.
type Element struct {
	ID, ParentID int // host IDs; ParentID is 0 for a top-level element
	Window       int // index into Screen.Windows
	Z, LastZ     int // the paint order of the view and of its last descendant

	Rect        devices.Rect
	ClippedRect *devices.Rect  // the part of Rect that ancestors do not clip; nil if they clip nothing
	Lines       []devices.Rect // of inline text that occupies several lines
	IsEstimated bool           // Lines are computed from an average character width

	Role, Text, Label, Hint, TestID, Value string
	Component                              string // the nearest app component that renders it
	Tag                                    string // a control's element name in the app's source
	ItemPath                               string // identifies the enclosing list items
	Axis                                   string // x or y, if it scrolls
	MaxLength                              int

	Opacity        string // zero or unknown, own or inherited; empty if visible
	IsAloneInGroup bool   // it is the only element in the subtree that has this Opacity

	IsControl, IsDisabled, IsFocused, IsChecked, IsSelected, IsSecure, IsMultiline bool
	IsModal, IsBusy, IsEmptyList, IsLogBox, IsInert, HasHitSlop                    bool
}

// VisibleRect returns the part of Rect that no ancestor clips.
func (e Element) VisibleRect() devices.Rect {
	if e.ClippedRect != nil {
		return *e.ClippedRect
	}
	return e.Rect
}

// Occluder is an area in which a view blocks touches to the views behind it.
type Occluder struct {
	Rect          devices.Rect
	Window, Z     int
	ElementID     int // the element that is or contains the view, or 0
	IsTransparent bool
}

// NativeBar is a tab bar or a header that react-native-screens draws natively. React has its items, but not their rectangles.
type NativeBar struct {
	Kind          string // tabs or header
	Component     string
	IsTranslucent bool
	Rect          devices.Rect // of the tab host including its screens, or of the header's config view
	Window, Z     int
	Items         []BarItem
}

// BarItem is a tab or a header button.
type BarItem struct {
	Kind                   string // tab, back, left or right
	HostID                 int    // of the tab's screen, or of the header's config view
	Text, Label, TestID    string
	IsSelected, IsDisabled bool
}

// ReadScreen returns the elements that React renders, and the views that can occlude them.
func ReadScreen(ctx context.Context, app Evaluator) (Screen, error) {
	return callMethod[Screen](ctx, app, "readScreen", nil)
}

// ScreenOrigins locates elements in the app's source.
type ScreenOrigins struct {
	Origins        []Origin
	HostComponents map[int][]ComponentOrigin // by host ID: the components that render only that host, outermost first
	MountedIndexes []int                     // indexes into Origins of the mounted elements that have an input prop
	Files          []string                  // the app's own modules
	IsPartial      bool
}

// ComponentOrigin is a component, and the index of its location in ScreenOrigins.Origins.
type ComponentOrigin struct {
	Name        string
	OriginIndex int
}

// GetScreenOrigins locates the hosts in hostIDs, and every mounted element that has one of inputProps.
func GetScreenOrigins(ctx context.Context, app Evaluator, hostIDs []int, inputProps []string) (ScreenOrigins, error) {
	return callMethod[ScreenOrigins](ctx, app, "getScreenOrigins", map[string]any{"hostIds": hostIDs, "inputProps": inputProps})
}

// RenderState is the app's rendering progress.
type RenderState struct {
	HasViews, HasContent bool
	Failure              string // describes the error screen, if one is displayed
	AgeMs                int64  // of the bundle run
}

// GetRenderState returns the rendering progress without measuring any view.
func GetRenderState(ctx context.Context, app Evaluator) (RenderState, error) {
	return callMethod[RenderState](ctx, app, "getRenderState", nil)
}

// FallbackState describes the error boundaries that display a fallback.
type FallbackState struct {
	Failure          string // the error that the first boundary caught; empty if no fallback is displayed
	IsScreenReplaced bool
}

// GetFallbackState returns the state of the app's error boundaries.
func GetFallbackState(ctx context.Context, app Evaluator) (FallbackState, error) {
	return callMethod[FallbackState](ctx, app, "getFallbackState", nil)
}

// CSSResult is the result of QueryCSS.
type CSSResult struct {
	IsInvalid bool // the selector has a syntax error
	Matches   []CSSMatch
}

// CSSMatch is a DOM node inside the viewport.
type CSSMatch struct {
	Rect, VisibleRect devices.Rect
	Text              string
	IsCovered         bool
}

// QueryCSS returns the visible DOM nodes of a page that match selector.
func QueryCSS(ctx context.Context, page Evaluator, selector string) (CSSResult, error) {
	return callMethod[CSSResult](ctx, page, "queryCSS", selector)
}
