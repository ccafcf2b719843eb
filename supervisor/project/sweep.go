package project

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"rnws/lifecycle"
)

// metroIdleTimeout is how long a Metro started over MCP may run with no app and no call, if suspension is disabled.
const metroIdleTimeout = 2 * time.Hour

// stopRetryDelay is the delay after the failed stop of a service, whose stop command may need a file that has been
// deleted.
const stopRetryDelay = 5 * time.Minute

// StopUnusedProjects suspends the idle projects, and stops those whose directories are deleted. It reports whether any
// Metro, suspended project or binding remains.
func (r *Registry) StopUnusedProjects(ctx context.Context) (isAnyUp bool) {
	policy := r.newIdlePolicy()
	for _, p := range r.ListProjects() {
		unlock := r.lockRoot(p.Info().Root)
		p.stopIfReplaced(ctx)
		unlock()
		if !p.HasProcesses() && (len(p.Bindings()) == 0 || !IsDeleted(p.Info().Root)) {
			continue
		}
		reason := p.getStopReason(policy)
		switch {
		case reason == "":
			p.updateSuspension(policy)
		case time.Now().After(p.stopRetryTime):
			hasFailed := !p.stopWithReason(ctx, reason, lifecycle.StopOptions{})
			if hasFailed && p.Services.IsActive() {
				p.stopRetryTime = time.Now().Add(stopRetryDelay)
			}
		}
		isAnyUp = isAnyUp || p.HasProcesses()
	}
	r.sweepCreatedDevices(ctx)
	r.closeDeletedProjects()
	return isAnyUp || len(r.Bindings.ListAll()) > 0
}

func (p *Project) getStopReason(policy idlePolicy) string {
	if IsDeleted(p.Info().Root) {
		return "the project's directory has been deleted"
	}
	if IsDeleted(p.stateDir) {
		return "its state directory has been deleted, so no later supervisor could stop it"
	}
	if !p.Metro.Status().StopWhenIdle || *policy.getSettings(p).Enabled {
		return ""
	}
	if len(p.ListApps()) > 0 {
		p.MarkUsed()
	}
	if p.getIdleDuration() >= metroIdleTimeout {
		return "it was started over MCP, and has had no app and no call for two hours"
	}
	return ""
}

// IsDeleted reports whether dir is known not to exist.
func IsDeleted(dir string) bool {
	_, err := os.Stat(dir)
	return errors.Is(err, fs.ErrNotExist)
}
