package diff

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/textfmt"
	"rnws/observe/diff/changes"
	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/network"
	"rnws/observe/timeline"
)

// maxCheckpoints limits the screenshots that one run retains in memory.
const maxCheckpoints = 300

// passiveCommands, like the assertions, do not act on the app.
var passiveCommands = []string{
	"extendedWaitUntil", "waitForAnimationToEnd", "copyTextFrom", "setClipboard", "evalScript", "runScript", "startRecording", "stopRecording",
	"extractTextWithAI",
}

// isPassive reports whether step belongs to the checkpoint of the step before it. An action's effect is observed after
// the assertions that follow it, because those are how a flow waits for the app.
func isPassive(step *maestro.Step) bool {
	return strings.HasPrefix(step.Command, "assert") || slices.Contains(passiveCommands, step.Command)
}

// startsApp reports whether the screen before step is irrelevant, if step is the first of its flow.
func startsApp(step *maestro.Step) bool {
	return slices.Contains([]string{"launchApp", "clearState", "clearKeychain", "stopApp", "killApp", "setPermissions"}, step.Command)
}

// recorder records one run of a flow. It implements replay.StepObserver.
type recorder struct {
	observer screenObserver
	abort    context.CancelCauseFunc // ends the run if it cannot be recorded

	checkpoints []changes.Checkpoint
	startSeqs   []int64 // for each checkpoint, the seq of the last event before it
	isOpen      bool    // the last checkpoint has not been observed yet
	// isAfterScroll is set if the last step was a scrollUntilVisible that passed. It sends no input if its element is visible.
	isAfterScroll bool

	stepIDs         map[*maestro.Step]int // the index of each step in the flow's Walk
	executionCounts map[*maestro.Step]int
	currentStep     changes.Step
	passedStepCount int
	failures        []recordedFailure
}

// recordedFailure is a failed step that is not optional. A retry may follow it.
type recordedFailure struct {
	changes.StepFailure
	checkpointCount int
	endSeq          int64
}

func newRecorder(observer screenObserver, prepared flow.Prepared, abort context.CancelCauseFunc) *recorder {
	r := &recorder{observer: observer, abort: abort, stepIDs: map[*maestro.Step]int{}, executionCounts: map[*maestro.Step]int{}}
	prepared.Walk(func(step *maestro.Step) { r.stepIDs[step] = len(r.stepIDs) })
	r.openCheckpoint(changes.Step{Key: "start", Command: "the start of the app"})
	return r
}

func (r *recorder) getLastCheckpoint() *changes.Checkpoint {
	return &r.checkpoints[len(r.checkpoints)-1]
}

func (r *recorder) openCheckpoint(step changes.Step) {
	r.checkpoints = append(r.checkpoints, changes.Checkpoint{Step: step, StartTime: time.Now()})
	r.startSeqs = append(r.startSeqs, r.observer.env.Timeline().LatestSeq())
	r.isOpen = true
}

func (r *recorder) closeCheckpoint(ctx context.Context) {
	if !r.isOpen || ctx.Err() != nil {
		return
	}
	r.isOpen = false
	var reusableScreen changes.Screen
	if r.isAfterScroll { // the scroll has opened a checkpoint, so there are at least two
		reusableScreen = r.checkpoints[len(r.checkpoints)-2].Screen
	}
	if err := r.observer.observeCheckpoint(ctx, r.getLastCheckpoint(), r.startSeqs[len(r.startSeqs)-1], reusableScreen); err != nil {
		r.abort(err)
	}
}

// BeforeStep observes the effect of the previous action if step is another one.
func (r *recorder) BeforeStep(ctx context.Context, step replay.ObservedStep) {
	isFirstStep := r.currentStep.Key == ""
	r.executionCounts[step.Step]++
	key := fmt.Sprintf("%d.%d", r.stepIDs[step.Step], r.executionCounts[step.Step])
	r.currentStep = changes.Step{Key: key, Number: step.Number, Command: r.observer.sanitizer.sanitizeText(step.String())}
	switch {
	case isFirstStep && (isPassive(step.Step) || startsApp(step.Step)):
		r.getLastCheckpoint().Step = r.currentStep
	case isPassive(step.Step):
	case len(r.checkpoints) == maxCheckpoints:
		r.abort(apierror.InvalidInput.New("the flow performs more than %d actions, which is the limit of diff", maxCheckpoints).WithNext("split the flow"))
	default:
		r.closeCheckpoint(ctx)
		r.openCheckpoint(r.currentStep)
	}
}

// AfterStep observes the screen on which step failed, before a retry or onFlowComplete changes it.
func (r *recorder) AfterStep(ctx context.Context, step replay.ObservedStep, stepErr error) {
	r.isAfterScroll = stepErr == nil && step.Command == "scrollUntilVisible"
	if stepErr == nil {
		r.passedStepCount++
		return
	}
	message := textfmt.FirstLine(r.observer.sanitizer.sanitizeText(apierror.From(stepErr).Message))
	failure := changes.StepFailure{Step: r.currentStep, Message: message, PassedStepCount: r.passedStepCount}
	checkpoint := r.getLastCheckpoint()
	checkpoint.IsIncomplete = checkpoint.IsIncomplete || checkpoint.Key == failure.Key
	if !maestro.IsFalse(step.Args["optional"]) {
		checkpoint.OptionalFailures = append(checkpoint.OptionalFailures, failure)
		return
	}
	r.closeCheckpoint(ctx)
	r.failures = append(r.failures, recordedFailure{failure, len(r.checkpoints), r.observer.env.Timeline().LatestSeq()})
}

// finishRecording returns the recording of the run that ended with result. It omits the steps after a failure.
func (r *recorder) finishRecording(ctx context.Context, result flow.RunResult) (changes.Recording, error) {
	if result.Failure != nil && r.currentStep.Key == "" {
		r.getLastCheckpoint().IsIncomplete = true
	}
	r.isAfterScroll = false // no later screenshot would show the pixels that changed without a render, such as a loaded image
	r.closeCheckpoint(ctx)
	if ctx.Err() != nil {
		return changes.Recording{}, context.Cause(ctx)
	}
	recording := changes.Recording{Checkpoints: r.checkpoints}
	seqs := append(slices.Clone(r.startSeqs), r.observer.env.Timeline().LatestSeq())
	if result.Failure != nil {
		failure := r.findFailure(result.Failure, seqs[len(seqs)-1])
		recording.Failure = &failure.StepFailure
		recording.Checkpoints = r.checkpoints[:failure.checkpointCount]
		seqs[failure.checkpointCount] = failure.endSeq
	}
	recordedRequestKeys := map[string]bool{}
	for index := range recording.Checkpoints {
		query := timeline.Query{Device: timeline.NewDeviceFilter(r.observer.env.Binding().Device.Key()), After: seqs[index], Before: seqs[index+1] + 1}
		checkpoint := &recording.Checkpoints[index]
		if err := cmp.Or(r.addRequests(ctx, checkpoint, query, recordedRequestKeys), r.addErrors(ctx, checkpoint, query)); err != nil {
			return changes.Recording{}, err
		}
	}
	markErrorEffects(recording.Checkpoints, r.observer.env.Binding().Device.Platform)
	return r.observer.sanitizer.sanitizeRecording(recording), nil
}

// findFailure returns the recorded failure that ended the flow. A condition or an argument can fail without a leaf step.
func (r *recorder) findFailure(failure *replay.Failure, endSeq int64) recordedFailure {
	for _, recorded := range slices.Backward(r.failures) {
		if recorded.Number == failure.Step {
			return recorded
		}
	}
	step := changes.Step{Key: fmt.Sprintf("line %d of step %d", failure.Line, failure.Step), Number: failure.Step, Command: cmp.Or(failure.Command, r.checkpoints[0].Command)}
	stepFailure := changes.StepFailure{Step: step, Message: textfmt.FirstLine(failure.Message), PassedStepCount: r.passedStepCount}
	return recordedFailure{stepFailure, len(r.checkpoints), endSeq}
}

// addRequests adds the requests that started in the range of query, with their final statuses.
func (r *recorder) addRequests(ctx context.Context, checkpoint *changes.Checkpoint, query timeline.Query, recordedKeys map[string]bool) error {
	requests, err := r.observer.env.Network().ReadRequests(ctx, query)
	slices.SortStableFunc(requests, func(a, b network.Request) int { return a.StartTime.Compare(b.StartTime) })
	for _, request := range requests {
		if request.Via == network.ViaReplay || request.Key != "" && recordedKeys[request.Key] {
			continue
		}
		recordedKeys[request.Key] = true
		for _, operation := range request.SplitByOperation() {
			checkpoint.Requests = append(checkpoint.Requests, changes.Request{Endpoint: operation.FormatEndpoint(), Status: formatStatus(operation), StartTime: request.StartTime})
		}
	}
	return err
}

func formatStatus(request network.Request) string {
	const minErrorStatus = 400
	switch {
	case request.State == network.Failed:
		return "failed"
	case request.State != network.Done || request.Status == 0:
		return ""
	case request.HasFailed() && request.Status < minErrorStatus:
		return strconv.Itoa(request.Status) + " with GraphQL errors"
	default:
		return strconv.Itoa(request.Status)
	}
}

// addErrors adds the errors in the range of query. A native crash only describes the failed screen, because the device's
// log is recorded for one side only.
func (r *recorder) addErrors(ctx context.Context, checkpoint *changes.Checkpoint, query timeline.Query) error {
	errorGroups, err := r.observer.env.ErrorMapper().ReadGroups(ctx, query)
	for _, group := range slices.Backward(errorGroups.Groups) {
		message := textfmt.FirstLine(r.observer.sanitizer.sanitizeText(group.Message))
		if group.Type != errorlog.Crash {
			checkpoint.Errors = append(checkpoint.Errors, message)
		} else if checkpoint.Screen.Failure != "" {
			checkpoint.Screen.Failure = message
		}
	}
	return err
}
