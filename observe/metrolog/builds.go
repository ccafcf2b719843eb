package metrolog

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/timeline"
	"rnws/workspace"
)

const (
	maxRecentBuilds = 64
	// duplicateWindow is the maximum time between two reports of one failure: one from an external Metro and one from
	// an app.
	duplicateWindow = time.Second
)

// BuildData is the Data of a Build event.
type BuildData struct {
	Bundle   string `json:"bundle,omitempty"`   // the platform and entry file; empty if unknown
	Location string `json:"location,omitempty"` // the failure's file:line:column, relative to the project's root
}

// Builds tracks the recent builds of a project's Metro.
type Builds struct {
	log            *timeline.Log
	root           string
	isExpo         bool
	successSignal  syncutil.Signal
	progressSignal syncutil.Signal

	mu           sync.Mutex // guards the fields below
	recentBuilds []metro.BuildEvent
	progress     buildProgress
	server       *watchedServer // nil unless Watch is running
}

// NewBuilds returns a Builds that stores the builds of project in log.
func NewBuilds(log *timeline.Log, project workspace.Project) *Builds {
	return &Builds{log: log, root: project.Root, isExpo: project.Kind == workspace.Expo}
}

func (b *Builds) recordBuild(build metro.BuildEvent) {
	b.mu.Lock()
	b.recentBuilds = append(b.recentBuilds[max(0, len(b.recentBuilds)-maxRecentBuilds+1):], build)
	b.progress = buildProgress{}
	b.mu.Unlock()
	if build.Failure == nil && !build.IsFromRnws {
		b.successSignal.Broadcast()
	}
}

func (b *Builds) newEvent(build metro.BuildEvent) timeline.Event {
	labels := timeline.Labels{Source: timeline.Metro, Kind: timeline.Build, Level: timeline.Info}
	data := BuildData{Bundle: build.Bundle}
	if build.Failure != nil {
		failure := *build.Failure
		if relativePath, err := filepath.Rel(b.root, failure.File); err == nil {
			failure.File = relativePath
		}
		labels.Level = timeline.Error
		data.Location = filepath.ToSlash(failure.FormatLocation())
	}
	encodedData, _ := json.Marshal(data) // cannot fail: data contains only strings
	return timeline.Event{Time: build.EndTime, Labels: labels, Text: build.Text, Data: encodedData}
}

// recordExternal records a build of a Metro without the preload. It returns no event for a failure that is already stored.
func (b *Builds) recordExternal(build metro.BuildEvent) []timeline.Event {
	b.mu.Lock()
	isDuplicate := false
	for _, earlierBuild := range b.recentBuilds {
		if build.EndTime.Sub(earlierBuild.EndTime).Abs() < duplicateWindow {
			isDuplicate = isSameFailure(build.Failure, earlierBuild.Failure)
		}
	}
	b.mu.Unlock()
	b.recordBuild(build)
	if isDuplicate {
		return nil
	}
	return []timeline.Event{b.newEvent(build)}
}

// isSameFailure compares code frames if there are any, because Metro and Expo use different messages for one error.
func isSameFailure(a, b *metro.Failure) bool {
	return a != nil && b != nil && a.CodeFrame == b.CodeFrame && (a.CodeFrame != "" || a.Message == b.Message)
}

// RecordRefresh stores the build failure in an app's Fast Refresh event, if there is one. The script includes a
// failure only if Metro has no preload.
func (b *Builds) RecordRefresh(event timeline.Event) {
	var data struct{ Failure json.RawMessage }
	if event.Kind != timeline.Refresh || json.Unmarshal(event.Data, &data) != nil || data.Failure == nil {
		return
	}
	failure := metro.ParseFailure(data.Failure)
	text := strings.TrimSpace(failure.Message + "\n" + failure.CodeFrame)
	_, elapsed := event.ParseRefresh()
	b.log.Append(b.recordExternal(metro.BuildEvent{StartTime: event.Time.Add(-elapsed), EndTime: event.Time, Text: text, Failure: &failure})...)
}

// ListAppBuilds returns the recent builds that rnws did not request, oldest first.
func (b *Builds) ListAppBuilds() []metro.BuildEvent {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.recentBuilds), func(build metro.BuildEvent) bool { return build.IsFromRnws })
}

// FindFailureSince returns the latest build that failed after since, unless its bundle has built successfully after it.
func (b *Builds) FindFailureSince(since time.Time) (metro.BuildEvent, bool) {
	hasSucceeded := map[string]bool{}
	for _, build := range slices.Backward(b.ListAppBuilds()) {
		if build.Failure == nil {
			hasSucceeded[build.Bundle] = true
			hasSucceeded[""] = true // any success also supersedes a failure whose bundle is unknown
		} else if !hasSucceeded[build.Bundle] && build.EndTime.After(since) {
			return build, true
		}
	}
	return metro.BuildEvent{}, false
}

// FindUnfixedFailure returns the running Metro's last build for an app if it failed, and the file that it names has not
// been saved since.
func (b *Builds) FindUnfixedFailure() (metro.BuildEvent, bool) {
	builds := b.ListAppBuilds()
	b.mu.Lock()
	server := b.server
	b.mu.Unlock()
	if server == nil || len(builds) == 0 {
		return metro.BuildEvent{}, false
	}
	lastBuild := builds[len(builds)-1]
	if lastBuild.Failure == nil || lastBuild.Failure.File == "" || lastBuild.EndTime.Before(server.watchStartTime) {
		return metro.BuildEvent{}, false
	}
	path := lastBuild.Failure.File
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.root, path)
	}
	info, err := os.Stat(path)
	return lastBuild, err == nil && info.ModTime().Before(lastBuild.StartTime)
}

// NextSuccess returns a channel that is closed when the next build for an app succeeds.
func (b *Builds) NextSuccess() <-chan struct{} { return b.successSignal.Next() }
