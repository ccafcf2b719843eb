package maestro

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

func newSelector() *Selector {
	return &Selector{Args: map[string]string{}, Positions: map[string]Position{}}
}

// IsEmpty reports whether s is nil or has no constraints.
func (s *Selector) IsEmpty() bool { return s == nil || len(s.Args)+len(s.Relatives) == 0 }

// parseSelector parses node. An optional field inside it is copied to step, which may be nil.
func (l *loader) parseSelector(step *Step, node *yaml.Node) *Selector {
	selector := newSelector()
	l.forEachField(expandShorthand(node, "text"), "a selector", func(key, value *yaml.Node) { l.parseSelectorField(selector, step, key, value) })
	if selector.IsEmpty() {
		l.addProblem(node.Line, "expected a selector, such as a text or an id")
	}
	return selector
}

func (l *loader) parseSelectorField(selector *Selector, step *Step, key, value *yaml.Node) {
	name := key.Value
	switch {
	case name == "optional" && step != nil, name == "point" && step != nil && step.Command == "swipe":
		step.Args[name] = l.parseScalar(name, value)
	case name == "optional", name == "label", slices.Contains(strings.Fields(tapFields), name):
	case slices.Contains(selectorFields, name):
		selector.Args[name] = l.parseScalar(name, value)
		selector.Positions[name] = Position{value.Line, value.Column}
		if (name == "text" || name == "id") && !strings.Contains(value.Value, "${") {
			if _, err := compilePattern(value.Value); err != nil {
				l.addProblem(value.Line, "%v", err)
			}
		}
	case name == "containsDescendants" && value.Kind == yaml.SequenceNode:
		for _, item := range value.Content {
			selector.Relatives = append(selector.Relatives, Relative{name, l.parseSelector(nil, item)})
		}
	case slices.Contains(relations, name):
		selector.Relatives = append(selector.Relatives, Relative{name, l.parseSelector(nil, value)})
	default:
		l.addUnknownFieldProblem(key, "a selector", slices.Concat(selectorFields, relations))
	}
}
