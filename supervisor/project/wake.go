package project

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/observe/timeline"
	"rnws/supervisor/api"
	"rnws/workspace"
)

// wakeRetryDelay is how long requests get the error of a failed wake, so that a polling client does not start Metro in a loop.
const wakeRetryDelay = 5 * time.Second

// wakeAttempt is one wake, which any number of calls and requests wait for. It continues if they are canceled.
type wakeAttempt struct {
	devices []suspendedDevice // the devices to restore
	cancel  context.CancelFunc
	started chan struct{} // closed after result and err are set
	done    chan struct{} // closed after the apps are launched and warnings is set

	result   lifecycle.StartResult // WasSuspended is set if Metro has started
	err      error                 // also set if only a service has failed
	warnings []string
}

// wakeRequest is the input of a wake.
type wakeRequest struct {
	options   launch.Options // zero fields select the options of the last start
	cause     string
	isCommand bool
}

// Wake starts a suspended project with the environment of its last start, and returns once its apps run again. If an
// earlier supervisor made that start it uses callerEnviron, and without that it fails with api.ErrSuspended. It does
// nothing for a project that is not suspended.
func (p *Project) Wake(ctx context.Context, callerEnviron []string) error {
	attempt, err := p.joinOrBeginWake(ctx, func(state suspensionState) (wakeRequest, error) {
		environ := state.environ
		switch {
		case environ != nil:
		case callerEnviron == nil:
			return wakeRequest{}, p.NewSuspendedError()
		default:
			environ = callerEnviron
			op.Warn(ctx, "%s wakes with this command's environment, because the supervisor has restarted since its Metro started", p.Info().FullName())
		}
		return wakeRequest{options: launch.Options{Environ: environ, StopWhenIdle: true}, cause: "a command needs Metro", isCommand: true}, nil
	})
	if attempt == nil {
		return err
	}
	return op.RunStage(ctx, "wake", func(ctx context.Context) (string, error) {
		result, err := p.waitForWake(ctx, attempt)
		if err != nil && result.WasSuspended {
			op.Warn(ctx, "%s", apierror.From(err).Text())
			err = nil
		}
		return fmt.Sprintf("Metro is ready on port %d", p.Metro.Status().Port), err
	})
}

// NeedsWake reports whether Wake would start a wake or wait for one.
func (p *Project) NeedsWake() bool {
	state := p.suspension.getState()
	return state.record != nil || state.wake != nil
}

// NewSuspendedError returns the error for a call that does not wake the suspended project.
func (p *Project) NewSuspendedError() error {
	name := p.Info().FullName()
	return api.ErrSuspended.New("%s is suspended", name).WithNext("rnws up %s", apierror.QuoteShellArg(name))
}

// resolveMetroForRequest is the portholder.ResolveFunc. Its errors can reach the network, so they omit Metro's output.
func (p *Project) resolveMetroForRequest(ctx context.Context, shouldWake bool) (addr string, err error) {
	name := p.Info().FullName()
	attempt, err := p.joinOrBeginWake(ctx, func(state suspensionState) (wakeRequest, error) {
		switch {
		case !shouldWake:
			return wakeRequest{}, fmt.Errorf("rnws has suspended %s; a bundle request wakes it", name)
		case state.environ == nil:
			return wakeRequest{}, fmt.Errorf("rnws has suspended %s, and its supervisor has restarted since Metro started; run `rnws up` in that project, then reload", name)
		case state.wakeErr != nil && time.Since(state.wakeFailTime) < wakeRetryDelay:
			return wakeRequest{}, newWakeFailedError(name)
		default:
			return wakeRequest{options: launch.Options{Environ: state.environ, StopWhenIdle: true}, cause: "a request needs Metro"}, nil
		}
	})
	if attempt != nil {
		err = waitForChannel(ctx, attempt.started)
	}
	if err != nil {
		return "", err
	}
	status := p.Metro.Status()
	if status.State != lifecycle.StateReady {
		return "", newWakeFailedError(name)
	}
	return status.Addr, nil
}

func newWakeFailedError(name string) error {
	return fmt.Errorf("rnws could not start the Metro of %s; `rnws status` in that project shows the cause", name)
}

// joinOrBeginWake returns the running wake, or begins one with the result of newRequest. It returns nil and no error
// if the project is not suspended.
func (p *Project) joinOrBeginWake(ctx context.Context, newRequest func(suspensionState) (wakeRequest, error)) (*wakeAttempt, error) {
	s := &p.suspension
	if err := s.transitionMu.Lock(ctx); err != nil {
		return nil, err
	}
	defer s.transitionMu.Unlock()
	state := s.getState()
	if state.wake != nil || state.record == nil {
		return state.wake, nil
	}
	request, err := newRequest(state)
	if err := cmp.Or(err, s.ctx.Err()); err != nil {
		return nil, err
	}
	wakeCtx, cancel := context.WithCancel(s.ctx)
	attempt := &wakeAttempt{devices: state.record.Devices, cancel: cancel, started: make(chan struct{}), done: make(chan struct{})}
	s.updateState(func(state *suspensionState) { state.wake = attempt })
	s.tasks.Go(func() {
		defer close(attempt.done)
		defer s.updateState(func(state *suspensionState) { state.wake = nil })
		defer p.BeginUse()()
		defer cancel()
		attempt.err = panics.Try(func() (err error) {
			attempt.result, err = p.startFromSuspension(wakeCtx, state.record, request)
			return err
		})
		close(attempt.started)
		if attempt.result.WasSuspended {
			attempt.warnings = p.restoreDevices(wakeCtx, attempt.devices, request)
		}
	})
	return attempt, nil
}

func (p *Project) waitForWake(ctx context.Context, attempt *wakeAttempt) (lifecycle.StartResult, error) {
	op.ReportProgress(ctx, "waking %s", p.Info().FullName())
	if err := waitForChannel(ctx, attempt.done); err != nil {
		return lifecycle.StartResult{}, err
	}
	for _, warning := range attempt.warnings {
		op.Warn(ctx, "%s", warning)
	}
	return attempt.result, attempt.err
}

// startFromSuspension starts Metro on the held port. If Metro fails, the project is still suspended.
func (p *Project) startFromSuspension(ctx context.Context, record *suspensionRecord, request wakeRequest) (lifecycle.StartResult, error) {
	p.Timeline.Append(timeline.NewNote(timeline.Info, "waking the project: %s", request.cause))
	result, err := p.startOnHeldPort(ctx, record, request)
	switch {
	case err == nil || ctx.Err() == nil && p.Metro.Status().State == lifecycle.StateReady:
		p.suspension.updateState(func(state *suspensionState) { state.environ = request.options.Environ })
		p.clearSuspension()
		result.WasSuspended = true
		return result, err
	case ctx.Err() != nil:
		return result, apierror.Canceled.New("the wake of %s was canceled by another command", p.Info().FullName()).WithNext("rnws status")
	}
	p.Timeline.Append(timeline.NewNote(timeline.Error, "the wake failed, so the project stays suspended: %v", err))
	_, metroErr := p.Metro.Down(ctx, lifecycle.StopOptions{})
	p.suspension.updateState(func(state *suspensionState) { state.wakeErr, state.wakeFailTime = err, time.Now() })
	p.holdPort()
	_, servicesErr := p.Services.Stop(ctx, lifecycle.StopOptions{}) // they still run if Metro exited after it was ready
	if metroErr != nil || servicesErr != nil {
		err = errors.Join(err, metroErr, servicesErr)
	}
	return result, err
}

func (p *Project) startOnHeldPort(ctx context.Context, record *suspensionRecord, request wakeRequest) (lifecycle.StartResult, error) {
	if !request.isCommand { // a command has just read the project's configuration
		info, err := workspace.Load(record.Root)
		if err := cmp.Or(err, info.Err()); err != nil {
			return lifecycle.StartResult{}, err
		}
		p.updateInfo(info)
	}
	options := request.options
	options.NoWait = false
	options.Port = cmp.Or(options.Port, record.RequestedPort)
	options.PackageManager = cmp.Or(options.PackageManager, record.PackageManager)
	options.StopWhenIdle = options.StopWhenIdle && record.StopWhenIdle
	options.LAN = cmp.Or(options.LAN, &record.LAN)
	if len(options.WatchFolders) == 0 {
		options.WatchFolders = record.WatchFolders
	}
	holder := p.suspension.holder
	if !record.CanHandOver || *options.LAN != record.LAN {
		holder.Release()
	}
	withdraw, err := holder.OfferHandover()
	if err != nil {
		return lifecycle.StartResult{}, err
	}
	defer withdraw()
	return p.startProcesses(ctx, options)
}

// startOrWake calls start, or with a suspended project wakes it with options. It prevents a suspend meanwhile.
func (p *Project) startOrWake(ctx context.Context, options launch.Options, start func(context.Context, launch.Options) (lifecycle.StartResult, error)) (lifecycle.StartResult, error) {
	s := &p.suspension
	s.updateState(func(state *suspensionState) { state.startCount++ })
	defer s.updateState(func(state *suspensionState) { state.startCount-- })

	isOwnWake := false
	attempt, err := p.joinOrBeginWake(ctx, func(suspensionState) (wakeRequest, error) {
		isOwnWake = true
		_, err := launch.NewPlan(p.Info(), options) // invalid options are not a failed wake
		return wakeRequest{options: options, cause: "a command starts it", isCommand: true}, err
	})
	switch {
	case err != nil:
		return lifecycle.StartResult{}, err
	case attempt != nil && options.NoWait:
		return lifecycle.StartResult{WasRunning: !isOwnWake, WasSuspended: true}, nil
	case attempt != nil:
		// If another caller began the wake, start still has to apply or check options.
		if result, err := p.waitForWake(ctx, attempt); err != nil || isOwnWake {
			return result, err
		}
	}
	previousStatus := p.Metro.Status()
	result, err := start(ctx, options)
	// Metro can start although err is set: a service has failed, or the caller was interrupted.
	hasStartedMetro := !result.WasRunning && (!isMetroActive(previousStatus) || p.Metro.Status().Instance != previousStatus.Instance)
	s.updateState(func(state *suspensionState) {
		if hasStartedMetro || err == nil && state.environ == nil {
			state.environ = options.Environ
		}
	})
	return result, err
}
