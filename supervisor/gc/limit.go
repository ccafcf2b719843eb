package gc

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"rnws/internal/syncutil"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
	"rnws/workspace/budget"
)

// Measuring a large state directory takes seconds, so the delay until the next check is a multiple of the last one's
// duration. Without calls, only Metro's cache and the logs grow, and slowly.
const (
	minActiveDelay, maxActiveDelay = 10 * time.Second, 5 * time.Minute
	minIdleDelay, maxIdleDelay     = 5 * time.Minute, time.Hour
	activeDelayFactor              = 200
	idleDelayFactor                = 5000
)

// maxNamedEntries is the number of evicted entries that one timeline note names.
const maxNamedEntries = 10

// MonitorSize enforces the state directory's size limit until ctx is canceled. The value of countCallEvents must
// change whenever a call starts or ends.
func MonitorSize(ctx context.Context, registry *project.Registry, countCallEvents func() int64) {
	var lastCheckTime time.Time
	var lastDuration time.Duration
	var lastEventCount int64
	for {
		select {
		case <-syncutil.AfterAligned(minActiveDelay):
		case <-ctx.Done():
			return
		}
		eventCount := countCallEvents()
		delay := min(max(idleDelayFactor*lastDuration, minIdleDelay), maxIdleDelay)
		if eventCount != lastEventCount {
			delay = min(activeDelayFactor*lastDuration, maxActiveDelay)
		}
		if time.Since(lastCheckTime) >= delay {
			startTime := time.Now()
			_, _ = enforceSizeLimit(ctx, registry, false) // status shows the limiter's warning
			lastCheckTime = time.Now()
			lastDuration = lastCheckTime.Sub(startTime)
			lastEventCount = eventCount
		}
	}
}

func enforceSizeLimit(ctx context.Context, registry *project.Registry, isDryRun bool) ([]budget.Eviction, error) {
	var state evictableState
	evictions, err := registry.SizeLimiter.Enforce(ctx, func() [][]budget.Entry {
		if !isDryRun {
			_ = os.RemoveAll(getTrashDir(registry.GetHome())) // left by a supervisor that was killed during an eviction
		}
		state = listEvictableState(registry)
		return [][]budget.Entry{state.caches, state.builds, state.suspendedCaches, state.deletedProjects, state.artifacts}
	}, isDryRun)
	if !isDryRun {
		recordEvictions(registry, evictions, state)
	}
	return evictions, err
}

// recordEvictions appends one note to each affected timeline. A project that is not open is opened only if it has lost
// an artifact. An entry without a project is recorded in every open project.
func recordEvictions(registry *project.Registry, evictions []budget.Eviction, state evictableState) {
	evictions = slices.DeleteFunc(slices.Clone(evictions), func(eviction budget.Eviction) bool { return eviction.Err != nil })
	for _, eviction := range evictions {
		if slices.ContainsFunc(state.artifacts, func(artifact budget.Entry) bool { return artifact.Path == eviction.Path }) {
			registry.EnsureOpen(eviction.ProjectRoot)
		}
	}
	for _, p := range registry.ListProjects() {
		var descriptions []string
		for _, eviction := range evictions {
			if eviction.ProjectRoot == "" || eviction.ProjectRoot == p.Info().Root {
				descriptions = append(descriptions, fmt.Sprintf("%s (%s)", eviction.Description, formatBytes(eviction.Bytes)))
			}
		}
		if len(descriptions) > maxNamedEntries {
			descriptions = append(descriptions[:maxNamedEntries], fmt.Sprintf("and %d more", len(descriptions)-maxNamedEntries))
		}
		if len(descriptions) > 0 {
			p.Timeline.Append(timeline.NewNote(timeline.Warn, "the state directory exceeded budgets.stateMegabytes, so rnws removed %s", strings.Join(descriptions, ", ")))
		}
	}
}
