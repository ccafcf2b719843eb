// Package freshness reports whether a runtime has the code that is on disk.
//
// Metro detects a file change only after a delay, so the absence of an update is inconclusive. With rnws's preload, the
// served code records its source hashes in the app, and this package compares them with the files. Without the
// preload, the app reports when it last received each file.
package freshness

import (
	"fmt"
	"strings"
	"time"

	"rnws/internal/textfmt"
)

// State is the outcome of a freshness check.
type State string

// Values of State.
const (
	Fresh   State = "fresh"
	Stale   State = "stale"
	Unknown State = "unknown"
)

// CheckResult reports whether one runtime has the code that is on disk.
type CheckResult struct {
	State State `json:"state"`
	// Reason is a single line. With State Fresh, it is set only if the next edit will not reach the app.
	Reason   string   `json:"reason,omitempty"`
	NextStep string   `json:"next,omitempty"`
	Files    []string `json:"files,omitempty"` // up to 10 of the files that differ, relative to the project's root

	isPending      bool // the state is expected to become Fresh without any action
	isRendering    bool // the update is applied, but React has not rendered it yet
	needsReload    bool // only a reload can deliver the edit
	hasFailedBuild bool // a build that started after the last file change failed
	isUntrackable  bool // the bundle has no list of modules to compare
	isDisconnected bool // the app receives no further updates
}

func (r CheckResult) needsWarning() bool {
	return r.isDisconnected || r.State != Unknown && r.Reason != ""
}

// Summary returns the state and its reason.
func (r CheckResult) Summary() string {
	switch {
	case r.State == Unknown:
		return "code is of unknown freshness: " + r.Reason
	case r.State == Stale:
		return "code is stale: " + r.Reason
	case r.Reason != "":
		return "code is fresh, but the next edit will not arrive: " + r.Reason
	default:
		return "code is fresh"
	}
}

// Text returns the summary followed by the next step.
func (r CheckResult) Text() string { return strings.TrimSuffix(r.Summary()+"; "+r.NextStep, "; ") }

const (
	reloadCommand      = "rnws reload"
	waitCommand        = "rnws wait --fresh"
	disconnectedReason = "Fast Refresh is not connected, as after a restart of Metro"
	// updateTimeout is how long Metro may take to start an update after a file change.
	updateTimeout = 5 * time.Second
)

// evaluateFreshness combines the app's report with the file differences. The cases are ordered so that the root cause
// is reported.
func evaluateFreshness(report refreshReport, diff sourceDiff) CheckResult {
	hasChanges := len(diff.changedFiles) > 0
	switch {
	case diff.comparedCount == 0:
		return CheckResult{State: Unknown, Reason: "the app's bundle names no file of this project, as in a production build", isUntrackable: true}
	case report.IsReloading:
		return diff.newStaleResult(waitCommand, "the app is reloading for an edit")
	case hasChanges && diff.areInconclusive && report.Failure == "" && !report.HasUnappliedUpdate:
		result := newInconclusiveResult(report, formatFileNames(diff.changedFiles), diff.listFiles())
		result.needsReload = report.HasClient && report.requestTime.Sub(diff.latestChangeTime) > watcherGracePeriod
		return result
	case !report.IsConnected:
		return checkDisconnected(report, diff)
	case report.Failure != "":
		result := diff.newStaleResult("fix the code; rnws errors shows the cause", "the app does not build: %s", getFirstLine(report.Failure))
		result.hasFailedBuild = !report.IsBusy && report.toTime(report.FailureAge).After(diff.lastSaveTime)
		return result
	case report.HasUnappliedUpdate || report.IsOff && hasChanges:
		return diff.newStaleResult(reloadCommand+", or turn it on in the developer menu", "Fast Refresh is off, so an edit is not applied")
	case len(report.FilesThatThrew) > 0:
		return diff.newStaleResult("rnws errors", "the new code of %s threw, so the old code still runs", formatFileNames(report.FilesThatThrew))
	case hasChanges:
		return checkUndelivered(report, diff)
	case report.IsRendering:
		result := diff.newStaleResult(waitCommand, "a Fast Refresh is in progress")
		result.isRendering = true
		return result
	case report.IsOff:
		return CheckResult{State: Fresh, Reason: "Fast Refresh is off", NextStep: "turn it on in the developer menu"}
	default:
		return CheckResult{State: Fresh}
	}
}

// checkDisconnected evaluates an app that has no Fast Refresh connection.
func checkDisconnected(report refreshReport, diff sourceDiff) CheckResult {
	switch {
	case len(diff.changedFiles) == 0:
		return CheckResult{State: Fresh, Reason: disconnectedReason, NextStep: reloadCommand, isPending: !report.HasClient}
	case !report.HasClient && report.requestTime.Sub(report.toTime(report.RunAge)) < updateTimeout:
		return diff.newStaleResult(waitCommand, "%s changed as the app loaded, and Fast Refresh has not connected yet", formatFileNames(diff.changedFiles))
	default:
		result := diff.newStaleResult(reloadCommand, "%s changed, and %s", formatFileNames(diff.changedFiles), disconnectedReason)
		result.needsReload = true
		return result
	}
}

// checkUndelivered evaluates changes that a connected Fast Refresh has not delivered.
func checkUndelivered(report refreshReport, diff sourceDiff) CheckResult {
	switch {
	case diff.areUnobserved:
		return CheckResult{State: Unknown, Reason: formatFileNames(diff.changedFiles) + " changed before rnws attached to the app", NextStep: reloadCommand, Files: diff.listFiles()}
	case diff.areOverdue(report):
		result := diff.newStaleResult(reloadCommand+", or else rnws restart", "%s changed, and Metro has not sent it", formatFileNames(diff.changedFiles))
		result.needsReload = diff.wereConsumedElsewhere(report)
		return result
	default:
		return diff.newStaleResult(waitCommand, "the edit of %s has not arrived yet", formatFileNames(diff.changedFiles))
	}
}

func (d sourceDiff) listFiles() []string { return d.changedFiles[:min(len(d.changedFiles), 10)] }

func (d sourceDiff) newStaleResult(nextStep, format string, args ...any) CheckResult {
	return CheckResult{State: Stale, Reason: fmt.Sprintf(format, args...), NextStep: nextStep, Files: d.listFiles(), isPending: nextStep == waitCommand}
}

func newInconclusiveResult(report refreshReport, names string, files []string) CheckResult {
	result := CheckResult{State: Unknown, NextStep: reloadCommand, Files: files, isPending: !report.HasClient, isDisconnected: report.HasClient && !report.IsConnected}
	result.Reason = names + " changed just as the app loaded, and may not have reached it"
	if result.isDisconnected {
		result.Reason += ", and " + disconnectedReason
	}
	return result
}

func (d sourceDiff) areOverdue(report refreshReport) bool {
	return !report.IsBusy && !d.isBuilding && report.requestTime.Sub(d.latestChangeTime) > updateTimeout
}

// wereConsumedElsewhere reports whether another request consumed the change. Without the preload, any request for the
// bundle, its map or a stack can do so, and Metro then sends an empty update. With the preload, only a bundle request
// before the app registers can.
func (d sourceDiff) wereConsumedElsewhere(report refreshReport) bool {
	if d.areExact {
		return d.latestChangeTime.Before(report.toTime(report.RegistrationAge))
	}
	return report.EmptyUpdateAge > 0 && report.toTime(report.EmptyUpdateAge).Sub(d.latestChangeTime) > -watcherGracePeriod
}

func formatFileNames(files []string) string {
	if len(files) > 2 {
		return fmt.Sprintf("%s and %s", files[0], textfmt.FormatCount(len(files)-1, "more file"))
	}
	return strings.Join(files, " and ")
}

func getFirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(textfmt.StripEscapes(text)), "\n")
	return fmt.Sprintf("%.300s", strings.TrimRight(line, ": \r"))
}
