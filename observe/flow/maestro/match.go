package maestro

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"rnws/internal/apierror"
	"rnws/observe/screen"
)

// Matcher is a compiled Selector whose ${…} expressions are expanded.
type Matcher struct {
	args      map[string]string
	text, id  *pattern
	relatives []relativeMatcher

	queryCSS CSSQuery
	cssErr   error // the error of the latest CSS query
}

// CSSQuery returns an element for each visible DOM node that selector matches.
type CSSQuery func(selector string) ([]screen.Element, error)

type relativeMatcher struct {
	relation string
	matcher  *Matcher
}

// NewMatcher compiles s and its relatives, using expandArgs to expand their values.
func (s *Selector) NewMatcher(expandArgs func(map[string]string) (map[string]string, error), queryCSS CSSQuery) (*Matcher, error) {
	args, err := expandArgs(s.Args)
	m := &Matcher{args: args, queryCSS: queryCSS}
	if text, isSet := args["text"]; isSet && err == nil {
		m.text, err = compilePattern(text)
	}
	if id, isSet := args["id"]; isSet && err == nil {
		m.id, err = compilePattern(id)
	}
	for _, relative := range s.Relatives {
		if err == nil {
			m.relatives = append(m.relatives, relativeMatcher{relation: relative.Relation})
			m.relatives[len(m.relatives)-1].matcher, err = relative.Selector.NewMatcher(expandArgs, queryCSS)
		}
	}
	return m, err
}

// GetQuery returns the selector's id, or else its text.
func (m *Matcher) GetQuery() string { return cmp.Or(m.args["id"], m.args["text"]) }

// Find returns the visible elements that match, best match first.
func (m *Matcher) Find(snapshot *screen.Snapshot) []screen.Element {
	return m.findMatches(snapshot, screen.Element.IsVisible)
}

// FindMounted is like Find, but includes covered and off-screen elements.
func (m *Matcher) FindMounted(snapshot *screen.Snapshot) []screen.Element {
	return m.findMatches(snapshot, func(screen.Element) bool { return true })
}

func (m *Matcher) findMatches(snapshot *screen.Snapshot, isEligible func(screen.Element) bool) []screen.Element {
	candidates := m.getCandidates(snapshot)
	textMatchRefs := m.findTextMatches(snapshot, candidates)
	matches := slices.DeleteFunc(candidates, negate(func(element screen.Element) bool {
		matchesID := m.id == nil || m.id.matchesAny(element.TestID, element.TestID[strings.LastIndex(element.TestID, "/")+1:])
		return !element.IsPart && matchesID && (m.text == nil || textMatchRefs[element.Ref]) && isEligible(element) && m.matchesState(snapshot, element) && m.matchesTraits(element)
	}))
	hasIdentifier := m.text != nil || m.id != nil || m.args["traits"] != ""
	for _, relative := range m.relatives {
		anchors := relative.matcher.findMatches(snapshot, isEligible)
		matches = slices.DeleteFunc(matches, negate(newRelationPredicate(snapshot, relative.relation, anchors)))
		if !hasIdentifier && len(anchors) > 0 {
			slices.SortStableFunc(matches, func(a, b screen.Element) int {
				return cmp.Compare(getCenterDistance(a, anchors[0]), getCenterDistance(b, anchors[0]))
			})
		}
	}
	if hasIdentifier {
		ancestorRefs := collectAncestorRefs(snapshot, matches)
		matches = slices.DeleteFunc(matches, func(element screen.Element) bool { return ancestorRefs[element.Ref] })
	}
	index, isIndexed := ParseInteger(m.args["index"])
	if !isIndexed {
		isControl := func(element screen.Element) bool { return element.IsControl }
		return append(slices.DeleteFunc(slices.Clone(matches), negate(isControl)), slices.DeleteFunc(matches, isControl)...)
	}
	slices.SortStableFunc(matches, func(a, b screen.Element) int {
		return cmp.Or(cmp.Compare(a.Rect.Y, b.Rect.Y), cmp.Compare(a.Rect.X, b.Rect.X))
	})
	if index < 0 {
		index += len(matches)
	}
	if index < 0 || index >= len(matches) {
		return nil
	}
	return matches[index : index+1]
}

// findTextMatches returns the refs of the candidates that match the text. A match on a part of a control counts for
// the control.
func (m *Matcher) findTextMatches(snapshot *screen.Snapshot, candidates []screen.Element) map[string]bool {
	refs := map[string]bool{}
	for _, element := range candidates {
		if m.text != nil && (m.text.matchesAny(element.Text, element.Label, element.Hint) || !element.IsSecure && m.text.matchesAny(element.Value)) {
			if control, isFound := snapshot.FindAncestor(element, func(element screen.Element) bool { return element.IsControl }); isFound && element.IsPart {
				element = control
			}
			refs[element.Ref] = true
		}
	}
	return refs
}

// Err returns the reason why the latest search may have missed an element, or nil.
func (m *Matcher) Err() error {
	err := m.cssErr
	for _, compiledPattern := range []*pattern{m.text, m.id} {
		if compiledPattern != nil && compiledPattern.err != nil {
			err = apierror.InvalidInput.New("%w", compiledPattern.err)
		}
	}
	for _, relative := range m.relatives {
		err = cmp.Or(err, relative.matcher.Err())
	}
	return err
}

// getCandidates returns a new slice of the elements to match. For a css selector it contains, per DOM node, the
// snapshot's element with the same rectangle, or else the node itself, since snapshots omit plain containers.
func (m *Matcher) getCandidates(snapshot *screen.Snapshot) []screen.Element {
	selector, hasCSS := m.args["css"]
	if !hasCSS {
		return slices.Clone(snapshot.Elements)
	}
	var nodes []screen.Element
	nodes, m.cssErr = m.queryCSS(selector)
	for index, node := range nodes {
		for _, element := range snapshot.Elements {
			offset := math.Abs(element.Rect.X-node.Rect.X) + math.Abs(element.Rect.Y-node.Rect.Y) + math.Abs(element.Rect.Width-node.Rect.Width) + math.Abs(element.Rect.Height-node.Rect.Height)
			if offset < 2 && !element.IsPart && element.IsVisible() == node.IsVisible() {
				nodes[index] = element
			}
		}
	}
	return nodes
}

func (m *Matcher) matchesTraits(element screen.Element) bool {
	const longTextLength = 200
	const squareTolerance = 0.03
	text := cmp.Or(element.Text, element.Value)
	for _, trait := range parseTraits(m.args["traits"]) {
		switch {
		case trait == "text" && text == "",
			trait == "long_text" && utf8.RuneCountInString(text) <= longTextLength,
			trait == "square" && !(math.Abs(1-element.Rect.Width/element.Rect.Height) < squareTolerance):
			return false
		}
	}
	return true
}

func (m *Matcher) matchesState(snapshot *screen.Snapshot, element screen.Element) bool {
	for name, actual := range map[string]bool{"enabled": !element.IsDisabled, "checked": element.IsChecked, "focused": element.IsFocused, "selected": element.IsSelected} {
		if expected, isSet := m.args[name]; isSet && IsFalse(expected) == actual {
			return false
		}
	}
	tolerance, _ := ParseInteger(m.args["tolerance"])
	for name, size := range map[string]float64{"width": element.Rect.Width, "height": element.Rect.Height} {
		if expected, isSet := ParseInteger(m.args[name]); isSet && math.Abs(math.Round(size*GetUnitsPerPoint(snapshot))-float64(expected)) > float64(tolerance) {
			return false
		}
	}
	return true
}

// GetUnitsPerPoint returns the scale of a flow's absolute coordinates: pixels on Android and points elsewhere. Android
// is recognized as the only platform that reports FrontWindow.
func GetUnitsPerPoint(snapshot *screen.Snapshot) float64 {
	if snapshot.Screen.FrontWindow != nil && snapshot.Screen.Scale > 0 {
		return snapshot.Screen.Scale
	}
	return 1
}

func negate(predicate func(screen.Element) bool) func(screen.Element) bool {
	return func(element screen.Element) bool { return !predicate(element) }
}

func getCenterDistance(a, b screen.Element) float64 {
	return math.Hypot(a.Rect.Center().X-b.Rect.Center().X, a.Rect.Center().Y-b.Rect.Center().Y)
}

// collectAncestorRefs returns the refs of all ancestors of elements.
func collectAncestorRefs(snapshot *screen.Snapshot, elements []screen.Element) map[string]bool {
	refs := map[string]bool{}
	for _, element := range elements {
		snapshot.FindAncestor(element, func(ancestor screen.Element) bool {
			wasVisited := refs[ancestor.Ref]
			refs[ancestor.Ref] = true
			return wasVisited
		})
	}
	return refs
}

// newRelationPredicate returns a predicate that is true if an element has relation to any of anchors. Positions are
// compared by top left corner.
func newRelationPredicate(snapshot *screen.Snapshot, relation string, anchors []screen.Element) func(screen.Element) bool {
	minTop := math.Inf(1)
	maxBottom := math.Inf(-1)
	minLeft := math.Inf(1)
	maxRight := math.Inf(-1)
	refs := map[string]bool{}
	parentRefs := map[string]bool{}
	ancestorRefs := collectAncestorRefs(snapshot, anchors)
	for _, element := range anchors {
		minTop = min(minTop, element.Rect.Y)
		maxBottom = max(maxBottom, element.Rect.Y)
		minLeft = min(minLeft, element.Rect.X)
		maxRight = max(maxRight, element.Rect.X)
		refs[element.Ref] = true
		parentRefs[element.Parent] = true
	}
	return func(element screen.Element) bool {
		// A match on a control's part is reported as the control, so the control counts as containing it.
		containsPart := element.IsControl && refs[element.Ref] && element.Text != ""
		switch relation {
		case "below":
			return element.Rect.Y > minTop
		case "above":
			return element.Rect.Y < maxBottom
		case "rightOf":
			return element.Rect.X > minLeft
		case "leftOf":
			return element.Rect.X < maxRight
		case "containsChild":
			return parentRefs[element.Ref] || containsPart
		case "containsDescendants":
			return ancestorRefs[element.Ref] || containsPart
		default:
			_, isInside := snapshot.FindAncestor(element, func(ancestor screen.Element) bool { return refs[ancestor.Ref] })
			return isInside || containsPart
		}
	}
}
