// Package screen reads an app's screen and sends input to it. A Controller reads a Snapshot, touches or types, and
// waits until the screen is stable. The operations are in package screencmd.
package screen

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/redact"
	"rnws/internal/textfmt"
)

// BlockReason is the reason why a touch on an element would not be received or would have no effect.
type BlockReason string

// The values of BlockReason.
const (
	Disabled    BlockReason = "disabled"
	Covered     BlockReason = "covered"
	OffScreen   BlockReason = "off screen"
	ZeroSize    BlockReason = "zero size"
	Transparent BlockReason = "transparent" // the opacity of the element or an ancestor is 0
	Moving      BlockReason = "moving"      // used only in errors, since a single snapshot cannot show movement
)

// The values of Element.Origin, which is empty for an element of React's tree.
const (
	FromNative = "native"
	FromOCR    = "ocr"
)

// Element is a control, a text, or a view that has a role, a label or a testID.
type Element struct {
	Ref    string `json:"ref"`
	Parent string `json:"parent,omitempty"` // the parent's Ref
	// Role is a devices.Node role, "dialog", "alert", "menuitem" or "view".
	Role   string       `json:"role"`
	Text   string       `json:"text"` // for a control, the joined texts inside it; never a field's content
	Label  string       `json:"label,omitempty"`
	Hint   string       `json:"hint,omitempty"`
	TestID string       `json:"testID"`
	Rect   devices.Rect `json:"rect"`

	IsPressable bool        `json:"pressable"` // set for a control that is not blocked
	BlockReason BlockReason `json:"blocked,omitempty"`
	CoveredBy   string      `json:"coveredBy,omitempty"` // a Ref, "keyboard" or "a view"

	IsControl  bool `json:"control,omitempty"`
	IsDisabled bool `json:"disabled,omitempty"`
	IsFocused  bool `json:"focused,omitempty"`
	IsChecked  bool `json:"checked,omitempty"`
	IsSelected bool `json:"selected,omitempty"`
	IsSecure   bool `json:"secure,omitempty"`
	Length     int  `json:"length,omitempty"` // the length of a field's content, in characters

	// IsOpacityUnknown is set if a native animation drives the opacity of the element or an ancestor, so it may be
	// transparent.
	IsOpacityUnknown bool `json:"opacityUnknown,omitempty"`

	Component string `json:"component,omitempty"` // the app's component that rendered the element
	Source    string `json:"source,omitempty"`    // file:line; set by Controller.LocateSources
	Origin    string `json:"from,omitempty"`

	Value       string        `json:"-" redact:"-"` // a field's content, which must never be stored or shown
	VisibleRect devices.Rect  `json:"-"`            // the unclipped part of Rect
	TouchPoint  devices.Point `json:"-"`            // an unobstructed point; valid if IsVisible
	IsPart      bool          `json:"-"`            // a child of a control whose text is merged into the control's

	attributes
}

// attributes are the internal properties of an element. They never appear in output.
type attributes struct {
	identity    string // stable across snapshots; Tracker maps it to a ref
	hostID      int    // the injected script's ID of the host view
	parentIndex int    // the parent's index, or -1
	tag         string // the JSX tag in the app's source
	axis        string // the scroll axis: "x", "y", or "" for both

	hostIDScope string       // the bundle run and list item within which hostID is unique
	windowRect  devices.Rect // relative to the element's window

	inline *inlineLayout // nil unless the element is inline text

	isTransparent bool
	// isOverlayField marks a text field whose own opacity is 0, such as one over the boxes of a one-time code. It is
	// invisible but accepts input.
	isOverlayField bool
	// touchBlocker names the transparent view that would receive a touch on this visible element.
	touchBlocker string

	// touchTargetRef is the ref of the inner control that would receive a touch, if inner controls cover the whole
	// element. hasMultipleTouchTargets is set if several do.
	touchTargetRef          string
	hasMultipleTouchTargets bool

	barHostID int // for an item of a native bar, the host whose props define it

	maxLength int // a field's maxLength prop in UTF-16 units, or 0

	maskedText, maskedLabel string // set if repeatsSecureText

	z, zEnd int // the paint order index of the element and of its last descendant

	isModal, isBusy, isEmptyList, isMultiline, isLogBox, isInert, repeatsSecureText, hasHitSlop bool
}

// IsVisible reports whether any part of the element is on screen, uncovered and not transparent.
func (e Element) IsVisible() bool { return e.BlockReason == "" || e.BlockReason == Disabled }

// IsInvisibleField reports whether the element is a transparent text field that still accepts taps and text.
func (e Element) IsInvisibleField() bool {
	return e.isOverlayField && e.BlockReason == Transparent && !e.IsDisabled
}

// IsMultiline reports whether the element is a text field that accepts line breaks.
func (e Element) IsMultiline() bool { return e.isMultiline }

// Name returns the first non-empty value of Text, Label and Hint.
func (e Element) Name() string { return cmp.Or(e.Text, e.Label, e.Hint) }

// String returns the element's line in a listing.
func (e Element) String() string {
	e = e.Mask()
	line := e.FormatBrief()
	if e.Text != "" && e.Label != "" && !strings.EqualFold(e.Text, e.Label) {
		line += " label=" + quoteTruncated(e.Label)
	}
	line += fmt.Sprintf(" %.0f,%.0f %.0fx%.0f", e.Rect.X, e.Rect.Y, e.Rect.Width, e.Rect.Height) + e.formatFlags()
	if e.Source != "" {
		line += " " + textfmt.QuoteIfNeeded(e.Component) + " " + textfmt.QuoteIfNeeded(e.Source)
	}
	return line
}

func (e Element) formatFlags() (line string) {
	addFlag := func(isSet bool, flag string) {
		if isSet {
			line += " " + flag
		}
	}
	addFlag(e.Length > 0, "["+FormatCharacterCount(e.Length)+"]")
	addFlag(e.IsFocused, "focused")
	addFlag(e.IsChecked, "checked")
	addFlag(e.IsSelected, "selected")
	addFlag(e.IsOpacityUnknown, "(opacity unknown)")
	addFlag(e.BlockReason != "", "("+e.describeBlockReason()+")")
	return line
}

// FormatBrief returns the ref, role, name and testID, for use in messages.
func (e Element) FormatBrief() string {
	brief := strings.TrimSpace(e.Ref + " " + e.Role)
	name := e.Mask().Name()
	if name != "" {
		brief += " " + quoteTruncated(name)
	}
	if e.TestID != "" {
		brief += " #" + textfmt.QuoteIfNeeded(trimResourcePackage(e.TestID))
	}
	return brief
}

// FormatCharacterCount returns "N characters", which output shows instead of typed text.
func FormatCharacterCount(length int) string {
	if length == 1 {
		return "1 character"
	}
	return fmt.Sprint(length, " characters")
}

func (e Element) describeBlockReason() string {
	if e.BlockReason == Covered {
		return "covered by " + e.CoveredBy
	}
	return string(e.BlockReason)
}

// trimResourcePackage removes the "package:id/" prefix of an Android resource ID.
func trimResourcePackage(id string) string {
	if _, name, isFound := strings.Cut(id, ":id/"); isFound {
		return name
	}
	return id
}

// quoteTruncated quotes text, truncated to 80 characters. It redacts first, since a truncated secret may not be
// recognized.
func quoteTruncated(text string) string {
	const maxLength = 80
	runes := []rune(text)
	if len(runes) > maxLength {
		runes = []rune(redact.Text(text))
		if len(runes) > maxLength {
			runes = append(runes[:maxLength], '…')
		}
		text = string(runes)
	}
	return strconv.Quote(text)
}

func getArea(rect devices.Rect) float64 { return rect.Width * rect.Height }

func intersectRects(a, b devices.Rect) devices.Rect {
	x, y := max(a.X, b.X), max(a.Y, b.Y)
	width, height := min(a.X+a.Width, b.X+b.Width)-x, min(a.Y+a.Height, b.Y+b.Height)-y
	if width <= 0 || height <= 0 {
		return devices.Rect{}
	}
	return devices.Rect{X: x, Y: y, Width: width, Height: height}
}
