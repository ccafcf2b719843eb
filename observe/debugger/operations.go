package debugger

import (
	"context"
	"encoding/json"
	"time"

	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/workspace"
)

// The operations of `rnws debug`.
var (
	Break = op.Define(newSpec("break", op.Spec{
		Summary: "Set a breakpoint or a logpoint at FILE:LINE",
		Help: "A line with no statement moves to the next that has one. The breakpoint follows its line through edits and " +
			"reloads, and ends with the binding. Setting one again replaces it.",
		Examples: []string{`rnws debug break src/cart.ts:42 --condition "total < 0"`},
	}), runBreak)
	Clear = op.Define(newSpec("clear", op.Spec{
		Summary:  "Remove one breakpoint, or all of them",
		Help:     "A file alone removes all of its breakpoints.",
		Examples: []string{"rnws debug clear src/cart.ts:42"},
	}), runClear)
	Exceptions = op.Define(newSpec("exceptions", op.Spec{
		Summary:  "Choose which exceptions pause the app",
		Help:     "React Native catches most errors itself, so uncaught misses them. all pauses on each exception whose stack has app code.",
		Examples: []string{"rnws debug exceptions uncaught"},
	}), runExceptions)
	Pause = op.Define(newSpec("pause", op.Spec{
		Summary:  "Pause the app's JavaScript now",
		Help:     "An idle app pauses when it next runs.",
		Examples: []string{"rnws debug pause"},
	}), runPause)
	Resume = op.Define(newSpec("resume", op.Spec{
		Summary:  "Resume the paused app",
		Examples: []string{"rnws debug resume"},
	}), runResume)
	Step = op.Define(newSpec("step", op.Spec{
		Summary:  "Step the paused app to the next line, into a call, or out of it",
		Help:     "It steps by source lines, through libraries without stopping, and over an await.",
		Examples: []string{"rnws debug step into"},
	}), runStep)
	Status = op.Define(newSpec("status", op.Spec{
		Summary:  "Show the paused app's stack and variables, and the breakpoints",
		Hint:     "stack and variables",
		Examples: []string{"rnws debug status --wait 30s"},
	}), runStatus)
	Eval = op.Define(newSpec("eval", op.Spec{
		Summary:  "Evaluate an expression in a frame of the paused app",
		Help:     "Variables have their names in the compiled code, so imports may differ.",
		Examples: []string{"rnws debug eval cart.items --frame 1"},
	}), runEval)
)

// newSpec returns the Spec of a debug operation with the given texts. Each runs concurrently with other actions,
// because the tap that hit a breakpoint may still be waiting.
func newSpec(action string, texts op.Spec) op.Spec {
	return op.Spec{
		Name: "debug " + action, Tool: "debug", Action: action,
		Summary: texts.Summary, Hint: texts.Hint, Help: texts.Help, Examples: texts.Examples,
		Effect: op.Act, Requires: op.Runtime, Timeout: time.Minute, HasAppData: true, IsConcurrent: true,
	}
}

type debugEnv interface {
	Caller() op.Caller
	Project() workspace.Project
	Runtime() *jsruntime.Client
	Lifetimes() binding.Lifetimes
	Debugger() *Debugger
}

// runOnSession calls work with the device's session locked, and makes the caller the owner of the session's pauses.
func runOnSession(ctx context.Context, env debugEnv, work func(*session) error) (*session, error) {
	lifetimes := env.Lifetimes()
	s := env.Debugger().getOrStartSession(env.Runtime().Device().Key(), lifetimes)
	defer s.wakeTrigger.Fire()
	return s, s.runLocked(ctx, func() error {
		s.client = lifetimes.Client
		if s.app == nil && s.isNeeded() { // the app has reconnected, and HandleRun has not run yet
			_ = s.connect(ctx, env.Runtime()) // on failure, the breakpoints show as pending
		}
		return work(s)
	})
}

// runCommand calls work, waits up to waitTimeout for the app to pause, and returns the debugger's state.
func runCommand(ctx context.Context, env debugEnv, waitTimeout time.Duration, frame *int, work func(*session) error) (result State, err error) {
	s, err := runOnSession(ctx, env, work)
	if err != nil {
		return result, err
	}
	s.waitUntil(ctx, waitTimeout, func() bool { return s.pause != nil || !s.isNeeded() })
	err = s.runLocked(ctx, func() (err error) {
		result, err = s.readState(ctx, frame)
		return err
	})
	return result, err
}

type exceptionsInput struct {
	Mode string `json:"on" help:"which exceptions pause the app" hint:"throws to pause on" enum:"all,uncaught,none" op:"positional,required"`
}

func runExceptions(ctx context.Context, env debugEnv, input exceptionsInput) (State, error) {
	return runCommand(ctx, env, 0, nil, func(s *session) error {
		if err := s.connect(ctx, env.Runtime()); err != nil {
			return err
		}
		s.exceptionMode = input.Mode
		return s.sendExceptionMode(ctx)
	})
}

func runPause(ctx context.Context, env debugEnv, _ struct{}) (State, error) {
	return runCommand(ctx, env, time.Second, nil, func(s *session) error {
		if err := s.connect(ctx, env.Runtime()); err != nil || s.pause != nil {
			return err
		}
		s.request = pendingRequest{method: pauseMethod}
		return s.app.CallEngine(ctx, pauseMethod, nil, nil)
	})
}

func runResume(ctx context.Context, env debugEnv, _ struct{}) (State, error) {
	return runCommand(ctx, env, 0, nil, func(s *session) error {
		if s.pause == nil && s.continuation != nil && s.request.startPause != nil {
			s.request = pendingRequest{}
			return nil
		}
		if s.pause == nil && s.request.method != "" { // a pending pause can be canceled only by disabling the debugger
			_ = s.app.StopDebugging(ctx)
			s.resetEngineState()
			return s.connect(ctx, env.Runtime())
		}
		return s.resumeOrStep(ctx, resumeMethod)
	})
}

type stepInput struct {
	Direction string `json:"to" help:"step over a call, into a call, or out of the current function" hint:"step kind" enum:"over,into,out" default:"over" op:"positional"`
}

func runStep(ctx context.Context, env debugEnv, input stepInput) (State, error) {
	method := map[string]string{"over": stepOverMethod, "into": stepIntoMethod, "out": "Debugger.stepOut"}[input.Direction]
	s, err := runOnSession(ctx, env, func(s *session) error { return s.resumeOrStep(ctx, method) })
	if err != nil {
		return State{}, err
	}
	s.waitUntil(ctx, 5*time.Second, func() bool { return s.request.method == "" })
	return runCommand(ctx, env, 0, nil, func(*session) error { return nil })
}

// FrameInput selects a frame of the paused stack.
type FrameInput struct {
	Frame *int `json:"frame" help:"the frame index (default: the first frame in the app's code)" hint:"stack index" min:"0" max:"1000"`
}

type statusInput struct {
	FrameInput
	Wait op.Duration `json:"wait" help:"the timeout for the app to pause, such as 30s" hint:"for a pause, as 30s"`
}

// GetTimeout adds Wait to the default timeout.
func (input statusInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + time.Duration(input.Wait)
}

func runStatus(ctx context.Context, env debugEnv, input statusInput) (State, error) {
	return runCommand(ctx, env, time.Duration(input.Wait), input.Frame, func(*session) error { return nil })
}

type evalInput struct {
	Expression string `json:"expression" help:"the JavaScript expression" hint:"JS to eval" op:"positional,required"`
	FrameInput
}

// EvalResult is the output of Eval.
type EvalResult struct {
	Value json.RawMessage `json:"value"`
}

// Text returns the value as JSON.
func (r EvalResult) Text() string { return string(r.Value) }

func runEval(ctx context.Context, env debugEnv, input evalInput) (result EvalResult, err error) {
	_, err = runOnSession(ctx, env, func(s *session) error {
		if err := s.requirePause(); err != nil {
			return err
		}
		frameIndex, err := s.pause.selectFrame(input.Frame)
		if err == nil {
			result.Value, err = s.evaluateExpression(ctx, s.pause.callFrames[frameIndex], input.Expression)
		}
		return err
	})
	return result, err
}
