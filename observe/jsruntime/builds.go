package jsruntime

import (
	"strings"
	"time"

	"rnws/observe/metrolog"
)

// Build is the time span of one bundle request. Metro does not report which app sent the request.
type Build struct{ StartTime, EndTime time.Time }

// buildHistory is a Manager's view of the project's builds.
type buildHistory struct {
	*metrolog.Builds
	watchStartTime time.Time
}

// listSuccessful returns the successful app builds that ended after watchStartTime, ordered by EndTime.
func (h buildHistory) listSuccessful() (builds []Build) {
	for _, build := range h.ListAppBuilds() {
		if build.Failure == nil && build.EndTime.After(h.watchStartTime) {
			builds = append(builds, Build{build.StartTime, build.EndTime})
		}
	}
	return builds
}

// getLastEndTime returns when the last app build ended, or the zero time.
func (h buildHistory) getLastEndTime() time.Time {
	builds := h.ListAppBuilds()
	if len(builds) == 0 {
		return time.Time{}
	}
	return builds[len(builds)-1].EndTime
}

func (h buildHistory) findFailureCause(since time.Time) string {
	failedBuild, _ := h.FindFailureSince(since)
	cause, _, _ := strings.Cut(failedBuild.Text, "\n    at ") // drop the bundler's internal stack
	return cause
}
