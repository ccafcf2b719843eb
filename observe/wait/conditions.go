package wait

import (
	"cmp"
	"context"

	"rnws/internal/apierror"
	"rnws/observe/freshness"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

type waitEnv interface {
	screen.Env
	Network() *network.Monitor
	Freshness() *freshness.Tracker
	CanReload() bool
	DescribeStaleNativeCode(ctx context.Context) string
}

// Conditions is the input of assert, and part of the input of wait. Every condition that is set must be satisfied.
type Conditions struct {
	Target     string         `json:"target" help:"this element is visible; the selector syntax is that of tap" hint:"visible element" op:"positional,nonempty"`
	Text       string         `json:"text" help:"an element whose text contains this substring is visible" hint:"visible text" op:"nonempty"`
	Gone       bool           `json:"gone" help:"the target or the text is not visible" hint:"target or text is not visible"`
	Native     bool           `json:"native" help:"also search the native tree" hint:"native tree too"`
	Route      string         `json:"route" help:"the app is at this path or screen name, where * matches one path segment" hint:"path or screen" op:"nonempty"`
	State      string         `json:"state" help:"the store value at this path is truthy, or equals --equals" hint:"store.key" op:"nonempty"`
	Expression string         `json:"expression" help:"this JavaScript expression, which is evaluated repeatedly, is truthy, or equals --equals" hint:"truthy JS" op:"nonempty"`
	Equals     *literal       `json:"equals" help:"the expected value of --state or --expression, as JSON or text" hint:"expected value" op:"secret"`
	Request    string         `json:"request" help:"a request to this URL, or with this text in a GraphQL operation's name, has ended since the last action began, as in 'POST /login'" hint:"URL part" op:"nonempty"`
	Operation  string         `json:"operation" help:"the request is the GraphQL operation with this exact name, where * matches any text" hint:"GraphQL name" op:"nonempty"`
	Status     literal        `json:"status" help:"the request's expected status: 200, 2xx, failed or pending; GraphQL errors count as failed" hint:"200, 2xx, failed" op:"nonempty"`
	Since      timeline.Bound `json:"since" help:"count requests after this id or seq, or from an age (5m) or a time (14:30), including requests before a reload" hint:"request id or age"`
	Fresh      bool           `json:"fresh" help:"the app's running code matches the files on disk" hint:"app has your edits"`
}

// OnlyReads reports whether the conditions are read-only, which is the case unless they evaluate an expression in the
// app.
func (c Conditions) OnlyReads() bool { return c.Expression == "" }

func (c Conditions) needsRequest() bool { return c.Request != "" || c.Operation != "" }

func (c Conditions) findInputProblem() string {
	switch {
	case c.Gone && c.Target == "" && c.Text == "":
		return "gone requires target or text"
	case c.Equals != nil && *c.Equals != "" && (c.State == "") == (c.Expression == ""):
		return "equals requires exactly one of state and expression"
	case c.Status != "" && !c.needsRequest():
		return "status requires request or operation"
	case c.Since != "" && !c.needsRequest():
		return "since requires request or operation"
	case screen.ParseSelector(c.Target).Point != nil:
		return "target cannot be a point; for a text, write text=" + c.Target
	case c == Conditions{Native: c.Native, Equals: c.Equals}:
		return "at least one condition is required"
	default:
		return ""
	}
}

// checkResult is the outcome of checking a condition once.
type checkResult struct {
	isSatisfied bool
	description string // the observed state, in one line
	nextStep    string // the next step to suggest if the condition stays unsatisfied
}

// condition checks one condition once, without waiting.
type condition func(context.Context, *jsruntime.Client) (checkResult, error)

// buildConditions returns the requested conditions. freshCondition is first, so that the others are checked against
// the new code.
func (c Conditions) buildConditions(env waitEnv, freshCondition condition) (conditions []condition, err error) {
	if problem := c.findInputProblem(); problem != "" {
		return nil, apierror.InvalidInput.New("%s", problem).WithNext("rnws wait --help")
	}
	if c.Fresh {
		conditions = append(conditions, freshCondition)
	}
	if c.Target != "" || c.Text != "" || c.Route != "" {
		conditions = append(conditions, c.newScreenCondition(screen.NewController(env)))
	}
	if c.State != "" {
		conditions = append(conditions, newStateCondition(c.State, c.Equals))
	}
	if c.Expression != "" {
		conditions = append(conditions, newExpressionCondition(c.Expression, c.Equals))
	}
	if !c.needsRequest() {
		return conditions, nil
	}
	requestCondition, err := c.newRequestCondition(env)
	return append(conditions, requestCondition), err
}

// checkNativeCode returns a warning if the conditions include Fresh and the app's native code is outdated. Waiting
// cannot change that, so it is not a condition. It can take seconds, so call it after the conditions are satisfied.
func (c Conditions) checkNativeCode(ctx context.Context, env waitEnv) string {
	if !c.Fresh {
		return ""
	}
	return env.DescribeStaleNativeCode(ctx)
}

func newFreshCondition(tracker *freshness.Tracker) condition {
	return func(ctx context.Context, app *jsruntime.Client) (checkResult, error) {
		runID, err := app.WaitForRunID(ctx)
		if err != nil {
			return checkResult{}, err
		}
		status := tracker.CheckRun(ctx, runID)
		return checkResult{status.State == freshness.Fresh, status.Summary(), cmp.Or(status.NextStep, "rnws status")}, nil
	}
}

// newFreshWaitCondition is newFreshCondition for wait. It fails on a status that waiting cannot change, and may reload
// the app.
func newFreshWaitCondition(waiter *freshness.Waiter) condition {
	return func(ctx context.Context, app *jsruntime.Client) (checkResult, error) {
		status, err := waiter.Check(ctx, app)
		if err != nil {
			return checkResult{}, err
		}
		result := checkResult{isSatisfied: status.State == freshness.Fresh, description: status.Summary(), nextStep: cmp.Or(status.NextStep, "rnws status")}
		if status.IsFinal {
			return result, ErrNotMet.New("%s", result.description).WithNext("%s", result.nextStep)
		}
		if status.HasReloaded && result.isSatisfied {
			result.description += " (the app was reloaded)"
		}
		return result, nil
	}
}
