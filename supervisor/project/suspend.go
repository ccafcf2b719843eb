package project

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"rnws/internal/apierror"
	"rnws/lifecycle"
	"rnws/lifecycle/preload"
	"rnws/locks"
	"rnws/observe/timeline"
)

// SuspendResult is the result of Suspend.
type SuspendResult struct {
	WasSuspended bool // the project was suspended before the call
	Steps        []string
}

// Suspend stops the project's Metro, services, browser and created devices, and holds its port until the next wake.
func (p *Project) Suspend(ctx context.Context, reason string) (SuspendResult, error) {
	if err := p.suspension.transitionMu.Lock(ctx); err != nil {
		return SuspendResult{}, err
	}
	defer p.suspension.transitionMu.Unlock()
	state := p.suspension.getState()
	if state.wake != nil {
		if err := waitForChannel(ctx, state.wake.done); err != nil {
			return SuspendResult{}, err
		}
	}
	if p.IsSuspended() {
		return SuspendResult{WasSuspended: true}, nil
	}
	if err := p.checkSuspendable(); err != nil {
		return SuspendResult{}, err
	}
	return p.suspendLocked(ctx, reason)
}

// checkSuspendable fails unless the project has a ready Metro that rnws started.
func (p *Project) checkSuspendable() error {
	name := p.Info().FullName()
	status := p.Metro.Status()
	state := p.suspension.getState()
	switch {
	case status.Owner == lifecycle.OwnerExternal:
		return lifecycle.ErrExternal.New("the Metro of %s on port %d was not started by rnws, so rnws does not suspend it", name, status.Port).
			WithDetail("port", status.Port).WithNext("stop that Metro where it was started, then run rnws up")
	case status.State == lifecycle.StateStarting || state.startCount > 0 || state.wake != nil:
		return ErrMetroDown.New("%s is starting, and only a ready project can be suspended", name).WithNext("wait for it with rnws up, or stop it with rnws down")
	case status.State != lifecycle.StateReady:
		return ErrMetroDown.New("the Metro of %s is %s, and only a ready project can be suspended", name, status.State).WithNext("rnws up %s", apierror.QuoteShellArg(name))
	default:
		return nil
	}
}

// suspendLocked requires transitionMu and a project that passes checkSuspendable.
func (p *Project) suspendLocked(ctx context.Context, reason string) (SuspendResult, error) {
	// A partly suspended project could not be woken, so only the supervisor's exit interrupts the steps.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(p.suspension.ctx, cancel)()

	record := p.newSuspensionRecord(ctx, reason)
	if err := locks.WriteRecord(getSuspensionPath(p.stateDir), record); err != nil {
		return SuspendResult{}, err
	}
	p.suspension.updateState(func(state *suspensionState) { state.record = record })
	p.Timeline.Append(timeline.NewNote(timeline.Info, "suspending the project: %s", reason))

	steps, browserErr := p.stopBrowser(ctx, record.Devices) // first, so that its page reports no lost connection
	metroResult, err := p.Metro.Down(ctx, lifecycle.StopOptions{})
	if err != nil {
		p.clearSuspension()
		return SuspendResult{}, errors.Join(browserErr, err)
	}
	p.holdPort()
	if metroResult.WasStopped {
		steps = append(steps, "stopped Metro")
	}
	wereServicesActive := p.Services.IsActive()
	_, servicesErr := p.Services.Stop(ctx, lifecycle.StopOptions{})
	if wereServicesActive && servicesErr == nil {
		steps = append(steps, "stopped the services")
	}
	deviceSteps, deviceErr := p.registry.Bindings.Pool.Stop(ctx, record.Root)
	steps = append(steps, deviceSteps...)
	if p.suspension.holder.IsHolding() {
		steps = append(steps, fmt.Sprintf("the supervisor holds port %d", record.Port))
	}
	p.syncRuntimeManager()
	p.releaseMemory()
	return SuspendResult{Steps: steps}, errors.Join(browserErr, servicesErr, deviceErr)
}

// finishInterruptedSuspend stops the services and created devices that an earlier supervisor left running. It requires
// transitionMu and a suspended project, and does nothing during a call, which may be starting a device.
func (p *Project) finishInterruptedSuspend(ctx context.Context) {
	state := p.suspension.getState()
	if !state.needsCleanup || p.isInUse() {
		return
	}
	p.suspension.updateState(func(state *suspensionState) { state.needsCleanup = false })
	_, servicesErr := p.Services.Stop(ctx, lifecycle.StopOptions{})
	var deviceErr error
	if slices.ContainsFunc(state.record.Devices, func(entry suspendedDevice) bool { return entry.IsCreated }) {
		_, deviceErr = p.registry.Bindings.Pool.Stop(ctx, state.record.Root)
	}
	if err := errors.Join(servicesErr, deviceErr); err != nil && ctx.Err() == nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot finish the suspend of an earlier supervisor: %v", err))
	}
}

func (p *Project) newSuspensionRecord(ctx context.Context, reason string) *suspensionRecord {
	status := p.Metro.Status()
	options := p.Metro.GetRequestedOptions()
	_, canHandOver := preload.ReadListenerState(p.stateDir, status.PID)
	return &suspensionRecord{
		Root: p.Info().Root, Port: status.Port, LAN: status.LAN, Since: time.Now(), Reason: reason, CanHandOver: canHandOver, Devices: p.listSuspendedDevices(ctx),
		RequestedPort: options.Port, WatchFolders: options.WatchFolders, PackageManager: options.PackageManager, StopWhenIdle: options.StopWhenIdle,
	}
}

// releaseMemory returns the store's page caches and the freed heap to the system, which an idle process does only slowly.
func (p *Project) releaseMemory() {
	p.db.CloseIdleConnections()
	debug.FreeOSMemory()
}

func waitForChannel(ctx context.Context, channel <-chan struct{}) error {
	select {
	case <-channel:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
