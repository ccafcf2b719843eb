package project

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"rnws/lifecycle"
	"rnws/lifecycle/preload"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// MarkUsed resets the project's idle time.
func (p *Project) MarkUsed() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lastUseTime = time.Now()
}

// BeginUse counts the project as in use until endUse is called.
func (p *Project) BeginUse() (endUse func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.useCount++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.useCount--
		p.lastUseTime = time.Now()
	}
}

func (p *Project) isInUse() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.useCount > 0
}

func (p *Project) getIdleDuration() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.useCount > 0 {
		return 0
	}
	return time.Since(p.lastUseTime)
}

// hasUserApp reports whether an app is connected that does not run on a device that rnws started.
func (p *Project) hasUserApp() bool {
	apps := p.ListApps()
	if slices.ContainsFunc(apps, func(app jsruntime.App) bool { return !p.isManagedDevice(app.Device) }) {
		return true
	}
	// A page in the user's own browser is known only by its Fast Refresh socket.
	listenerState, _ := preload.ReadListenerState(p.stateDir, p.Metro.Status().PID)
	return listenerState.RefreshClientCount > len(apps)
}

// idlePolicy decides during one sweep which projects to suspend. It reads each input at most once, and only if needed.
type idlePolicy struct {
	getMachineSettings func() workspace.SuspendSettings
	isMemoryLow        func() bool
}

func (r *Registry) newIdlePolicy() idlePolicy {
	return idlePolicy{
		getMachineSettings: sync.OnceValue(func() workspace.SuspendSettings {
			config, _ := r.home.LoadMachineConfig() // an invalid file selects the defaults, and status reports it
			return config.Suspend
		}),
		isMemoryLow: sync.OnceValue(r.isMemoryLow),
	}
}

func (policy idlePolicy) getSettings(p *Project) workspace.SuspendSettings {
	return p.Info().Config.Suspend.Resolve(policy.getMachineSettings())
}

// getSuspendReason returns "" unless p has a ready Metro of rnws's that has been idle for long enough.
func (policy idlePolicy) getSuspendReason(p *Project) string {
	status := p.Metro.Status()
	if status.State != lifecycle.StateReady || status.Owner != lifecycle.OwnerRnws {
		return ""
	}
	if p.hasUserApp() || p.Recorder.HasRunningJob() || p.Profiles.HasRunningJob() {
		p.MarkUsed()
		return ""
	}
	settings := policy.getSettings(p)
	idleDuration := p.getIdleDuration()
	switch {
	case !*settings.Enabled:
		return ""
	case idleDuration >= time.Duration(settings.IdleTimeout):
		return fmt.Sprintf("it was idle for %s", time.Duration(settings.IdleTimeout))
	case idleDuration >= time.Duration(settings.PressureTimeout) && policy.isMemoryLow():
		return fmt.Sprintf("it was idle for %s, and the machine is low on memory", time.Duration(settings.PressureTimeout))
	default:
		return ""
	}
}

// updateSuspension suspends an idle project. For a suspended one, it retries to hold the port and finishes an
// interrupted suspend. It works in the background, because stopping a device must not delay the sweep.
func (p *Project) updateSuspension(policy idlePolicy) {
	s := &p.suspension
	previousState := s.getState()
	if previousState.holdErr == nil && !previousState.needsCleanup && policy.getSuspendReason(p) == "" {
		return
	}
	s.tasks.Go(func() {
		if s.transitionMu.Lock(s.ctx) != nil {
			return
		}
		defer s.transitionMu.Unlock()
		state := s.getState()
		if state.record != nil && state.wake == nil {
			p.holdPort()
			p.finishInterruptedSuspend(s.ctx)
			return
		}
		reason := policy.getSuspendReason(p) // a call may have begun meanwhile
		if reason == "" || p.checkSuspendable() != nil {
			return
		}
		if _, err := p.suspendLocked(s.ctx, reason); err != nil {
			p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot suspend the project: %v", err))
			p.MarkUsed() // postpones the next attempt
		}
	})
}
