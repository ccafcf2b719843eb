package wait

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// literal is an expected value: JSON if it parses as JSON, otherwise plain text. It is accepted as a JSON string or as
// a bare JSON value.
type literal string

// UnmarshalJSON accepts any JSON value.
func (l *literal) UnmarshalJSON(raw []byte) error {
	*l = literal(raw)
	if raw[0] != '"' {
		return nil
	}
	return json.Unmarshal(raw, (*string)(l))
}

// matchesValue reports whether raw equals l. If l is nil, it reports whether raw is truthy in JavaScript.
func (l *literal) matchesValue(raw json.RawMessage) bool {
	if l == nil {
		return !slices.Contains([]string{"null", "false", "0", `""`, `"[undefined]"`}, string(raw))
	}
	var value, expected any
	if json.Unmarshal(raw, &value) != nil {
		return false
	}
	return value == any(string(*l)) || json.Unmarshal([]byte(*l), &expected) == nil && reflect.DeepEqual(value, expected)
}

func newStateCondition(path string, equals *literal) condition {
	return func(ctx context.Context, app *jsruntime.Client) (checkResult, error) {
		value, redactedValue, err := inspect.ReadState(ctx, app, path)
		if errors.Is(err, inject.ErrNotFound) {
			return checkResult{description: err.Error(), nextStep: "rnws state"}, nil
		}
		return checkResult{equals.matchesValue(value), fmt.Sprintf("%s is %.200s", path, redactedValue), "rnws state " + apierror.QuoteShellArg(path)}, err
	}
}

// newExpressionCondition checks a JavaScript expression. It does not report an unexpected string or object, which
// could contain typed text.
func newExpressionCondition(expression string, equals *literal) condition {
	return func(ctx context.Context, app *jsruntime.Client) (checkResult, error) {
		value, err := inject.Evaluate(ctx, app, strings.TrimSpace(expression))
		if errors.Is(err, jsruntime.ErrEvalThrew) && !strings.HasPrefix(err.Error(), "SyntaxError") {
			firstLine, _, _ := strings.Cut(err.Error(), "\n")
			return checkResult{description: "the expression throws " + firstLine, nextStep: "rnws eval"}, nil
		}
		isNaN := value.Type == "number" && string(value.Value) == `"NaN"`
		result := checkResult{isSatisfied: equals.matchesValue(value.Value) && (!isNaN || equals != nil), description: "the expression holds", nextStep: "rnws eval"}
		if !result.isSatisfied && (equals == nil || value.Type == "number" || value.Type == "boolean") {
			result.description = "the expression is " + value.Text()
		} else if !result.isSatisfied {
			result.description = "the expression has another value"
		}
		return result, err
	}
}

// newRequestCondition searches from the start of the last action, at most one minute back, because a request often
// ends before the wait starts. It ignores requests from earlier runs of the bundle. c.Since replaces all three bounds.
func (c Conditions) newRequestCondition(env waitEnv) (condition, error) {
	isMatch, err := network.NewMatcher(c.Request, c.Operation, string(c.Status))
	isMatchWithAnyStatus, _ := network.NewMatcher(c.Request, c.Operation, "") // only a status can be invalid
	query := timeline.Query{Since: time.Now().Add(-time.Minute), Limit: 1000}
	rangeStart := "the last action or reload"
	if c.Since != "" && err == nil {
		rangeStart = string(c.Since)
		err = query.SetRange(c.Since, "")
	}
	return func(ctx context.Context, app *jsruntime.Client) (checkResult, error) {
		runID, err := app.WaitForRunID(ctx)
		if err == nil && query.Device.IsZero() && c.Since == "" {
			query.After, err = screen.GetLastActionStartSeq(ctx, env.Timeline(), app.Device().Key())
		}
		if err != nil {
			return checkResult{}, err
		}
		query.Device = timeline.NewDeviceFilter(app.Device().Key())
		requests, err := env.Network().ReadRequests(ctx, query)
		if c.Since == "" {
			requests = slices.DeleteFunc(requests, func(request network.Request) bool { return request.RunID() != runID })
		}
		for _, request := range slices.Backward(requests) {
			if isMatch(request) {
				return checkResult{isSatisfied: true, description: fmt.Sprintf("request %d: %s", request.ID, request.FormatLine())}, nil
			}
		}
		unsatisfied := checkResult{description: fmt.Sprintf("no match among %s since %s", textfmt.FormatCount(len(requests), "request"), rangeStart), nextStep: "rnws net"}
		for _, request := range slices.Backward(requests) {
			if isMatchWithAnyStatus(request) {
				unsatisfied.description += fmt.Sprintf("; request %d has another status: %.400s", request.ID, request.FormatLine())
				break
			}
		}
		return unsatisfied, err
	}, err
}
