package diff

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/locks"
	"rnws/observe/diff/changes"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/workspace/gitbase"
)

// environmentCodes are failures of the device or of rnws. Unlike a bundle that does not build, they are not a change.
var environmentCodes = []apierror.Code{
	devices.ErrCommand, devices.ErrNotReady, devices.ErrNotInstalled, devices.ErrUnsupported, apierror.Internal, apierror.DiskFull,
}

// session is one call of Diff.
type session struct {
	env             env
	base            gitbase.Base
	device          deviceState
	elementTimeout  time.Duration
	isDeviceCreated bool // the device is a browser, an emulator or a simulator that rnws has created
}

// flowComparison is the state of one flow in a session.
type flowComparison struct {
	flow.Prepared
	cachePath string
	baseline  *changes.Baseline // nil until it is loaded or recorded
	isCached  bool
	current   changes.Recording
	result    changes.Result
}

// compareFlows runs the base for the flows whose results are not cached, and then this worktree.
func (s *session) compareFlows(ctx context.Context, flows []flow.Prepared, usesCache bool) (comparisons []*flowComparison, err error) {
	var uncachedComparisons []*flowComparison
	for _, prepared := range flows {
		comparison := &flowComparison{Prepared: prepared, cachePath: s.getCachePath(prepared)}
		if usesCache {
			comparison.baseline = loadBaseline(comparison.cachePath)
		}
		comparison.isCached = comparison.baseline != nil
		if !comparison.isCached {
			uncachedComparisons = append(uncachedComparisons, comparison)
		}
		comparisons = append(comparisons, comparison)
	}
	if len(uncachedComparisons) > 0 {
		err := s.env.RunOnBase(op.WithLabel(ctx, "base"), s.base.Commit, func(ctx context.Context, side Side) error {
			return s.recordBaselines(ctx, side, uncachedComparisons)
		})
		if err != nil {
			return nil, err
		}
	}
	for _, comparison := range comparisons {
		if err := s.compareWithBaseline(op.WithLabel(ctx, comparison.ID), comparison); err != nil {
			return nil, err
		}
	}
	return comparisons, nil
}

func (s *session) recordBaselines(ctx context.Context, side Side, comparisons []*flowComparison) error {
	if err := cmp.Or(s.device.applyTo(ctx, side.Binding()), side.Network().ReplaceRules(side.NetworkOwner(), side.Binding().Device, s.device.Mocks)); err != nil {
		return err
	}
	for _, comparison := range comparisons {
		err := op.RunStage(ctx, comparison.ID, func(ctx context.Context) (string, error) {
			return "ran twice", s.recordBaseline(op.WithLabel(ctx, comparison.ID), side, comparison)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// recordBaseline runs the flow twice on the base, and caches the result unless the runs end differently.
func (s *session) recordBaseline(ctx context.Context, side Side, comparison *flowComparison) error {
	baseSanitizer := newSanitizer(comparison.ParameterValues, side.Timeline().Redactor(), s.env.Timeline().Redactor())
	var recordings [2]changes.Recording
	for index := range recordings {
		recording, result, err := s.recordRun(ctx, side, comparison.Prepared, screenObserver{env: side, sanitizer: baseSanitizer})
		if err != nil {
			return err
		}
		if err := s.checkBaseResult(result, baseSanitizer); err != nil {
			return err
		}
		recordings[index] = recording
	}
	recordings[0] = baseSanitizer.sanitizeRecording(recordings[0]) // the second run may have revealed more secrets
	baseline, err := changes.NewBaseline(recordings[0], recordings[1])
	if err := cmp.Or(err, fillHiddenAreas(baseline.First)); err != nil {
		return err
	}
	comparison.baseline = &baseline
	if !baseline.IsReproducible() {
		return locks.RemoveFile(comparison.cachePath)
	}
	if err := locks.WriteRecord(comparison.cachePath, baseline); err != nil {
		op.Warn(ctx, "the result of the base is not cached: %v", err)
	}
	return nil
}

// checkBaseResult returns an error if the run did not exercise the base's app.
func (s *session) checkBaseResult(result flow.RunResult, baseSanitizer sanitizer) error {
	switch result.Outcome {
	case flow.Broken:
		return ErrBaseFailed.New("%s cannot run on the base %s: %s", result.ID, s.base, baseSanitizer.sanitizeText(result.Failure.FormatSummary())).
			WithNext("check that rnws flow run passes here, and pass another --base if that commit is broken")
	case flow.Skipped:
		return apierror.InvalidInput.New("%s has nothing to compare: %s", result.ID, result.Reason).WithNext("pass a flow for this platform")
	default:
		return nil
	}
}

func (s *session) compareWithBaseline(ctx context.Context, comparison *flowComparison) error {
	worktreeSanitizer := newSanitizer(comparison.ParameterValues, s.env.Timeline().Redactor())
	observer := screenObserver{env: s.env, sanitizer: worktreeSanitizer, comparer: changes.NewComparer(*comparison.baseline, s.env.ListLocalValues())}
	recording, result, err := s.recordRun(ctx, s.env, comparison.Prepared, observer)
	if err != nil {
		return err
	}
	if result.Outcome == flow.Broken && slices.Contains(environmentCodes, result.Failure.Code) {
		return result.Failure.Code.New("%s could not run: %s", result.ID, result.Failure.FormatSummary()).WithNext("%s", cmp.Or(result.Failure.Next, "rnws status"))
	}
	comparison.current = recording
	// This run may have revealed secrets that were unknown when the base ran.
	comparison.baseline.First = worktreeSanitizer.sanitizeRecording(comparison.baseline.First)
	comparison.baseline.Second = worktreeSanitizer.sanitizeRecording(comparison.baseline.Second)
	comparison.result, err = changes.NewComparer(*comparison.baseline, comparison.current.LocalValues).Compare(comparison.current)
	return err
}

// recordRun runs the flow on side, starting from a stopped app.
func (s *session) recordRun(ctx context.Context, side Side, prepared flow.Prepared, observer screenObserver) (changes.Recording, flow.RunResult, error) {
	if err := s.resetApp(ctx, side, prepared); err != nil {
		return changes.Recording{}, flow.RunResult{}, err
	}
	runCtx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	runRecorder := newRecorder(observer, prepared, abort)
	observedCtx := flow.WithObserver(runCtx, func(context.Context, flow.DeviceEnv, string, maestro.Bundle) (flow.RunObserver, error) {
		return flow.RunObserver{Steps: runRecorder}, nil
	})
	result, err := prepared.Replay(observedCtx, side, s.elementTimeout)
	if err := cmp.Or(context.Cause(runCtx), err); err != nil {
		return changes.Recording{}, result, err
	}
	recording, err := runRecorder.finishRecording(runCtx, result)
	recording.LocalValues = side.ListLocalValues()
	if changesDevice(prepared) {
		err = errors.Join(err, s.device.applyTo(ctx, side.Binding()))
	}
	return recording, result, err
}
