package screen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// Errors returned when a Selector cannot be resolved.
var (
	ErrNotFound  = apierror.Define("ELEMENT_NOT_FOUND", "No element matches the target. The message lists similar elements.", "rnws screen")
	ErrAmbiguous = apierror.Define("ELEMENT_AMBIGUOUS", "Several elements match the target, so none was chosen. The message lists them.", "use a ref from rnws screen")
	ErrBlocked   = apierror.Define("ELEMENT_BLOCKED", "The element is disabled, covered, transparent, off screen, zero-sized or still moving.", "rnws screen --all")
	ErrStale     = apierror.Define("REF_STALE", "The element that had this ref is no longer on the screen.", "use a current ref from rnws screen")
)

// Selector identifies an element or a point. Exactly one exported field is set.
type Selector struct {
	Ref, TestID, Text, Component string

	TestIDOrText string // matched as a testID first, and then as a text
	Point        *devices.Point

	input string
}

// SelectorHelp describes the syntax of ParseSelector.
const SelectorHelp = "a ref (e12), a testID or a whole text, or else id=…, text=…, component=… or a point (120,340)"

var (
	refPattern   = lazy.Regexp(`^@?(e\d+)$`)
	pointPattern = lazy.Regexp(`^(-?\d+(?:\.\d+)?), ?(-?\d+(?:\.\d+)?)$`)
)

// ParseSelector parses the target syntax of the command line.
func ParseSelector(text string) Selector {
	text = strings.TrimSpace(text)
	selector := Selector{input: text}
	kind, value, _ := strings.Cut(text, "=")
	fields := map[string]*string{"id": &selector.TestID, "testid": &selector.TestID, "text": &selector.Text, "component": &selector.Component}
	field := fields[strings.ToLower(kind)]
	if field != nil && value != "" {
		*field = value
	} else if ref := refPattern().FindStringSubmatch(text); ref != nil {
		selector.Ref = ref[1]
	} else if point := pointPattern().FindStringSubmatch(text); point != nil {
		x, _ := strconv.ParseFloat(point[1], 64) // cannot fail: pointPattern matches only numbers
		y, _ := strconv.ParseFloat(point[2], 64)
		selector.Point = &devices.Point{X: x, Y: y}
	} else {
		selector.TestIDOrText = text
	}
	return selector
}

func (sel Selector) String() string {
	return quoteTruncated(sel.input)
}

// IsZero reports whether no target was given.
func (sel Selector) IsZero() bool { return sel == Selector{} }

func normalizeText(text string) string {
	return strings.ToLower(strings.Join(strings.Fields(text), " "))
}

// FindMatches returns the elements that match selector. A match on a part of a control returns the control.
func (s *Snapshot) FindMatches(selector Selector) []Element {
	findByTestID := func(id string) []Element {
		return s.Filter(func(element Element) bool {
			return element.TestID != "" && (element.TestID == id || trimResourcePackage(element.TestID) == id)
		})
	}
	switch {
	case selector.Ref != "":
		return s.Filter(func(element Element) bool { return element.Ref == selector.Ref })
	case selector.TestID != "":
		return findByTestID(selector.TestID)
	case selector.Component != "":
		return s.Filter(func(element Element) bool {
			return !element.IsPart && (element.Component == selector.Component || element.tag == selector.Component)
		})
	case selector.TestIDOrText != "":
		matches := findByTestID(strings.TrimPrefix(selector.TestIDOrText, "#"))
		if len(matches) > 0 {
			return matches
		}
	}
	normalizedQuery := normalizeText(selector.Text + selector.TestIDOrText)
	matches := []Element{}
	matchedRefs := map[string]bool{}
	for _, element := range s.Elements {
		if normalizedQuery == "" || normalizeText(element.Text) != normalizedQuery && normalizeText(element.Label) != normalizedQuery && normalizeText(element.Hint) != normalizedQuery {
			continue
		}
		if control, ok := s.FindAncestor(element, func(element Element) bool { return element.IsControl }); ok && (element.IsPart || !element.IsControl && matchedRefs[control.Ref]) {
			element = control
		}
		if !matchedRefs[element.Ref] {
			matches = append(matches, element)
			matchedRefs[element.Ref] = true
		}
	}
	return matches
}

// FindContaining returns the elements whose text, label or hint contains substring, case-insensitively.
func (s *Snapshot) FindContaining(substring string) []Element {
	normalizedQuery := normalizeText(substring)
	return s.Filter(func(element Element) bool {
		return strings.Contains(normalizeText(element.Text+"\x00"+element.Label+"\x00"+element.Hint), normalizedQuery)
	})
}

// FindUnique returns the single match of selector. Among several matches it prefers visible elements, then controls;
// if several remain, it returns ErrAmbiguous.
func (s *Snapshot) FindUnique(selector Selector) (Element, error) {
	matches := s.FindMatches(selector)
	for _, isPreferred := range []func(Element) bool{Element.IsVisible, Element.IsInvisibleField, func(element Element) bool { return element.IsControl }} {
		if slices.ContainsFunc(matches, isPreferred) {
			matches = slices.DeleteFunc(matches, func(element Element) bool { return !isPreferred(element) })
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return Element{}, newErrorWithCandidates(ErrAmbiguous, fmt.Sprintf("%d elements match %s", len(matches), selector), matches).WithNext("specify one element by its ref")
	case s.absenceState == NotRunning:
		return Element{}, ErrNotFound.New("no element matches %s: %s", selector, s.absenceReason).WithNext("rnws app launch")
	case selector.Ref != "":
		return Element{}, ErrStale.New("%s is not on the screen now", selector.Ref).WithNext("rnws screen")
	}
	message := "no element on the screen matches " + selector.String()
	if s.absenceReason != "" {
		message += " (" + s.absenceReason + ")"
	}
	similarElements := s.FindSimilar(selector.TestID + selector.Text + selector.TestIDOrText + selector.Component)
	if len(similarElements) > 0 {
		message += "; similar elements"
	}
	return Element{}, newErrorWithCandidates(ErrNotFound, message, similarElements).WithNext("rnws screen, or for an item of a long list: rnws scroll %s", apierror.QuoteShellArg(selector.input))
}

// FindSimilar returns the elements whose text, label or testID contains query, or else those with the most similar
// spelling.
func (s *Snapshot) FindSimilar(query string) []Element {
	normalizedQuery := normalizeText(query)
	similarElements := s.Filter(func(element Element) bool {
		return !element.IsPart && strings.Contains(normalizeText(element.TestID+"\x00"+element.Text+"\x00"+element.Label), normalizedQuery)
	})
	if len(similarElements) > 0 {
		return similarElements
	}
	var names []string
	for _, element := range s.ListVisible() {
		names = append(names, element.TestID, element.Name())
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || len(name) > 2*len(query) })
	nearestName := apierror.FindNearest(query, names)
	if nearestName != "" {
		return s.FindMatches(Selector{TestIDOrText: nearestName})
	}
	return nil
}

func newErrorWithCandidates(code apierror.Code, message string, candidates []Element) *apierror.Error {
	const maxCandidates = 8
	refs := []string{}
	for _, element := range candidates[:min(maxCandidates, len(candidates))] {
		message += "\n  " + element.String()
		refs = append(refs, element.Ref)
	}
	return code.New("%s", message).WithDetail("candidates", refs)
}

// RequireTouchable returns ErrBlocked unless element would receive and handle a touch.
func (s *Snapshot) RequireTouchable(element Element) error {
	if element.BlockReason == "" || element.IsInvisibleField() {
		return nil
	}
	reason := element.describeBlockReason()
	nextStep := "rnws screen"
	if occludingElement, isFound := s.FindByRef(element.CoveredBy); isFound {
		reason = "covered by " + occludingElement.FormatBrief()
	}
	if element.CoveredBy == "keyboard" {
		nextStep = "rnws key dismiss"
	} else if element.BlockReason == OffScreen {
		nextStep = "rnws scroll " + element.Ref
	}
	return ErrBlocked.New("%s is %s", element.FormatBrief(), reason).WithNext("%s", nextStep).WithDetail("ref", element.Ref).WithDetail("blocked", element.BlockReason).WithDetail("coveredBy", element.CoveredBy)
}
