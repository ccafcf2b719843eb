// Package diff implements `rnws diff`: it records flows on a base commit and on the worktree, caches the base's
// recordings, and writes the reports. Package changes compares the recordings.
package diff

import (
	"context"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/app"
	"rnws/observe/flow"
	"rnws/observe/network"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

// ErrBaseFailed reports a base that cannot be compared with.
var ErrBaseFailed = apierror.Define("BASE_FAILED", "The base has no such app, or its app cannot be started, so nothing was compared.", "list the ignored files that the app needs in .worktreeinclude, or pass another --base")

// Diff is `rnws diff`.
var Diff = op.Define(op.Spec{
	Name:     "diff",
	Summary:  "Show what differs in flows between the base commit and this worktree",
	Hint:     "Run flows on the base commit and here; report differences",
	Examples: []string{"rnws diff login", "rnws diff login checkout --base v1.4.0 --markdown diff.md"},
	Help: "Compares elements, pixels, routes, requests, errors and render counts step by step, uncommitted edits included. " +
		"The base runs twice in a checkout of its own, to learn what varies by itself, and its result is cached. " +
		"In rnws's browser and on a device that rnws created, every run starts with the app's data cleared. " +
		"Writes an HTML report and a Markdown summary, and exits with status 1 if anything differs.",
	Tool: "diff", Effect: op.Destroy, Requires: op.Project, Replaces: op.Runtime, Timeout: 6 * time.Hour,
	AcceptsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runDiff)

// Side is the environment of the base or of the worktree, with a locked device.
type Side interface {
	flow.DeviceEnv
	NetworkOwner() network.Owner
	// ListLocalValues maps each port and path of this side to a placeholder.
	ListLocalValues() map[string]string
}

type env interface {
	Side
	Home() workspace.Home
	// IsDeviceCreated reports whether rnws has created the call's emulator or simulator for this project.
	IsDeviceCreated() bool
	// RunOnBase starts the project at commit, and calls use with the call's device.
	RunOnBase(ctx context.Context, commit string, use func(context.Context, Side) error) error
}

type diffInput struct {
	Flows    []string    `json:"flows" help:"flow ids, or the paths of flow files or directories" hint:"ids or paths" op:"positional,required"`
	Base     string      `json:"base" help:"the commit to compare with; REF... selects the merge base with REF (default: the merge base with the default branch)" hint:"git ref, else merge base" op:"nonempty"`
	Env      []string    `json:"env" short:"e" help:"set a parameter of the flows, as KEY=VALUE" hint:"KEY=VALUE" op:"secret"`
	NoCache  bool        `json:"noCache" help:"run the base even if its result is cached" hint:"rerun the base"`
	Wait     op.Duration `json:"wait" help:"the timeout for a step to find an element (default 17s)" op:"cli"`
	HTML     string      `json:"html" help:"also write the HTML report to this file" op:"cli"`
	Markdown string      `json:"markdown" help:"also write the Markdown summary to this file" op:"cli"`
}

func runDiff(ctx context.Context, env env, input diffInput) (Result, error) {
	startTime := time.Now()
	flows, err := flow.Prepare(ctx, env.Project().Root, env.Caller(), input.Flows, input.Env)
	if err != nil {
		return Result{}, err
	}
	if flows, err = removeDuplicates(flows); err != nil {
		return Result{}, err
	}
	diffSession := &session{env: env, elementTimeout: time.Duration(input.Wait)}
	repository := gitbase.Repository{Directory: env.Project().Worktree, Environ: env.Caller().Environ}
	if diffSession.base, err = repository.ResolveBase(ctx, input.Base); err != nil {
		return Result{}, err
	}
	if err := acquireDevice(ctx, env); err != nil {
		return Result{}, err
	}
	diffSession.isDeviceCreated = env.Binding().Device.Platform == devices.Web || env.IsDeviceCreated()
	if diffSession.device, err = readDeviceState(ctx, env); err != nil {
		return Result{}, err
	}
	comparisons, err := diffSession.compareFlows(ctx, flows, !input.NoCache)
	if err != nil {
		restoreApp(ctx, env)
		return Result{}, err
	}
	result := newResult(diffSession.base, comparisons)
	result.Device = env.Binding().Device.Label()
	result.Milliseconds = time.Since(startTime).Milliseconds()
	return writeReports(env, input, result, comparisons)
}

func acquireDevice(ctx context.Context, env env) error {
	if err := env.RequireMetro(ctx); err != nil {
		return err
	}
	if err := env.RequireDevice(ctx); err != nil {
		return err
	}
	_, err := env.Binding().GetOrFindApp(ctx, env.Project(), env.Caller().Environ)
	return err
}

// restoreApp launches this worktree's app unless it is running, even if ctx is canceled.
func restoreApp(ctx context.Context, env env) {
	ctx, cancelOnRelease := env.Binding().DeriveContext(context.WithoutCancel(ctx))
	defer cancelOnRelease()
	ctx, cancel := context.WithTimeout(ctx, app.LaunchTimeout)
	defer cancel()
	launcher := env.Launcher()
	if launcher.Runtimes == nil || context.Cause(env.Binding().Context()) != nil {
		return
	}
	if _, err := launcher.EnsureRunning(ctx); err != nil {
		op.Warn(ctx, "this worktree's app was not launched again: %v", err)
	}
}

// removeDuplicates retains the first of the flows from one file. Different files with one id are an error, because the
// report identifies a flow by its id.
func removeDuplicates(flows []flow.Prepared) (uniqueFlows []flow.Prepared, err error) {
	filesByID := map[string]string{}
	for _, prepared := range flows {
		switch filesByID[prepared.ID] {
		case "":
			filesByID[prepared.ID] = prepared.File
			uniqueFlows = append(uniqueFlows, prepared)
		case prepared.File:
		default:
			return nil, apierror.InvalidInput.New("%s and %s both have the id %s", filesByID[prepared.ID], prepared.File, prepared.ID).
				WithNext("compare them in separate calls, or rename one")
		}
	}
	if len(uniqueFlows) == 0 {
		return nil, apierror.InvalidInput.New("flows is empty").WithNext("rnws flow list")
	}
	return uniqueFlows, nil
}
