package screencmd

import (
	"context"
	"maps"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/screen"
	"rnws/observe/wait"
)

// Steps is `rnws steps`.
var Steps = op.Define(newActionSpec(op.Spec{
	Name: "steps", Summary: "Run several taps, inputs and waits in one call",
	Examples: []string{`rnws steps "type --target email user@example.com" "tap submit"`},
	Timeout:  10 * time.Minute,
	Help: `Each step is a command line without "rnws": tap, type, swipe, scroll, pinch, key, rotate, wait or assert, as in ` +
		`'type --target email ada@example.com' 'tap Sign in'. All steps are validated before the first step runs, and the first failure ends the call.`,
}), runSteps)

func listStepOperations() []*op.Operation {
	return []*op.Operation{Tap, Type, Swipe, Scroll, Pinch, Key, Rotate, wait.Wait, wait.Assert}
}

type stepsInput struct {
	Steps []string `json:"steps" help:"the command lines to run, in order" hint:"CLI lines: type -t email a@b.c" op:"positional,required,secret"`
}

type step struct {
	operation *op.Operation
	input     any
}

func runSteps(ctx context.Context, env screen.Env, in stepsInput) (ActionResult, error) {
	const maxSteps = 100
	if len(in.Steps) == 0 || len(in.Steps) > maxSteps {
		return ActionResult{}, apierror.InvalidInput.New("expected 1 to %d steps, got %d", maxSteps, len(in.Steps)).WithNext("rnws steps --help")
	}
	var err error
	plan := make([]step, len(in.Steps))
	for i, line := range in.Steps {
		if plan[i], err = parseStep(line); err != nil {
			return ActionResult{}, newStepError(i, len(plan), nil, err)
		}
	}
	var combinedResult ActionResult
	var output op.Output
	for i, currentStep := range plan {
		op.ReportProgress(ctx, "step %d of %d: %s", i+1, len(plan), currentStep.operation.Name)
		output, err = currentStep.run(ctx, env)
		if checkResult, isCheck := output.(wait.AssertResult); err == nil && isCheck && !checkResult.IsSatisfied {
			err = wait.ErrNotMet.New("%s", checkResult.Unsatisfied).WithNext("rnws screen")
		}
		if err != nil {
			return ActionResult{}, newStepError(i, len(plan), combinedResult.Completed, err)
		}
		if actionResult, isAction := output.(ActionResult); isAction {
			combinedResult = combinedResult.merge(actionResult)
		} else {
			combinedResult.Completed = append(combinedResult.Completed, output.Text())
		}
	}
	_, endsInAction := output.(ActionResult)
	if endsInAction || combinedResult.outcome.Before == nil {
		return combinedResult, nil
	}
	controller := screen.NewController(env)
	if combinedResult.outcome.After, err = controller.Read(ctx); err != nil {
		return ActionResult{}, err
	}
	controller.SwapLastShown(combinedResult.outcome.After)
	combinedResult.outcome.IsUnstable = false
	return combinedResult.withOutcome(combinedResult.outcome), nil
}

func (s step) run(ctx context.Context, env screen.Env) (op.Output, error) {
	ctx, cancel := context.WithTimeout(ctx, s.operation.GetTimeout(s.input))
	defer cancel()
	return s.operation.Run(ctx, env, s.input)
}

func newStepError(index, stepCount int, completedSteps []string, err error) error {
	cause := apierror.From(err)
	progress := "No step was completed."
	if len(completedSteps) > 0 {
		progress = "Completed steps: " + strings.Join(completedSteps, "; ")
	}
	stepErr := cause.Code.New("step %d of %d: %s\n%s", index+1, stepCount, cause.Message, progress).WithNext("%s", cause.Next)
	maps.Copy(stepErr.Details, cause.Details)
	return stepErr.WithDetail("step", index+1)
}
