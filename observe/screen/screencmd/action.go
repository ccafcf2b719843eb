package screencmd

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/observe/screen"
)

// newActionSpec fills in the fields that all input actions share.
func newActionSpec(spec op.Spec) op.Spec {
	spec.Tool = "act"
	spec.Action = spec.Name
	spec.Effect = op.Act
	spec.Requires = op.Project
	spec.Replaces = op.Runtime
	spec.Timeout = cmp.Or(spec.Timeout, time.Minute)
	spec.NeedsDevice = true
	spec.NeedsEnviron = true
	spec.HasAppData = true
	return spec
}

// targetTimeoutInput is the input field that limits the wait for a target.
type targetTimeoutInput struct {
	Timeout op.Duration `json:"timeout" help:"how long to wait for the target (default 5s; for scroll, 30s)" hint:"for the target, as 5s"`
}

// GetTimeout adds the wait for the target to the action's default timeout.
func (in targetTimeoutInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + time.Duration(in.Timeout)
}

// findTarget resolves the selector text target. If target is empty, it returns the center of the screen.
func (in targetTimeoutInput) findTarget(ctx context.Context, controller *screen.Controller, target string) (screen.Target, error) {
	selector := screen.ParseSelector(target)
	if !selector.IsZero() {
		return controller.FindTarget(ctx, selector, cmp.Or(time.Duration(in.Timeout), screen.DefaultTimeout))
	}
	snapshot, err := controller.Read(ctx)
	if err != nil {
		return screen.Target{}, err
	}
	return screen.Target{Snapshot: snapshot, Point: snapshot.ClipToKeyboard(snapshot.Screen.Bounds()).Center()}, nil
}

// ActionResult is the output of an action: a description of it and the resulting changes.
type ActionResult struct {
	Completed      []string     `json:"done"`
	Notes          []string     `json:"notes,omitempty"`
	State          screen.State `json:"state"`
	Evidence       string       `json:"evidence,omitempty"` // the foreground window; set only in the state "background"
	Route          string       `json:"route,omitempty"`
	NewRoute       bool         `json:"newRoute,omitempty"`
	Keyboard       bool         `json:"keyboard"`
	Diff           screen.Diff  `json:"diff"`
	IsUnstable     bool         `json:"unsettled,omitempty"` // the screen was still changing, or a request was pending
	Errors         []string     `json:"errors,omitempty"`
	FailedRequests []string     `json:"failedRequests,omitempty"`

	outcome       screen.Outcome
	hasChanged    bool // any action changed the screen, even if a later one reverted it
	maxReplyBytes int
}

func newActionResult(env screen.Env, controller *screen.Controller, description string, outcome screen.Outcome, err error) (ActionResult, error) {
	if err != nil {
		return ActionResult{}, err
	}
	controller.SwapLastShown(outcome.After)
	result := ActionResult{Completed: []string{description}, Errors: outcome.Errors, FailedRequests: outcome.FailedRequests, maxReplyBytes: env.Caller().MaxReplyBytes}
	if outcome.Note != "" {
		result.Notes = []string{outcome.Note}
	}
	return result.withOutcome(outcome), nil
}

func (r ActionResult) withOutcome(outcome screen.Outcome) ActionResult {
	r.State, r.Evidence = outcome.After.GetState()
	if r.State != screen.Background {
		r.Evidence = ""
	}
	r.Route = outcome.After.Route
	r.NewRoute = outcome.After.Route != outcome.Before.Route && outcome.After.Route != ""
	r.Keyboard = outcome.After.HasKeyboard()
	r.Diff = screen.Compare(outcome.Before, outcome.After)
	r.IsUnstable = outcome.IsUnstable
	r.outcome = outcome
	return r
}

// merge returns the combined result of r followed by next.
func (r ActionResult) merge(next ActionResult) ActionResult {
	next.Completed = slices.Concat(r.Completed, next.Completed)
	next.Notes = slices.Concat(r.Notes, next.Notes)
	next.Errors = slices.Concat(r.Errors, next.Errors)
	next.FailedRequests = slices.Concat(r.FailedRequests, next.FailedRequests)
	next.outcome.Before = cmp.Or(r.outcome.Before, next.outcome.Before)
	next.hasChanged = r.hasChanged || !r.Diff.IsEmpty() || !next.Diff.IsEmpty()
	return next.withOutcome(next.outcome)
}

// Text lists the completed actions, the screen's changes, and the app's errors and failed requests.
func (r ActionResult) Text() string {
	headerLines := slices.Concat(r.Completed, r.Notes)
	var stateChanges []string
	if r.NewRoute {
		stateChanges = append(stateChanges, "at "+r.Route)
	}
	if r.State != screen.Content && r.State != "" {
		stateChanges = append(stateChanges, strings.TrimSuffix(string(r.State)+": "+r.Evidence, ": "))
	}
	beforeSnapshot := r.outcome.Before
	if beforeSnapshot != nil && beforeSnapshot.HasKeyboard() != r.Keyboard {
		stateChanges = append(stateChanges, map[bool]string{true: "keyboard shown", false: "keyboard hidden"}[r.Keyboard])
	}
	if r.IsUnstable {
		stateChanges = append(stateChanges, "still changing or loading")
	}
	switch {
	case len(stateChanges) > 0:
		headerLines = append(headerLines, "now "+strings.Join(stateChanges, ", "))
	case r.Diff.IsEmpty() && r.hasChanged:
		headerLines = append(headerLines, "the screen changed, and is now as it was before")
	case r.Diff.IsEmpty() && r.State != "":
		headerLines = append(headerLines, "no change on the screen")
	}
	var footerLines []string
	for _, line := range r.Errors {
		footerLines = append(footerLines, "! error: "+line)
	}
	for _, line := range r.FailedRequests {
		footerLines = append(footerLines, "! failed: "+line)
	}
	return joinTruncated(headerLines, r.Diff.FormatLines(), footerLines, r.maxReplyBytes)
}
