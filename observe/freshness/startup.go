package freshness

import (
	"slices"
	"time"

	"rnws/observe/jsruntime"
)

// maxBundleLoadTime is how long before a run its bundle is assumed to have been built, if no build record matches.
const maxBundleLoadTime = 10 * time.Second

// prefetchState is Metro's progress in building the file changes that it had detected when the script was installed.
type prefetchState int32

const (
	prefetchRunning prefetchState = iota
	prefetchDone
	prefetchFailed
)

// startupInfo describes how a run obtained its bundle, which happened before the script could observe it.
//
// Metro delivers each change once, to the next request. A change that missed the app's bundle is sent when the app
// registers for Fast Refresh, unless another request has consumed it by then.
type startupInfo struct {
	buildStartTime    time.Time            // the earliest time at which Metro can have started the bundle's build
	contentionEndTime time.Time            // until this time, another request may have consumed a change
	watchStartTime    time.Time            // a time at which Metro was already running
	updateTimes       map[string]time.Time // by file, the start of the last update that delivered it to any app
	prefetchState     prefetchState
	hasFailedSince    func(since time.Time) bool
}

// matchBuilds finds the run's build among builds. That build came after since, when the previous run was still alive.
func (s *startupInfo) matchBuilds(report refreshReport, builds []jsruntime.Build, watchStartTime, since time.Time) {
	runStartTime := report.toTime(report.RunAge)
	s.buildStartTime = runStartTime.Add(-maxBundleLoadTime)
	s.watchStartTime = watchStartTime
	if since.Before(s.buildStartTime) || since.After(runStartTime) {
		since = s.buildStartTime
	}
	builds = slices.DeleteFunc(builds, func(build jsruntime.Build) bool { return build.StartTime.After(report.toTime(report.RegistrationAge)) })
	for len(builds) > 1 && builds[0].EndTime.Before(since) && builds[1].StartTime.Before(runStartTime) {
		builds = builds[1:]
	}
	if len(builds) == 0 {
		return
	}
	firstBuild := slices.MinFunc(builds, func(a, b jsruntime.Build) int { return a.StartTime.Compare(b.StartTime) })
	includesRunBuild := firstBuild.StartTime.Before(runStartTime)
	if includesRunBuild {
		s.buildStartTime = firstBuild.StartTime
	}
	if len(builds) > 1 || !includesRunBuild {
		s.contentionEndTime = builds[len(builds)-1].EndTime
	}
}

// isInBundle reports whether the bundle must contain the current version of file.
func (s startupInfo) isInBundle(file *sourceFile) bool {
	updateTime := s.updateTimes[file.name]
	return s.buildStartTime.Sub(file.changeTime) > watcherGracePeriod ||
		file.changeTime.Before(s.watchStartTime) && s.watchStartTime.Before(s.buildStartTime) ||
		updateTime.Sub(file.changeTime) > watcherDebounce && updateTime.Before(s.buildStartTime)
}

func (s startupInfo) mayHaveMissedChange(file *sourceFile) bool {
	return file.changeTime.Before(s.contentionEndTime)
}
