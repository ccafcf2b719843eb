package replay

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/script"
	"rnws/observe/screen"
)

// command is a step whose arguments are expanded.
type command struct {
	*maestro.Step
	args map[string]string
}

func (c command) isOptional() bool { return !maestro.IsFalse(c.args["optional"]) }

func (c command) getInt(field string, defaultValue int) int {
	if value, isSet := maestro.ParseInteger(c.args[field]); isSet {
		return value
	}
	return defaultValue
}

func (c command) getFloat(field string, defaultValue float64) float64 {
	if value, err := strconv.ParseFloat(strings.TrimSpace(c.args[field]), 64); err == nil {
		return value
	}
	return defaultValue
}

// getDuration returns field as milliseconds, or defaultValue if it is absent or negative.
func (c command) getDuration(field string, defaultValue time.Duration) time.Duration {
	milliseconds := c.getInt(field, -1)
	if milliseconds < 0 {
		return defaultValue
	}
	return time.Duration(milliseconds) * time.Millisecond
}

func (r *runner) expandStep(ctx context.Context, step *maestro.Step) (command, error) {
	if ctx.Err() != nil {
		return command{Step: step}, context.Cause(ctx)
	}
	args, err := r.expandArgs(ctx, step.Args)
	return command{step, args}, err
}

// expandArgs expands and validates rawArgs. It skips label, appId and route, which are not inputs, and script, which
// is evaluated when the step runs.
func (r *runner) expandArgs(ctx context.Context, rawArgs map[string]string) (map[string]string, error) {
	args := maps.Clone(rawArgs)
	for name, text := range rawArgs {
		if !strings.Contains(text, "${") || slices.Contains([]string{"label", "appId", "script", "route"}, name) {
			continue
		}
		value, err := r.expandText(ctx, text)
		if err != nil {
			return nil, err
		}
		if value == "undefined" && name != "true" && name != "condition" {
			r.addWarning(text + " is undefined; set it with -e")
		}
		if err := maestro.ValidateValue(name, value); err != nil {
			return nil, apierror.InvalidInput.New("%v, but %s is not", err, text)
		}
		args[name] = value
	}
	return args, nil
}

func (r *runner) newMatcher(ctx context.Context, selector *maestro.Selector) (*maestro.Matcher, error) {
	return selector.NewMatcher(func(args map[string]string) (map[string]string, error) { return r.expandArgs(ctx, args) },
		func(css string) ([]screen.Element, error) { return r.queryCSS(ctx, css) })
}

// expandText replaces the ${…} expressions in text. A plain variable name does not start the script engine.
func (s *variableScope) expandText(ctx context.Context, text string) (string, error) {
	return maestro.Expand(text, func(code string) (string, error) {
		if value, isDefined := s.variables[code]; isDefined && !s.engine.HasStarted() {
			return value, nil
		}
		return s.evaluate(ctx, code, s.flowFile)
	})
}

// evaluate runs code, which comes from file.
func (s *variableScope) evaluate(ctx context.Context, code, file string) (string, error) {
	s.onEvaluate()
	return s.engine.Evaluate(ctx, script.Request{
		Code: code, Variables: s.variables, Maestro: map[string]string{"platform": s.platformName, "copiedText": s.clipboard},
		Directory: filepath.Dir(file),
	})
}

var moduleSyntaxPattern = lazy.Regexp(`(?m)^\s*(?:import|export)[\s{*]`)

func (r *runner) runScript(ctx context.Context, cmd command) error {
	code := cmd.args["script"]
	file := cmd.Args["file"]
	err := r.runWithVariables(ctx, cmd.Env, func() error {
		_, err := r.evaluate(ctx, code+"\n;0", maestro.ResolvePath(cmd.File, file))
		return err
	})
	if err != nil && strings.Contains(err.Error(), "SyntaxError") && moduleSyntaxPattern().MatchString(code) {
		return script.ErrFailed.New("%s is an ES module, and runScript runs only plain scripts, as in Maestro", file).
			WithNext("remove its import and export statements, and use the globals output, http and maestro")
	}
	return err
}

func (s *variableScope) defineVariables(ctx context.Context, env []maestro.Variable) error {
	for _, variable := range env {
		value, err := s.expandText(ctx, variable.Value)
		if err != nil {
			return err
		}
		s.variables[variable.Name] = value
	}
	return nil
}

func (s *variableScope) runWithVariables(ctx context.Context, env []maestro.Variable, run func() error) error {
	outerVariables := maps.Clone(s.variables)
	defer func() { s.variables = outerVariables }()
	if err := s.defineVariables(ctx, env); err != nil {
		return err
	}
	return run()
}

// variableScope expands ${…} expressions with the flow's variables and script engine.
type variableScope struct {
	engine       script.Engine
	variables    map[string]string
	clipboard    string
	platformName string
	flowFile     string
	onEvaluate   func() // called before any script runs
}

func (s *variableScope) expandArguments(ctx context.Context, arguments []devices.LaunchArgument) (_ []devices.LaunchArgument, err error) {
	arguments = slices.Clone(arguments)
	for index := range arguments {
		argument := &arguments[index]
		argument.Name, err = s.expandText(ctx, argument.Name)
		if text, ok := argument.Value.(string); ok && err == nil {
			argument.Value, err = s.expandText(ctx, text)
		}
		if err != nil {
			return nil, err
		}
	}
	return arguments, nil
}

func (s *variableScope) expandItems(ctx context.Context, cmd command) ([]string, error) {
	items := slices.Clone(cmd.Items)
	for index, item := range items {
		var err error
		if items[index], err = s.expandText(ctx, item); err != nil {
			return nil, err
		}
	}
	return items, nil
}
