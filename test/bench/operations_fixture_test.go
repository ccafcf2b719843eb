//go:build bench && linux

package bench

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/mcp"
	"rnws/supervisor/operations"
	"rnws/test/adbtest"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

type args = harness.Args

// fixture is a scenario of one size, and the state of the case that is running in it.
type fixture struct {
	*harness.Env
	isLarge bool
	dir     string
	agent   *harness.Agent
	adb     *adbtest.Server
	phone   *adbtest.Phone

	operation          *op.Operation
	isMCP, isCLIOnly   bool
	isPrepared         bool
	isOnPage           bool
	setupTime, elapsed time.Duration
}

func findOperation(name string) *op.Operation {
	return operations.All[slices.IndexFunc(operations.All, func(o *op.Operation) bool { return o.Name == name })]
}

func selectBySize[T any](r *fixture, small, large T) T {
	if r.isLarge {
		return large
	}
	return small
}

// newCallRound returns a round that calls the operation without setup.
func newCallRound(expected string, arguments args) func(*fixture) {
	return func(r *fixture) { r.timeOperation(expected, arguments) }
}

// timeOperation calls the case's operation through the current front end. The response must contain expected.
func (r *fixture) timeOperation(expected string, arguments args) (response string) {
	r.T.Helper()
	r.isCLIOnly = r.operation.Tool == "" || slices.ContainsFunc(r.operation.Fields, func(f op.Field) bool { return f.IsCLIOnly && f.Name != "device" && arguments[f.Name] != nil })
	cliArgs := buildCLIArgs(r.operation, arguments)
	fields := buildToolArguments(r.operation, arguments)
	hasFailed := false
	startTime := time.Now()
	if r.isMCP {
		response, hasFailed = r.agent.Call(r.operation.Tool, fields)
	} else {
		result := r.Run(r.dir, cliArgs...)
		response, hasFailed = result.Stdout+result.Stderr, result.ExitCode != 0
	}
	r.elapsed = time.Since(startTime)
	if hasFailed {
		r.T.Fatalf("%s failed: %.1500s", r.operation.Name, response)
	}
	assertContains(r.T, r.operation.Name, response, expected)
	return response
}

func buildCLIArgs(operation *op.Operation, arguments args) []string {
	cliArgs := strings.Fields(operation.Name)
	if device := arguments["device"]; device != nil {
		cliArgs = append(cliArgs, fmt.Sprint("--device=", device))
	}
	for _, field := range operation.Fields {
		values, isList := arguments[field.Name].([]string)
		if !isList && arguments[field.Name] != nil && field.Name != "device" {
			values = []string{fmt.Sprint(arguments[field.Name])}
		}
		for _, value := range values {
			if !field.IsPositional {
				value = "--" + field.FlagName() + "=" + value
			}
			cliArgs = append(cliArgs, value)
		}
	}
	return cliArgs
}

func buildToolArguments(operation *op.Operation, arguments args) args {
	fields := args{}
	maps.Copy(fields, arguments)
	for _, tool := range mcp.GroupTools(operations.All) {
		if tool.Name == operation.Tool && len(tool.Operations) > 1 && operation.Action != "" {
			fields["action"] = operation.Action
		}
	}
	return fields
}

// prepareOnce runs prepare before the first round of a case.
func (r *fixture) prepareOnce(prepare func()) {
	if !r.isPrepared {
		startTime := time.Now()
		previousSetupTime := r.setupTime
		prepare()
		r.isPrepared = true
		r.setupTime = previousSetupTime + time.Since(startTime)
	}
}

// withWarmup runs round once without measuring it, to fill a cache of Metro or the engine.
func withWarmup(round func(*fixture)) func(*fixture) {
	return func(r *fixture) {
		r.prepareOnce(func() { round(r) })
		round(r)
	}
}

// mustRun runs a command that is not timed.
func (r *fixture) mustRun(cliArgs ...string) string {
	r.T.Helper()
	return r.MustRun(r.dir, cliArgs...)
}

func (r *fixture) writeFiles(files monorepo.Files) {
	r.T.Helper()
	monorepo.Add(r.T, r.dir, files)
}

// repeatNumbered concatenates format for the numbers from 1 to repeatCount.
func repeatNumbered(format string, repeatCount int) string {
	var text strings.Builder
	for n := range repeatCount {
		fmt.Fprintf(&text, format, n+1)
	}
	return text.String()
}
