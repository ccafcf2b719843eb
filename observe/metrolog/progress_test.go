package metrolog

import (
	"testing"

	"rnws/internal/op"
	"rnws/lifecycle/metro"
	"rnws/lifecycle/tail"
	"rnws/workspace"
)

type progressReporter struct {
	op.Reporter
	messages chan string
}

func (r progressReporter) Progress(message string) { r.messages <- message }

func TestProgressBarIsReportedButNotStored(t *testing.T) {
	builds := NewBuilds(nil, workspace.Project{})
	reporter := progressReporter{messages: make(chan string, 1)}
	defer builds.ReportProgress(op.WithReporter(t.Context(), reporter))()

	lines := []tail.Line{{Text: " BUNDLE  ./index.js ▓▓▓▓░░░░░░░░░░░░ 25% (5/10)", IsProgressBar: true}}
	if events := append(builds.ParseOutput("stdout", lines, nil), ParseServiceOutput("api", "stdout", lines)...); len(events) > 0 {
		t.Errorf("expected no events for a progress bar, got %+v", events)
	}
	if message := <-reporter.messages; message != "bundling: 25%" {
		t.Errorf("progress = %q, expected %q", message, "bundling: 25%")
	}

	builds.ParseOutput("stdout", []tail.Line{{Build: &metro.BuildEvent{}}}, nil)
	if percent, isBuilding := builds.GetProgress(); isBuilding {
		t.Errorf("expected no progress after the build, got %v%%", percent)
	}
}
