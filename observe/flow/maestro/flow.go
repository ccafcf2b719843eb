// Package maestro implements the flow format, which is Maestro's YAML: it parses and validates files, finds their
// parameters, and matches selectors against elements. It does not run flows.
package maestro

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/lazy"
)

// Flow is one parsed file. Any string in it may contain ${…} expressions.
type Flow struct {
	File, Name, AppID string
	Tags              []string
	Env               []Variable
	Properties        []Variable // used in JUnit reports
	HasHeader         bool       // false if the header could not be parsed

	OnStart, Steps, OnComplete []*Step
}

// Variable is an entry of an env section.
type Variable struct{ Name, Value string }

// Step is one command.
type Step struct {
	Command string
	File    string
	Line    int

	Args        map[string]string // the scalar fields, including the value of the shorthand form
	Selector    *Selector
	Conditions  map[string]*Selector // the visible and notVisible fields of extendedWaitUntil
	When        *Condition           // the when field, or the while field of repeat
	Env         []Variable
	Permissions []Variable
	Arguments   []devices.LaunchArgument
	Items       []string // the files of addMedia, or the points of travel
	OtherAppID  string   // the step's appId, if it differs from the header's
	Steps       []*Step
	Subflow     *Flow
}

// AssertRoute is the Command of an assertTrue step whose condition comes from FormatRouteCondition.
const AssertRoute = "assertRoute"

// Condition is a when or while clause. It is true if all of its parts are.
type Condition struct {
	Args      map[string]string    // the platform, true and label fields
	Selectors map[string]*Selector // visible and notVisible
}

// Selector identifies an element by its attributes and its relations to other elements.
type Selector struct {
	Args      map[string]string
	Relatives []Relative
	Positions map[string]Position // the source position of each value in Args
}

// Relative is a relation, such as below or childOf, to the element that another selector matches.
type Relative struct {
	Relation string
	Selector *Selector
}

// Position is the 1-based line and column, in characters, at which a value starts in its file.
type Position struct{ Line, Column int }

func (s *Selector) String() string {
	var parts []string
	for _, name := range selectorFields {
		if value, isSet := s.Args[name]; isSet && name == "text" {
			parts = append(parts, fmt.Sprintf("%.80q", value))
		} else if isSet {
			parts = append(parts, fmt.Sprintf("%s=%.80s", name, value))
		}
	}
	for _, relative := range s.Relatives {
		parts = append(parts, relative.Relation+"("+relative.Selector.String()+")")
	}
	return strings.Join(parts, " ")
}

// String returns the step as written in the file, so it contains no parameter values.
func (s *Step) String() string {
	label := s.Args["label"]
	if label != "" {
		return label
	}
	subject := cmp.Or(s.Args["file"], s.Args["route"], s.Args["key"], s.Args["link"], s.Args["condition"], s.Args["point"], s.Args["direction"], s.Args["path"])
	selector := cmp.Or(s.Selector, s.Conditions["visible"], s.Conditions["notVisible"])
	if selector != nil && selector.String() != "" {
		subject = selector.String()
	}
	return strings.TrimSpace(fmt.Sprintf("%s %.120s", s.Command, subject))
}

// Walk calls visit once for every step, including those of subflows.
func (f *Flow) Walk(visit func(*Step)) {
	visitedFlows := map[*Flow]bool{f: true}
	var walkSteps func([]*Step)
	walkSteps = func(steps []*Step) {
		for _, step := range steps {
			visit(step)
			walkSteps(step.Steps)
			subflow := step.Subflow
			if subflow != nil && !visitedFlows[subflow] {
				visitedFlows[subflow] = true
				walkSteps(subflow.listAllSteps())
			}
		}
	}
	walkSteps(f.listAllSteps())
}

func (f *Flow) listAllSteps() []*Step { return slices.Concat(f.OnStart, f.Steps, f.OnComplete) }

// GetName returns the header's name, or else the file's name without its extension.
func (f *Flow) GetName() string { return cmp.Or(f.Name, TrimExtension(filepath.Base(f.File))) }

// HasTag reports whether the flow has tag, case-insensitively.
func (f *Flow) HasTag(tag string) bool {
	return slices.ContainsFunc(f.Tags, func(flowTag string) bool { return strings.EqualFold(flowTag, tag) })
}

var httpCallPattern = lazy.Regexp(`\bhttp\s*\.\s*\w+\s*\(`)

// usesHTTP reports whether the step's JavaScript sends a request. Even a GET may seed or reset a test backend.
func (s *Step) usesHTTP() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.Args)), httpCallPattern().MatchString)
}

// ChangesState reports whether the flow clears the app's data or adds media, or sends input or requests and lacks the
// tag read-only.
func (f *Flow) ChangesState() (hasStateChange bool) {
	f.Walk(func(step *Step) {
		clearsData := step.Command == "clearState" || step.Command == "clearKeychain" || !IsFalse(step.Args["clearState"]) || !IsFalse(step.Args["clearKeychain"])
		hasStateChange = hasStateChange || clearsData || step.Command == "addMedia" ||
			(getGrammar()[step.Command].isInput || step.usesHTTP()) && !f.HasTag("read-only")
	})
	return hasStateChange
}

// IsFalse reports whether text is falsy: empty, a zero, "false", "null" or "undefined".
func IsFalse(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	numericValue, err := strconv.ParseFloat(text, 64)
	return err == nil && numericValue == 0 || slices.Contains([]string{"", "false", "null", "undefined"}, text)
}
