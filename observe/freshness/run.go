package freshness

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"rnws/internal/syncutil"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
)

// checkTimeout is how long a check waits for a busy app.
const checkTimeout = time.Second

// trackedRun checks the freshness of one bundle run.
type trackedRun struct {
	id           string
	ctx          context.Context // canceled when the run ends
	app          *jsruntime.Client
	history      *refreshHistory
	checkTrigger syncutil.Trigger
	// previousRunTime is the last time at which the device's previous run was known to be alive.
	previousRunTime time.Time

	eventCount    atomic.Int64 // Fast Refresh events since the run started
	prefetchState atomic.Int32 // a prefetchState value
	hasHashes     atomic.Bool  // Metro has reported the hashes of the code that it served
	lastCheck     atomic.Pointer[cachedCheck]

	// sourcesMu guards sources. Both are shared with the next trackedRun if rnws reconnects to the same run.
	sourcesMu *syncutil.Mutex
	sources   *sourceSet
}

// cachedCheck is a CheckResult that is valid while the run's eventCount is unchanged.
type cachedCheck struct {
	CheckResult
	eventCount int64
	checkTime  time.Time
}

// triggerTimeBasedCheck triggers a check unless the run has hashes. A comparison by time must read
// each file when its update arrives.
func (run *trackedRun) triggerTimeBasedCheck() {
	if !run.hasHashes.Load() {
		run.checkTrigger.Fire()
	}
}

// checkFreshness requests a report from the app, and compares it with the files on disk.
func (run *trackedRun) checkFreshness(ctx context.Context) CheckResult {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	busyResult := CheckResult{State: Unknown, Reason: "the app is busy or paused", isPending: true}
	if run.sourcesMu.Lock(ctx) != nil {
		return busyResult
	}
	defer run.sourcesMu.Unlock()

	prefetch := prefetchState(run.prefetchState.Load()) // read before the report, which then includes the prefetch's effects
	eventCount := run.eventCount.Load()
	requestTime := time.Now()
	appReport, err := inject.GetRefreshReport[refreshReport](ctx, run.app, run.sources.moduleCount)
	appReport.requestTime = requestTime
	switch {
	case err != nil && ctx.Err() != nil:
		return busyResult
	case errors.Is(err, inject.ErrReplyTooLarge):
		result := CheckResult{State: Unknown, Reason: "the app has too many modules to list", isUntrackable: true}
		run.lastCheck.Store(&cachedCheck{result, eventCount, requestTime})
		return result
	case err != nil:
		return CheckResult{State: Unknown, Reason: getFirstLine(err.Error()), isPending: true}
	}
	run.history.recordActivity(run.app.Device().Key(), requestTime)

	hasFailedSince := func(since time.Time) bool {
		_, hasFailed := run.app.FindBuildFailure(since)
		return hasFailed
	}
	startup := startupInfo{prefetchState: prefetch, updateTimes: run.history.getUpdateTimes(), hasFailedSince: hasFailedSince}
	builds, watchStartTime := run.app.ListBuilds()
	startup.matchBuilds(appReport, builds, watchStartTime, run.previousRunTime)
	diff, err := run.sources.compareWithDisk(ctx, run.app.Metro(), appReport, startup)
	if err != nil {
		return CheckResult{State: Unknown, Reason: "Metro is busy, and has not reported which code it served", isPending: true}
	}
	run.hasHashes.Store(run.sources.served.hashes != nil)

	// The script misses a build error that Metro sent before the script was installed.
	build, hasFailed := run.app.FindBuildFailure(diff.latestChangeTime)
	if hasFailed && appReport.Failure == "" && len(diff.changedFiles) > 0 && appReport.toTime(appReport.LastSuccessAge).Before(diff.latestChangeTime) {
		appReport.Failure = build.Text
		appReport.FailureAge = age(requestTime.Sub(build.StartTime).Milliseconds())
	}
	result := evaluateFreshness(appReport, diff)
	run.lastCheck.Store(&cachedCheck{result, eventCount, requestTime})
	return result
}
