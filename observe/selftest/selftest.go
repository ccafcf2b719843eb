// Package selftest implements `rnws selftest`, which runs every operation of a device's driver against the demo app,
// so that a user with a real device can report the failures.
package selftest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/app"
	"rnws/observe/jsruntime"
)

const demoProjectName = "demo-expo"

// Run is `rnws selftest`.
var Run = op.Define(op.Spec{
	Name:     "selftest",
	Summary:  "Try every driver operation on a device, with demo-expo",
	Examples: []string{"rnws selftest --device android"},
	Help: "Runs every driver operation on the device that is bound for demo-expo, in rnws's own repository, and prints a report " +
		"to attach to a bug report. The test restarts the app, rotates the screen, and resets the app's location permission.",
	Tool: "device", Action: "selftest", Effect: op.Act, Requires: op.Metro, Replaces: op.Runtime, NeedsDevice: true, NeedsEnviron: true,
	Timeout: 30 * time.Minute,
}, runSelftest)

type env interface {
	Caller() op.Caller
	Launcher() app.Launcher
	ResolveRuntime(ctx context.Context) (*jsruntime.Client, error)
}

type runInput struct {
	Install string `json:"install" help:"also install this .apk or .app" op:"cli"`
	Boot    string `json:"boot" help:"also boot the shut-down device with this id" op:"cli"`
}

// The outcomes of a check.
const (
	outcomePassed      = "ok"
	outcomeAccepted    = "accepted" // the device accepted the command, but its effect is not observable
	outcomeUnsupported = "unsupported"
	outcomeNotRun      = "not run"
	outcomeFailed      = "FAILED"
)

// CheckResult is the result of one check.
type CheckResult struct {
	Check        string `json:"check"`
	Outcome      string `json:"outcome"`
	Detail       string `json:"detail,omitempty"`
	Milliseconds int64  `json:"milliseconds"`
}

// Report is the output of Run.
type Report struct {
	Version string         `json:"version"`
	System  string         `json:"system"`
	Device  devices.Device `json:"device"`
	App     devices.App    `json:"app"`
	Results []CheckResult  `json:"results"`
	Failed  int            `json:"failed"`
}

// HasFailure reports whether a check has failed.
func (r Report) HasFailure() bool { return r.Failed > 0 }

// Text returns the report as a table.
func (r Report) Text() string {
	var rows [][]string
	for _, result := range r.Results {
		rows = append(rows, []string{result.Outcome, result.Check, fmt.Sprintf("%d ms", result.Milliseconds), result.Detail})
	}
	return fmt.Sprintf("rnws %s on %s\n%s device %s, app %s (%s)\n%s\n%d of %d checks failed",
		r.Version, r.System, r.Device.Platform, r.Device.Label(), r.App.ID, r.App.Host, textfmt.FormatTable(rows), r.Failed, len(r.Results))
}

// inconclusiveError is an outcome that is neither a pass nor a failure.
type inconclusiveError struct{ outcome, reason string }

func (e inconclusiveError) Error() string { return e.reason }

func markAccepted(err error) error {
	if err != nil {
		return err
	}
	return inconclusiveError{outcomeAccepted, "the effect is not observable in the demo app"}
}

func runSelftest(ctx context.Context, env env, in runInput) (Report, error) {
	launcher := env.Launcher()
	if launcher.Project.Name != demoProjectName {
		return Report{}, apierror.InvalidInput.New("selftest supports only the project %s, not %s", demoProjectName, launcher.Project.Name).
			WithNext("in a clone of rnws: make selftest DEVICE=%s", launcher.Binding.Device.Platform)
	}
	tempDirectory, err := os.MkdirTemp("", "rnws-selftest-")
	if err != nil {
		return Report{}, err
	}
	defer os.RemoveAll(tempDirectory)
	runner := &checkRunner{env: env, in: in, launcher: launcher, driver: launcher.Binding.Driver, deviceID: launcher.Binding.Device.ID, tempDirectory: tempDirectory}
	report := Report{System: runtime.GOOS + "/" + runtime.GOARCH, Device: launcher.Binding.Device}
	if buildInfo, ok := debug.ReadBuildInfo(); ok {
		report.Version = buildInfo.Main.Version
	}
	for _, check := range runner.listChecks() {
		op.ReportProgress(ctx, "%s", check.name)
		result := check.execute(ctx)
		if ctx.Err() != nil {
			return Report{}, ctx.Err()
		}
		report.Results = append(report.Results, result)
		if result.Outcome == outcomeFailed {
			report.Failed++
		}
	}
	report.App = runner.app
	return report, nil
}

// check runs one driver operation and verifies its effect.
type check struct {
	name    string
	timeout time.Duration
	run     func(context.Context) error
}

func (c check) execute(ctx context.Context) CheckResult {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	startTime := time.Now()
	err := c.run(ctx)
	result := CheckResult{Check: c.name, Outcome: outcomePassed, Milliseconds: time.Since(startTime).Milliseconds()}
	if err == nil {
		return result
	}
	result.Outcome = outcomeFailed
	result.Detail = err.Error()
	if inconclusive, ok := errors.AsType[inconclusiveError](err); ok {
		result.Outcome = inconclusive.outcome
	} else if errors.Is(err, devices.ErrUnsupported) {
		result.Outcome = outcomeUnsupported
	}
	return result
}
