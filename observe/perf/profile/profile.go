// Package profile implements `profile`, which records an app's CPU usage, renders, heap or platform trace.
package profile

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/job"
	"rnws/observe/jsruntime"
	"rnws/observe/perf/cpu"
	"rnws/observe/perf/heap"
	"rnws/observe/perf/trace"
	"rnws/observe/sourcemap"
	"rnws/workspace"
)

const (
	maxDuration      = 10 * time.Minute
	operationTimeout = 3 * time.Minute // transferring a large heap snapshot is slow
)

// Errors from starting or stopping a profile.
var (
	ErrAlreadyProfiling = apierror.Define("ALREADY_PROFILING", "A profile of this kind is being recorded on the device.", "rnws profile stop")
	ErrNotProfiling     = apierror.Define("NOT_PROFILING", "The session has started no such profile on the device.", "rnws profile start cpu")
	ErrFailed           = apierror.Define("PROFILE_FAILED", "The runtime rejected the profiling request, or returned unreadable data.", "rnws reload, then start the profile again")
)

// Start is `rnws profile start`.
var Start = op.Define(op.Spec{
	Name: "profile start", Summary: "Start a CPU, React, heap or system profile",
	Examples: []string{"rnws profile start cpu"},
	Help: "With --duration, records for that duration and returns the result. Otherwise the profile runs until profile stop, the end of the " +
		"binding or of the MCP client that started it, or for 10 minutes. A heap profile takes one snapshot at the start and one at the end.",
	Tool: "profile", Action: "start", Effect: op.Act, Requires: op.Runtime, IsConcurrent: true, Timeout: operationTimeout, HasAppData: true,
}, runStart)

// Stop is `rnws profile stop`.
var Stop = op.Define(op.Spec{
	Name: "profile stop", Summary: "Stop a profile, save it, and show its summary",
	Examples: []string{"rnws profile stop"},
	Help:     "Also returns the result of a profile that has already ended.",
	Tool:     "profile", Action: "stop", Effect: op.Act, Requires: op.Project, Replaces: op.Runtime, IsConcurrent: true, Timeout: operationTimeout,
	AcceptsDevice: true, HasAppData: true,
}, runStop)

// Registry stores a project's profile jobs. The zero value is ready to use.
type Registry = job.Registry[Result]

type profileEnv interface {
	Project() workspace.Project
	Binding() *binding.Binding
	Runtime() *jsruntime.Client
	ResolveRuntime(ctx context.Context) (*jsruntime.Client, error)
	LoadSourceMap(ctx context.Context) (*sourcemap.Symbolicator, error)
	Lifetimes() binding.Lifetimes
	NewArtifact(pattern string) (*os.File, error)
	Profiles() *Registry
}

// Result is a profile's files and its summary.
type Result struct {
	Kind   string   `json:"kind"`
	IsDone bool     `json:"done"`
	Paths  []string `json:"paths" redact:"-"`
	Note   string   `json:"note,omitempty"`

	CPU   *cpu.Summary   `json:"cpu,omitempty"`
	React *RenderSummary `json:"react,omitempty"`
	Heap  *heap.Summary  `json:"heap,omitempty"`
	Trace *trace.Summary `json:"trace,omitempty"`
}

// Text returns the summary, followed by the file paths.
func (r Result) Text() string {
	var lines []string
	switch {
	case r.CPU != nil:
		lines = append(lines, r.CPU.Text())
	case r.React != nil:
		lines = append(lines, r.React.Text())
	case r.Heap != nil:
		lines = append(lines, r.Heap.Text())
	case r.Trace != nil:
		lines = append(lines, r.Trace.Text())
	}
	if r.Note != "" {
		lines = append(lines, r.Note)
	}
	lines = append(lines, r.Paths...)
	if !r.IsDone {
		lines = append(lines, "use the app, and finish with: rnws profile stop "+r.Kind)
	}
	return strings.Join(lines, "\n")
}

// profileRun is the state that a profile job copies from the call that starts it.
type profileRun struct {
	kind         string
	app          *jsruntime.Client
	binding      *binding.Binding
	symbolicator *sourcemap.Symbolicator
	root         string
	paths        []string
}

// recorder defines how one kind of profile is recorded.
type recorder struct {
	artifactPatterns []string
	record           func(p profileRun, jobCtx context.Context, onStart func(Result)) (Result, error)
}

func getRecorder(kind string, platform devices.Platform) recorder {
	traceExtension := map[devices.Platform]string{devices.Android: "perfetto-trace", devices.IOS: "trace.zip"}[platform]
	return map[string]recorder{
		"cpu":   {[]string{"cpu-*.cpuprofile"}, profileRun.recordCPU},
		"react": {[]string{"react-*.json"}, profileRun.recordReact},
		"heap":  {[]string{"first-*.heapsnapshot", "second-*.heapsnapshot"}, profileRun.recordHeap},
		"trace": {[]string{"trace-*." + cmp.Or(traceExtension, "trace.json")}, profileRun.recordTrace},
	}[kind]
}

type startInput struct {
	Kind     string      `json:"kind" help:"the kind of profile to record" hint:"what to profile" enum:"cpu,react,heap,trace" op:"positional,required"`
	Duration op.Duration `json:"duration" help:"stop profiling after this duration, such as 10s" hint:"length, as 10s"`
}

func (input startInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + time.Duration(input.Duration)
}

func runStart(ctx context.Context, env profileEnv, input startInput) (Result, error) {
	if time.Duration(input.Duration) > maxDuration {
		return Result{}, apierror.InvalidInput.New("duration is %s, but a profile can last at most %s", time.Duration(input.Duration), maxDuration).WithNext("pass a shorter --duration")
	}
	symbolicator, err := env.LoadSourceMap(ctx)
	if err != nil {
		return Result{}, err
	}
	app := env.Runtime().Clone() // the profile's calls must not pin the caller's client to a run
	lifetimes := env.Lifetimes()
	run := profileRun{kind: input.Kind, app: app, binding: env.Binding(), symbolicator: symbolicator, root: env.Project().Root}
	options := job.Options{Key: app.Device().ID + " " + input.Kind, Session: lifetimes.Session, Context: lifetimes.Client, MaxDuration: maxDuration}
	profileJob, err := env.Profiles().Start(options, func() (job.RunFunc[Result], error) { return run.createArtifacts(env) })
	if errors.Is(err, job.ErrAlreadyRunning) {
		err = ErrAlreadyProfiling.New("a %s profile is being recorded on %s", input.Kind, app.ShortDeviceName()).WithNext("rnws profile stop %s", input.Kind)
	}
	if err != nil {
		return Result{}, err
	}
	return profileJob.Wait(ctx, time.Duration(input.Duration))
}

// createArtifacts creates the profile's files and returns the job's function. That function deletes the files that its
// result does not list.
func (p profileRun) createArtifacts(env profileEnv) (job.RunFunc[Result], error) {
	kindRecorder := getRecorder(p.kind, p.app.Device().Platform)
	for _, pattern := range kindRecorder.artifactPatterns {
		file, err := env.NewArtifact(pattern)
		if err != nil {
			return nil, err
		}
		p.paths = append(p.paths, file.Name())
		if file.Close() != nil {
			return nil, apierror.Internal.New("cannot write %s", file.Name())
		}
	}
	return func(jobCtx context.Context, onStart func(Result)) (Result, error) {
		result, err := kindRecorder.record(p, jobCtx, func(initialResult Result) {
			initialResult.Kind = p.kind
			initialResult.Paths = append([]string{}, initialResult.Paths...)
			onStart(initialResult)
		})
		for _, path := range p.paths {
			if !slices.Contains(result.Paths, path) {
				_ = os.Remove(path) // on failure, gc deletes the file later
			}
		}
		result.Kind = p.kind
		result.IsDone = true
		return result, err
	}, nil
}

// waitForStop blocks until jobCtx is canceled, and returns a context for collecting the profile.
func waitForStop(jobCtx context.Context) (context.Context, context.CancelFunc) {
	<-jobCtx.Done()
	timeout := 10 * time.Second // no caller is waiting for the result, and the supervisor may be shutting down
	if job.IsFinishRequested(jobCtx) {
		timeout = operationTimeout
	}
	return context.WithTimeout(context.WithoutCancel(jobCtx), timeout)
}

type stopInput struct {
	Kind string `json:"kind" help:"the kind of profile to stop; required if several profiles are running" enum:"cpu,react,heap,trace" op:"positional"`
}

func runStop(ctx context.Context, env profileEnv, input stopInput) (Result, error) {
	// A trace continues after the app crashes, so fall back to the bound device.
	app, err := env.ResolveRuntime(ctx)
	var deviceID string
	switch {
	case err == nil:
		deviceID = app.Device().ID
	case env.Binding() != nil:
		deviceID = env.Binding().Device.ID
	default:
		return Result{}, err
	}
	var keys []string
	for kind := range strings.FieldsSeq(cmp.Or(input.Kind, "cpu react heap trace")) {
		keys = append(keys, deviceID+" "+kind)
	}
	jobs := slices.DeleteFunc(env.Profiles().Find(keys...), func(profileJob *job.Job[Result]) bool { return profileJob.Session != env.Lifetimes().Session })
	runningJobs := slices.DeleteFunc(slices.Clone(jobs), func(profileJob *job.Job[Result]) bool { return !profileJob.IsRunning() })
	switch {
	case len(jobs) == 0:
		return Result{}, ErrNotProfiling.New("this session has started no such profile on %s", deviceID).WithNext("rnws profile start %s", cmp.Or(input.Kind, "cpu"))
	case len(runningJobs) > 1:
		return Result{}, apierror.InvalidInput.New("%d profiles are being recorded, so kind is required", len(runningJobs)).
			WithNext("rnws profile stop%s", strings.TrimPrefix(runningJobs[0].Key, deviceID))
	case len(runningJobs) == 1:
		return runningJobs[0].Finish(ctx)
	default:
		return jobs[len(jobs)-1].Finish(ctx)
	}
}
