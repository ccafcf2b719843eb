package screen

import (
	"slices"
	"strings"
	"unicode"

	"rnws/devices"
)

// Snapshot is the screen at one point in time. It is immutable once Read has returned it.
type Snapshot struct {
	Elements  []Element // ordered so that each parent precedes its children
	Screen    devices.Screen
	Route     string
	IsPartial bool // the screen has more elements than the script returns in one reply

	occluders     occluderGrid
	runID         string // the ID of the bundle run; empty if React's tree was not read
	title         string // the title of a native header
	failure       string // the evidence that the app has failed
	absenceState  State  // NotRunning, Background, Paused or Loading if React's tree is not displayed
	absenceReason string // why React's tree is not displayed
	isStartingUp  bool   // the bundle ran less than startupGracePeriodMs ago
	hasThrown     bool   // the page has had an uncaught error since the bundle ran
	isInPixels    bool   // rectangles are in pixels of unknown density

	isRendering bool // React has an update that it has not committed
}

// FindByRef returns the element with ref.
func (s *Snapshot) FindByRef(ref string) (Element, bool) {
	return s.findFirst(func(element Element) bool { return element.Ref == ref })
}

// FindFocusedField returns the text field that has the focus.
func (s *Snapshot) FindFocusedField() (Element, bool) {
	return s.findFirst(func(element Element) bool { return element.IsFocused && element.Role == "textbox" })
}

func (s *Snapshot) findFirst(predicate func(Element) bool) (Element, bool) {
	index := slices.IndexFunc(s.Elements, predicate)
	if index >= 0 {
		return s.Elements[index], true
	}
	return Element{}, false
}

// Filter returns the elements that satisfy predicate.
func (s *Snapshot) Filter(predicate func(Element) bool) []Element {
	matches := []Element{}
	for _, element := range s.Elements {
		if predicate(element) {
			matches = append(matches, element)
		}
	}
	return matches
}

// FindAncestor returns the nearest ancestor of element that satisfies predicate.
func (s *Snapshot) FindAncestor(element Element, predicate func(Element) bool) (Element, bool) {
	for index := element.parentIndex; index >= 0; index = s.Elements[index].parentIndex {
		if predicate(s.Elements[index]) {
			return s.Elements[index], true
		}
	}
	return Element{}, false
}

// GetUnreadableReason returns why the snapshot has no elements, or "" if the screen was read.
func (s *Snapshot) GetUnreadableReason() string {
	if len(s.Elements) > 0 {
		return ""
	}
	return s.absenceReason
}

// GetHiddenReason returns why an element of the app may exist although the snapshot lacks it, or "".
func (s *Snapshot) GetHiddenReason() string {
	switch {
	case s.absenceState != "" || s.hasBrowserDialog():
		return s.absenceReason
	case s.failure != "":
		return "an error hides the app: " + s.failure
	case s.IsPartial:
		return "the screen has too many elements to read them all"
	case s.isStartingUp && len(s.Elements) == 0:
		return "the app has just loaded and has rendered nothing yet"
	default:
		return ""
	}
}

// IsUnderLogBox reports whether element is covered by a LogBox notification, which is not part of the app.
func (s *Snapshot) IsUnderLogBox(element Element) bool {
	occludingElement, isFound := s.FindByRef(element.CoveredBy)
	return isFound && occludingElement.isLogBox
}

// HasKeyboard reports whether the driver detected a visible keyboard.
func (s *Snapshot) HasKeyboard() bool { return s.Screen.Keyboard != nil && s.Screen.Keyboard.IsShown }

// IsSameAs reports whether both snapshots have the same route, keyboard state and on-screen elements.
func (s *Snapshot) IsSameAs(otherSnapshot *Snapshot) bool {
	isOnScreen := func(element Element) bool { return element.BlockReason != OffScreen }
	return s.Route == otherSnapshot.Route && s.absenceState == otherSnapshot.absenceState && s.HasKeyboard() == otherSnapshot.HasKeyboard() &&
		slices.EqualFunc(s.Filter(isOnScreen), otherSnapshot.Filter(isOnScreen), func(a, b Element) bool {
			if a.Role == "progress" { // a spinner's rectangle changes as it rotates
				return a.Ref == b.Ref
			}
			a.attributes = attributes{}
			b.attributes = attributes{}
			return a == b
		})
}

// mergeControlTexts sets each control's Text from the plain texts inside it, and marks those as IsPart. A control that
// covers half the screen or more, such as a map or a backdrop, is treated as a container.
func mergeControlTexts(elements []Element, screenRect devices.Rect) {
	const maxTextLength = 1000
	controlIndexes := make([]int, len(elements)) // the index of each element's nearest control ancestor, or -1
	textsByControl := map[int]string{}
	for i := range elements {
		element := &elements[i]
		controlIndexes[i] = -1
		if element.parentIndex >= 0 && !element.isModal {
			controlIndexes[i] = controlIndexes[element.parentIndex]
			parent := elements[element.parentIndex]
			if parent.IsControl && getArea(parent.Rect) < getArea(screenRect)/2 {
				controlIndexes[i] = element.parentIndex
			}
		}
		controlIndex := controlIndexes[i]
		if element.Role == "scroll" {
			controlIndexes[i] = -1
		}
		if element.isInert && controlIndex < 0 {
			element.IsDisabled = true
		}
		if controlIndex < 0 || element.IsControl || element.Role == "scroll" || element.isTransparent && !elements[controlIndex].isTransparent {
			continue
		}
		element.IsDisabled = element.IsDisabled || elements[controlIndex].IsDisabled
		element.IsPart = element.TestID == "" && element.Role != "progress"
		if len(textsByControl[controlIndex]) < maxTextLength && hasReadableText(element.Name()) {
			textsByControl[controlIndex] += " " + element.Name()
		}
	}
	for i, text := range textsByControl {
		control := &elements[i]
		if control.Text == "" && control.Role != "textbox" {
			control.Text = text[1:]
		}
	}
}

// hasReadableText reports whether text has any character other than whitespace and icon font glyphs.
func hasReadableText(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsSpace(r) && !unicode.Is(unicode.Co, r) })
}
