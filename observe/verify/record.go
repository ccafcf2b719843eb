package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"rnws/internal/op"
	"rnws/locks"
	"rnws/observe/coverage"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/freshness"
	"rnws/observe/inject"
	"rnws/workspace"
)

// recordTimeout limits the time that recording adds to a flow.
const recordTimeout = 10 * time.Second

// flowRecord describes what the last run of a flow executed on one platform.
type flowRecord struct {
	FlowHash string `json:"flowHash"`
	Problem  string `json:"problem,omitempty"` // why the run cannot show what the flow depends on; the other fields are then empty

	Commit        string            `json:"commit,omitempty"`
	LocalHashes   map[string]string `json:"localHashes,omitempty"` // of worktree.listLocalFiles, by path
	LoadedModules []string          `json:"loadedModules,omitempty"`
	// Functions has the fingerprints of the functions that may have run in each instrumented module, by Outline.ListKeys.
	Functions map[string]map[string]string `json:"functions,omitempty"`
}

func getRecordPath(tracker *coverage.Tracker, platform, flowID string) string {
	return filepath.Join(tracker.Directory(), "flows", fmt.Sprintf("%s-%.12x.json", platform, sha256.Sum256([]byte(flowID))))
}

type recorderEnv interface {
	flow.DeviceEnv
	Project() workspace.Project
	Coverage() *coverage.Tracker
	Freshness() *freshness.Tracker
}

// flowRecorder observes one run of a flow.
type flowRecorder struct {
	env       recorderEnv
	startTime time.Time
	// firstCommand is the first command that depends on the app or launches it.
	firstCommand string
}

// RecordFlow is a flow.Observer that stores what each run executes, by which verify selects flows.
func RecordFlow(_ context.Context, deviceEnv flow.DeviceEnv, id string, bundle maestro.Bundle) (flow.RunObserver, error) {
	env, ok := deviceEnv.(recorderEnv)
	if !ok {
		return flow.RunObserver{}, fmt.Errorf("the environment %T cannot record flows", deviceEnv)
	}
	recorder := &flowRecorder{env: env, startTime: time.Now()}
	device := env.Binding().Device
	stopWatching := env.Coverage().WatchDevice(device.Key())
	return flow.RunObserver{Steps: recorder, OnEnd: func(ctx context.Context, result flow.RunResult) {
		recordCtx, cancel := context.WithTimeout(ctx, recordTimeout)
		defer cancel()
		record, err := recorder.createRecord(recordCtx, result, stopWatching())
		if err != nil {
			record = flowRecord{Problem: err.Error()}
		}
		record.FlowHash = bundle.Hash()
		path := getRecordPath(env.Coverage(), string(device.Platform), id)
		if err := locks.WriteRecord(path, record); err != nil {
			op.Warn(ctx, "cannot store what %s executed: %v", id, errors.Join(err, locks.RemoveFile(path)))
		}
	}}, nil
}

func (r *flowRecorder) BeforeStep(_ context.Context, step replay.ObservedStep) {
	setupCommands := []string{"stopApp", "killApp", "clearState", "clearKeychain", "setPermissions", "setLocation", "runScript", "evalScript"}
	if r.firstCommand == "" && !slices.Contains(setupCommands, step.Command) {
		r.firstCommand = step.Command
	}
}

func (*flowRecorder) AfterStep(context.Context, replay.ObservedStep, error) {}

// createRecord returns an error that completes the sentence "It runs because ...", if the run has no usable record.
func (r *flowRecorder) createRecord(ctx context.Context, result flow.RunResult, activity coverage.Activity) (flowRecord, error) {
	runIDs := slices.Compact(activity.RunIDs)
	switch {
	case result.Outcome != flow.Passed:
		return flowRecord{}, errors.New("its last run did not pass")
	case result.HasParameterValues:
		return flowRecord{}, errors.New("its last run had parameters, which are not stored")
	case r.firstCommand != "launchApp" || len(runIDs) == 0:
		return flowRecord{}, errors.New("it does not start by launching the app, so it depends on what ran before it")
	case len(runIDs) > 1:
		return flowRecord{}, errors.New("the app restarted during its last run")
	case activity.HasRefreshed:
		return flowRecord{}, errEditedDuringRun
	}
	record, err := r.readExecution(ctx, runIDs[0])
	if err != nil && !errors.Is(err, errEditedDuringRun) {
		return record, fmt.Errorf("its last run was not recorded: %s", r.env.Timeline().Redactor().Text(err.Error()))
	}
	return record, err
}

var errEditedDuringRun = errors.New("a file changed during its last run")

func (r *flowRecorder) readExecution(ctx context.Context, runID string) (flowRecord, error) {
	app, err := r.env.ResolveRuntime(ctx)
	if err != nil {
		return flowRecord{}, err
	}
	execution, err := inject.GetExecution(ctx, app)
	if err != nil {
		return flowRecord{}, err
	}
	if app.CurrentRunID() != runID {
		return flowRecord{}, errors.New("the app has reloaded")
	}
	if status := r.env.Freshness().CheckRun(ctx, runID); status.State != freshness.Fresh {
		return flowRecord{}, errors.New(status.Summary())
	}
	project := r.env.Project()
	sources := analyzer{worktree: newWorktree(project, r.env.Caller().Environ), metro: app.Metro(), platform: string(r.env.Binding().Device.Platform)}
	record := flowRecord{Commit: project.Commit, LocalHashes: map[string]string{}, LoadedModules: execution.LoadedModules}
	if record.Commit == "" {
		return record, errors.New("the project has no git commit")
	}
	files, err := sources.listLocalFiles(ctx, record.Commit)
	if err != nil {
		return record, err
	}
	for _, file := range files {
		if file.modTime.After(r.startTime) && matchRules(unrelatedRules, file.path) == "" {
			return record, errEditedDuringRun
		}
		record.LocalHashes[file.path] = file.hash
	}
	record.Functions, err = sources.describeHits(ctx, execution.Hits)
	return record, err
}

// describeHits returns flowRecord.Functions. It omits a module whose hits do not describe its file, so that any change
// of that file affects the flow.
func (a analyzer) describeHits(ctx context.Context, hits []inject.Hit) (map[string]map[string]string, error) {
	if len(hits) == 0 {
		return nil, nil
	}
	status, err := a.metro.RequestInstrumentation(ctx, a.platform, nil)
	if err != nil {
		return nil, err
	}
	hitsByModule := map[string][]inject.Hit{}
	for _, hit := range hits {
		hitsByModule[hit.File] = append(hitsByModule[hit.File], hit)
	}
	functions := map[string]map[string]string{}
	for name, instrumentation := range status.Instrumented {
		moduleHits := hitsByModule[name]
		if len(moduleHits) == 0 || slices.ContainsFunc(moduleHits, func(hit inject.Hit) bool { return hit.Hash != instrumentation.Hash }) {
			continue
		}
		file := a.describeModule(name)
		outline, problem, err := a.readOutline(ctx, file)
		if err != nil {
			return nil, err
		}
		if problem != "" || file.hash != instrumentation.Hash {
			continue
		}
		functions[name] = map[string]string{}
		for index, key := range outline.ListKeys() {
			hasHit := slices.ContainsFunc(moduleHits, func(hit inject.Hit) bool { return hit.Index == index })
			if hasHit || explainUnmeasured(instrumentation, index, a.platform) != "" {
				functions[name][key] = outline[index].Fingerprint
			}
		}
	}
	return functions, nil
}
