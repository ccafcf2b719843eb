package inspect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
	"rnws/observe/screen"
	"rnws/observe/sourcemap"
)

// Inspect is `rnws inspect`.
var Inspect = op.Define(op.Spec{
	Name:     "inspect",
	Summary:  "Show one component's props, hooks, owners and source line",
	Hint:     "props, hooks, source",
	Examples: []string{"rnws inspect checkout-button"},
	Help: "TARGET is a component's name, " + screen.SelectorHelp + ". " +
		"A visible component takes precedence over a component on an inactive screen. Text that was typed into a field is shown as [typed text].",
	Tool: "component_tree", Action: "inspect", Effect: op.Read, Requires: op.Runtime, Timeout: time.Minute, NeedsEnviron: true, HasAppData: true,
}, runInspect)

type inspectEnv interface {
	runtimeEnv
	screen.Env
}

type inspectInput struct {
	Target string `json:"target" help:"a component's name, or any target that tap takes" hint:"name, ref, testID, text or x,y" op:"positional,required"`
	Nth    int    `json:"nth" help:"the 1-based index of the match to select" hint:"match, from 1" min:"1"`
}

// Hook is the current value of one of a component's hooks.
type Hook struct {
	Kind  string          `json:"kind"` // state, store, ref, memo, or context and its name
	Value json.RawMessage `json:"value"`
}

// Owner is an app component that rendered the inspected component, directly or indirectly.
type Owner struct {
	Name   string           `json:"name"`
	Source *sourcemap.Frame `json:"source,omitempty"`
}

// Component is the output of Inspect: the details of one mounted component.
type Component struct {
	Node
	Props            json.RawMessage  `json:"props"`
	Hooks            []Hook           `json:"hooks"`
	OmittedHookCount int              `json:"moreHooks,omitempty"`
	Owners           []Owner          `json:"owners"`           // sorted from the nearest owner to the root
	Source           *sourcemap.Frame `json:"source,omitempty"` // the location of the JSX element that creates the component
	Body             *sourcemap.Frame `json:"body,omitempty"`   // the location of the returned JSX; set only for an app component
	NearestOwner     *Owner           `json:"near,omitempty"`   // if React records neither Source nor Body: a line of the nearest app component
	CodeFrame        string           `json:"code,omitempty"`   // the code around Source, Body or NearestOwner, whichever is set first
}

type componentReply struct {
	Component
	Origin inject.Origin `json:"origin"`
	Body   inject.Origin `json:"body"`
	Near   namedOrigin   `json:"near"`
	Owners []namedOrigin `json:"owners"`
}

type namedOrigin struct {
	Name   string
	Origin inject.Origin
}

func runInspect(ctx context.Context, env inspectEnv, input inspectInput) (Component, error) {
	const reservedBytes = 2500
	description, err := describeTarget(ctx, env, inject.InspectQuery{
		Target: strings.TrimSpace(input.Target), Nth: input.Nth, MaxLength: min(getMaxValueLength(env.Caller(), reservedBytes), 20_000),
	})
	if err != nil {
		return Component{}, err
	}
	origins := []inject.Origin{description.Origin, description.Body, description.Near.Origin}
	for _, owner := range description.Owners {
		origins = append(origins, owner.Origin)
	}
	symbolicator, err := env.LoadSourceMap(ctx)
	if err != nil {
		return Component{}, err
	}
	locations, err := ResolveOrigins(ctx, symbolicator, env.Project().Root, origins)
	if err != nil {
		op.Warn(ctx, "source lines are missing: %v", err)
	}

	component := description.Component
	component.Source = locations[0]
	component.Body = locations[1]
	component.Owners = []Owner{}
	for i, owner := range description.Owners {
		component.Owners = append(component.Owners, Owner{Name: owner.Name, Source: locations[i+3]})
	}
	if locations[2] != nil {
		component.NearestOwner = &Owner{Name: description.Near.Name, Source: locations[2]}
	}
	if location := cmp.Or(locations[:3]...); location != nil {
		component.CodeFrame = location.FormatCodeFrame(3)
	}
	return component, nil
}

// parsePoint parses "x,y". It returns nil if text is not two finite numbers.
func parsePoint(text string) *devices.Point {
	xText, yText, _ := strings.Cut(text, ",")
	x, xErr := strconv.ParseFloat(strings.TrimSpace(xText), 64)
	y, yErr := strconv.ParseFloat(strings.TrimSpace(yText), 64)
	if xErr != nil || yErr != nil || math.IsNaN(x+y) || math.IsInf(x+y, 0) {
		return nil
	}
	return &devices.Point{X: x, Y: y}
}

// ResolveOrigins returns the location of each origin in the app's current source files, or nil if library code created
// the element. If a source map is missing, it returns an error together with the locations that it could resolve.
func ResolveOrigins(ctx context.Context, symbolicator *sourcemap.Symbolicator, root string, origins []inject.Origin) ([]*sourcemap.Frame, error) {
	var positions []sourcemap.Position
	stackLengths := make([]int, len(origins))
	for i, origin := range origins {
		_, stack := sourcemap.ParseStack(origin.Stack)
		positions = append(positions, stack...)
		stackLengths[i] = len(stack)
	}
	frames, err := symbolicator.ResolveCurrent(ctx, positions)
	locations := make([]*sourcemap.Frame, len(origins))
	for i, origin := range origins {
		location, isAppCode := sourcemap.FindFirstAppFrame(frames[:stackLengths[i]])
		frames = frames[stackLengths[i]:]
		if origin.File != "" {
			location = sourcemap.NewFrame(root, filepath.Clean(origin.File), origin.Line, origin.Column)
			isAppCode = location.IsAppCode
		}
		if isAppCode {
			locations[i] = &location
		}
	}
	return locations, err
}

// Text formats the component's details, starting with its line in the tree.
func (c Component) Text() string {
	lines := []string{c.String()}
	if c.Source != nil {
		lines = append(lines, "used at "+c.Source.Location())
	}
	if c.Body != nil {
		lines = append(lines, "renders at "+c.Body.Location())
	}
	if c.NearestOwner != nil {
		lines = append(lines, "this React version records no element locations; "+textfmt.QuoteIfNeeded(c.NearestOwner.Name)+" has code at "+c.NearestOwner.Source.Location())
	}
	if c.CodeFrame != "" {
		lines = append(lines, c.CodeFrame)
	}
	for _, owner := range c.Owners {
		line := "in " + textfmt.QuoteIfNeeded(owner.Name)
		if owner.Source != nil {
			line += ", used at " + owner.Source.Location()
		}
		lines = append(lines, line)
	}
	lines = append(lines, "props "+string(c.Props))
	for _, hook := range c.Hooks {
		lines = append(lines, hook.Kind+" "+string(hook.Value))
	}
	if c.OmittedHookCount > 0 {
		lines = append(lines, fmt.Sprintf("… %s", textfmt.FormatCount(c.OmittedHookCount, "more hook")))
	}
	return strings.Join(lines, "\n")
}
