package project

import (
	"context"

	"rnws/lifecycle"
	"rnws/observe/timeline"
)

// stopIfReplaced stops the project if its directory was replaced while Metro ran, for example by git worktree remove
// and add. The caller holds the project's root lock.
func (p *Project) stopIfReplaced(ctx context.Context) {
	if p.Metro.IsRootReplaced() || p.Services.IsRootReplaced() {
		// A call may be waiting for the root's lock, so no signal gets a grace period.
		p.stopWithReason(ctx, "the project's directory has been replaced", lifecycle.StopOptions{Kill: true})
	}
}

// stopWithReason records reason, and any error of the stop, in the timeline.
func (p *Project) stopWithReason(ctx context.Context, reason string, options lifecycle.StopOptions) (ok bool) {
	p.Timeline.Append(timeline.NewNote(timeline.Info, "stopping Metro: %s", reason))
	_, err := p.Stop(ctx, options)
	if err != nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "%v", err))
	}
	return err == nil
}
