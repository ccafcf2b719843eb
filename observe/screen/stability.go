package screen

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
	"rnws/internal/textfmt"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/timeline"
)

// Durations of the wait after an action.
const (
	firstChangeTimeout       = 250 * time.Millisecond // the maximum wait for the first screen change
	nativeTransitionDuration = 350 * time.Millisecond // the wait for a native animation, which React's tree does not reflect
	stabilityTimeout         = 2 * time.Second
)

const pausedEvidence = "the app is paused in the debugger"

// Outcome is the result of an action.
type Outcome struct {
	Before, After  *Snapshot
	IsUnstable     bool     // the screen was still changing, or a request was still pending
	Note           string   // describes for the caller how the action was performed
	Errors         []string // one line per error group
	FailedRequests []string // one line per failed request
}

// WaitUntilStable polls until two consecutive snapshots are equal. If they also equal beforeSnapshot, it waits
// firstChangeTimeout for a change to start. It also waits for React's pending renders and for the requests that
// started after the event afterSeq.
func (c *Controller) WaitUntilStable(ctx context.Context, beforeSnapshot *Snapshot, afterSeq int64) (Outcome, error) {
	outcome := Outcome{Before: beforeSnapshot}
	var previousRequests requestSummary
	for startTime, minWait := time.Now(), firstChangeTimeout; ; {
		snapshot, err := c.Read(ctx)
		if errors.Is(err, jsruntime.ErrPaused) { // the action succeeded and hit a breakpoint
			pausedSnapshot := *cmp.Or(outcome.After, beforeSnapshot)
			pausedSnapshot.failure = ""
			pausedSnapshot.absenceState = Paused
			pausedSnapshot.absenceReason = pausedEvidence
			outcome.After = &pausedSnapshot
			outcome.Note = pausedEvidence + ": rnws debug status"
			return outcome, nil
		} else if err != nil {
			return outcome, err
		}
		requests, err := c.summarizeRequests(ctx, afterSeq)
		if err != nil {
			return outcome, err
		}
		isUnchanged := outcome.After != nil && snapshot.IsSameAs(outcome.After)
		if !isUnchanged && !snapshot.IsSameAs(beforeSnapshot) {
			minWait = 0
			if c.isNativeTransition(beforeSnapshot, snapshot) {
				minWait = nativeTransitionDuration
			}
		}
		// A response that arrived after the previous snapshot may not be rendered yet.
		isStable := isUnchanged && !snapshot.isRendering && !requests.hasPending && requests.lastID == previousRequests.lastID
		hasTimedOut := outcome.After != nil && time.Since(startTime) > stabilityTimeout // instability needs at least two snapshots, however slow the first is
		outcome.After = snapshot
		outcome.FailedRequests = requests.failures
		previousRequests = requests
		if isStable && time.Since(startTime) >= minWait || hasTimedOut {
			outcome.IsUnstable = !isStable
			return outcome, nil
		}
		if err := syncutil.Sleep(ctx, PollInterval); err != nil {
			return outcome, err
		}
	}
}

func (c *Controller) isNativeTransition(beforeSnapshot, afterSnapshot *Snapshot) bool {
	binding := c.env.Binding()
	return binding != nil && binding.Device.Platform != devices.Web && (beforeSnapshot.Route != afterSnapshot.Route || !slices.Equal(beforeSnapshot.ListOverlays(), afterSnapshot.ListOverlays()))
}

// requestSummary describes the requests that started or ended after an action began.
type requestSummary struct {
	lastID     int64 // changes whenever a request starts or ends
	hasPending bool
	failures   []string // one line per failed request, at most maxReportedEvents
}

// summarizeRequests summarizes the requests that started after the event afterSeq. Each start is paired with its own
// end, so the end of an earlier request is never attributed to a later one.
func (c *Controller) summarizeRequests(ctx context.Context, afterSeq int64) (requestSummary, error) {
	requests, err := c.env.Network().ReadRequests(ctx, timeline.Query{Device: timeline.NewDeviceFilter(c.getDevice().Key()), After: afterSeq})
	var summary requestSummary
	for _, request := range requests {
		summary.lastID = request.ID
		summary.hasPending = summary.hasPending || request.State == network.Pending
		if request.HasFailed() && len(summary.failures) < maxReportedEvents {
			summary.failures = append(summary.failures, textfmt.FirstLine(request.FormatLine()))
		}
	}
	return summary, err
}

const maxReportedEvents = 5

// ListErrors returns one line for each of the latest error groups that match query, newest first.
func (c *Controller) ListErrors(ctx context.Context, query timeline.Query) ([]string, error) {
	query.Device = timeline.NewDeviceFilter(c.getDevice().Key())
	errorReport, err := c.env.ErrorMapper().ReadGroups(ctx, query)
	var lines []string
	for _, group := range errorReport.Groups[:min(maxReportedEvents, len(errorReport.Groups))] {
		lines = append(lines, group.Headline())
	}
	return lines, err
}
