// Package verify implements `rnws verify`, which returns one pass or fail result for the difference between a worktree
// and its base.
package verify

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle/bundle"
	"rnws/lifecycle/metro"
	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/jsruntime"
)

// Verify is `rnws verify`.
var Verify = op.Define(op.Spec{
	Name:    "verify",
	Summary: "Check that the current change works, and that its code ran",
	Hint:    "Run before you say done: checks bundle, errors, flows and that changed code ran",
	Help: "A file counts as executed if one of its changed functions has run since its last edit, in a flow or manually. An import is enough only " +
		"if nothing but top-level code changed. A file that cannot be measured, such as native code, is unknown and does not pass. " +
		"Without FLOWS, the saved and locked flows are considered. A flow is skipped only if its last recorded run shows that the change cannot affect it. " +
		"Exits with status 1 unless every check passes.",
	Examples: []string{"rnws verify", "rnws verify --base origin/main... --junit verify.xml", `rnws verify checkout --ignore "android/**"`},
	Tool:     "verify", Effect: op.Act, Requires: op.Project, Replaces: op.Runtime, Timeout: 6 * time.Hour,
	AcceptsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runVerify)

type verifyEnv interface {
	recorderEnv
	Bundler() bundle.Builder
	ErrorMapper() *errorlog.Mapper
	WaitForEchoedErrors(ctx context.Context)
}

type verifyInput struct {
	Flows        []string    `json:"flows" help:"the flows to consider, as ids, files or directories (default: all saved and locked flows)" hint:"ids, else all" op:"positional"`
	Base         string      `json:"base" help:"the git ref to compare with; REF... selects its merge base with HEAD (default: the merge base with the default branch)" hint:"git ref" op:"nonempty"`
	Ignore       []string    `json:"ignore" help:"a path or glob, relative to the app, of changed files that need not run" hint:"globs that need not run"`
	IgnoreErrors []string    `json:"ignoreError" help:"a text in the message of an expected error" hint:"expected error texts"`
	Env          []string    `json:"env" short:"e" help:"set a flow parameter, as KEY=VALUE" hint:"KEY=VALUE" op:"secret"`
	AllFlows     bool        `json:"allFlows" help:"run every flow, regardless of its record" op:"cli"`
	Wait         op.Duration `json:"wait" help:"the timeout for a flow's step to find an element (default 17s)" op:"cli"`
	JUnit        string      `json:"junit" help:"write JUnit XML to this file" op:"cli"`
}

func (in verifyInput) validate() error {
	for _, glob := range in.Ignore {
		if glob == "" || !doublestar.ValidatePattern(filepath.ToSlash(glob)) {
			return apierror.InvalidInput.New("ignore: %.200q is not a valid glob", glob).WithNext(`for example: --ignore "android/**"`)
		}
	}
	if slices.Contains(in.IgnoreErrors, "") {
		return apierror.InvalidInput.New("ignoreError: an empty text would match every error").WithNext("pass a part of the error's message")
	}
	return nil
}

// verification is the state of one call.
type verification struct {
	analyzer
	env        verifyEnv
	input      verifyInput
	startTime  time.Time
	candidates []flow.Candidate
	files      []analyzedFile
	result     Result
}

func runVerify(ctx context.Context, env verifyEnv, input verifyInput) (Result, error) {
	v, err := newVerification(ctx, env, input)
	if err != nil {
		return Result{}, err
	}
	if err := v.runChecks(ctx); err != nil {
		return Result{}, err
	}
	v.result.Passed = !slices.ContainsFunc(v.result.Checks, func(check Check) bool { return !check.Passed })
	if input.JUnit != "" {
		v.result.JUnit, err = flow.WriteTestCases(env, input.JUnit, v.result.listTestCases(), v.startTime)
	}
	return v.result, err
}

// newVerification validates the input, and then resolves Metro and the device.
func newVerification(ctx context.Context, env verifyEnv, input verifyInput) (v *verification, err error) {
	v = &verification{env: env, input: input, startTime: time.Now(), result: Result{Files: []FileResult{}, Ignored: []IgnoredFile{}, Flows: []FlowResult{}}}
	v.analyzer = analyzer{worktree: newWorktree(env.Project(), env.Caller().Environ), modules: map[string]bool{}, callFiles: map[string]string{}}
	if err := input.validate(); err != nil {
		return nil, err
	}
	if v.result.Base, err = v.ResolveBase(ctx, input.Base); err != nil {
		return nil, err
	}
	if v.candidates, err = flow.ListCandidates(ctx, v.project.Root, env.Caller(), input.Flows, input.Env); err != nil {
		return nil, err
	}
	for _, candidate := range v.candidates {
		for path := range candidate.Texts {
			v.callFiles[path] = "a flow"
		}
	}
	if input.JUnit != "" {
		v.callFiles[env.Caller().ResolvePath(input.JUnit)] = "the JUnit report"
	}
	if err := env.RequireMetro(ctx); err != nil {
		return nil, err
	}
	v.metro = env.Bundler().Client
	v.platform, err = v.resolvePlatform(ctx)
	return v, err
}

// resolvePlatform also locks the bound device, if there is one.
func (v *verification) resolvePlatform(ctx context.Context) (string, error) {
	app, err := v.env.ResolveRuntime(ctx)
	platform := devices.Remote
	switch {
	case err == nil:
		platform = app.Device().Platform
	case !errors.Is(err, jsruntime.ErrNoRuntime):
		return "", err
	case v.env.Binding() != nil:
		platform = v.env.Binding().Device.Platform
	}
	if slices.Contains([]devices.Platform{devices.Android, devices.IOS, devices.Web}, platform) {
		return string(platform), nil
	}
	return cmp.Or(v.env.Bundler().LastPlatform, string(devices.IOS)), nil
}

func (v *verification) runChecks(ctx context.Context) error {
	changedFiles, err := v.listChangedFiles(ctx, v.result.Base.Commit)
	if err != nil {
		return err
	}
	if len(changedFiles) == 0 {
		op.Warn(ctx, "no file differs from %s; to check committed work, pass an earlier --base", v.result.Base)
	}
	bundleResult, err := v.checkBundle(ctx)
	if err != nil {
		return err
	}
	if err := v.analyzeFiles(ctx, changedFiles, bundleResult.Passed); err != nil {
		return err
	}

	freshResult := newSkippedCheck(freshCheck, "the app does not bundle")
	flowsResult := newSkippedCheck(flowsCheck, "the app does not run the code on disk")
	if bundleResult.Passed {
		if freshResult, err = v.checkFreshness(ctx); err != nil {
			return err
		}
	}
	if freshResult.Passed {
		flowResults, err := v.runFlows(ctx)
		if err != nil {
			return err
		}
		v.result.Flows = append(v.result.Flows, flowResults...)
		flowsResult = checkFlows(flowResults)
	}

	times, err := v.evaluateFiles(ctx)
	if err != nil {
		return err
	}
	v.env.WaitForEchoedErrors(ctx)
	errorsResult, err := checkErrors(ctx, v.env.ErrorMapper(), times, v.input.IgnoreErrors)
	if err != nil {
		return err
	}
	editedName, err := v.findConcurrentEdit(ctx)
	if editedName != "" && freshResult.Passed {
		freshResult = Check{Name: freshCheck, Detail: editedName + " changed during this call; verify again"}
	}
	v.result.Checks = []Check{bundleResult, freshResult, flowsResult, errorsResult, checkFiles(v.result.Files)}
	return err
}

func newSkippedCheck(name, reason string) Check {
	return Check{Name: name, IsSkipped: true, Detail: reason}
}

// requestInstrumentation returns an empty status for a Metro without the preload.
func (v *verification) requestInstrumentation(ctx context.Context, hashes map[string]string) (metro.InstrumentationStatus, error) {
	status, err := v.metro.RequestInstrumentation(ctx, v.platform, hashes)
	if errors.Is(err, metro.ErrNotServed) {
		return status, nil
	}
	return status, err
}

func (v *verification) analyzeFiles(ctx context.Context, changedFiles []changedFile, hasBundle bool) error {
	status, err := v.requestInstrumentation(ctx, nil)
	if err != nil {
		return err
	}
	for _, name := range status.Modules {
		v.modules[name] = true
	}
	v.hasBundle = hasBundle
	for index, changed := range changedFiles {
		op.ReportProgress(ctx, "comparing file %d of %d", index+1, len(changedFiles))
		file, err := v.analyzeFile(ctx, changed, v.result.Base.Commit)
		if err != nil {
			return err
		}
		v.files = append(v.files, file)
	}
	return nil
}

// evaluateFiles adds each changed file to the result, and returns the times of the edits.
func (v *verification) evaluateFiles(ctx context.Context) (editTimes, error) {
	v.flushEvents(ctx)
	status, err := v.requestInstrumentation(ctx, nil)
	times := editTimes{byFile: map[string]time.Time{}}
	otherEditTime := v.startTime // of the files outside the bundle, whose edits do not replace the running code
	for _, file := range v.files {
		fileStatus := v.env.Coverage().GetStatus(file.name, file.hash, file.baseHash)
		switch {
		case file.ignoreReason != "":
			v.result.Ignored = append(v.result.Ignored, IgnoredFile{file.name, file.ignoreReason})
			continue
		case matchesIgnoreGlob(v.input.Ignore, file.name):
			v.result.Ignored = append(v.result.Ignored, IgnoredFile{file.name, "excluded by --ignore"})
		default:
			v.result.Files = append(v.result.Files, v.evaluateFile(file, fileStatus.Executed, status.Instrumented[file.name]))
		}
		otherEditTime = getEarliest(otherEditTime, file.modTime)
		if v.modules[file.name] {
			// A save of the same content is not an edit.
			times.addFile(file.name, getEarliest(file.modTime, fileStatus.LoadTime, v.startTime), fileStatus.ChangeTime)
		}
	}
	times.firstEditTime = getEarliest(times.firstEditTime, v.findFirstIndirectEdit(v.files))
	if len(times.byFile) == 0 {
		times.firstEditTime = getEarliest(times.firstEditTime, otherEditTime)
		times.lastEditTime = times.firstEditTime
	}
	return times, err
}

// findConcurrentEdit returns the name of a file that can affect the app and has changed since it was analyzed, or "".
func (v *verification) findConcurrentEdit(ctx context.Context) (string, error) {
	currentFiles, err := v.listChangedFiles(ctx, v.result.Base.Commit)
	analyzedHashes := map[string]string{}
	for _, file := range v.files {
		if !file.isUnrelated {
			analyzedHashes[file.name] = file.hash
		}
	}
	for _, file := range currentFiles {
		if v.describeUnrelated(file) != "" {
			continue
		}
		hash, isAnalyzed := analyzedHashes[file.name]
		// A flow may write a file, such as a screenshot, that is not part of the app.
		if isAnalyzed && hash != file.hash || !isAnalyzed && (v.modules[file.name] || v.getCategory(file) != "") {
			return file.name, err
		}
		delete(analyzedHashes, file.name)
	}
	if len(analyzedHashes) > 0 {
		return slices.Min(slices.Collect(maps.Keys(analyzedHashes))), err
	}
	return "", err
}
