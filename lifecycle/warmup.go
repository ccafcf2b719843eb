package lifecycle

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"rnws/internal/syncutil"
	"rnws/lifecycle/bundle"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/metro"
	"rnws/lifecycle/preload"
	"rnws/workspace"
)

// warmUpTimeout prevents an unresponsive Metro from blocking the warm-ups of other projects.
const warmUpTimeout = 10 * time.Minute

// warmUpMu serializes the warm-ups of all projects, because a cold build uses every core.
var warmUpMu syncutil.Mutex

func readLastPlatform(stateDir string) string {
	platform, _ := os.ReadFile(preload.GetPlatformPath(stateDir)) // the file does not exist until an app requests a bundle
	if !slices.Contains([]string{"android", "ios", "web"}, string(platform)) {
		return ""
	}
	return string(platform)
}

// NewBuilder returns a bundle builder for project that uses this Metro, which must be ready.
func (m *Metro) NewBuilder(project workspace.Project) bundle.Builder {
	platform := readLastPlatform(m.stateDir)
	if platform == "" { // a new worktree uses the platform of another worktree
		for _, root := range workspace.ListSiblingRoots(project) {
			platform = readLastPlatform(workspace.GetSiblingDir(m.stateDir, root))
			if platform != "" {
				break
			}
		}
	}
	return bundle.Builder{Project: project, Client: metro.Client{Addr: m.Status().Addr}, LastPlatform: platform}
}

// warmUpBundle builds the bundle that the next app is most likely to request.
func (m *Metro) warmUpBundle(ctx context.Context, plan *launch.Plan) {
	builder := m.NewBuilder(plan.Project)
	builder.LastPlatform = cmp.Or(plan.WarmUpPlatform, builder.LastPlatform)
	if builder.LastPlatform == "" || m.getRecord().Owner != OwnerRnws {
		return
	}
	if warmUpMu.Lock(ctx) != nil {
		return
	}
	defer warmUpMu.Unlock()
	buildCtx, cancel := context.WithTimeout(ctx, warmUpTimeout)
	defer cancel()
	m.logEvent("info", "warming the %s bundle", builder.LastPlatform)
	startTime := time.Now()
	if err := builder.WarmUp(buildCtx, builder.LastPlatform); err == nil {
		m.logEvent("info", "the %s bundle is warm after %.1fs", builder.LastPlatform, time.Since(startTime).Seconds())
	} else if ctx.Err() == nil {
		m.logEvent("warn", "the warm-up failed: %v", err)
	}
}
