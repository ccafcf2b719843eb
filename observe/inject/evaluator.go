package inject

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"rnws/internal/apierror"
)

// Evaluator runs the script's methods in one runtime. Only this package passes it method names.
type Evaluator interface {
	// Call evaluates CallExpression at most once, and waits for the method's promise if it returns one.
	Call(ctx context.Context, method string, argument any) (Value, error)
}

// EvaluatorFunc adapts a function to Evaluator.
type EvaluatorFunc func(ctx context.Context, method string, argument any) (Value, error)

// Call calls f.
func (f EvaluatorFunc) Call(ctx context.Context, method string, argument any) (Value, error) {
	return f(ctx, method, argument)
}

// Value is the return value of a script method.
type Value struct {
	Value     json.RawMessage `json:"value"`
	Type      string          `json:"type"` // JavaScript's typeof, or failureType
	Truncated bool            `json:"truncated,omitempty"`
}

// Text returns the value's JSON, or "undefined".
func (v Value) Text() string {
	if v.Type == "undefined" {
		return v.Type
	}
	return string(v.Value)
}

// Expected failures of the script's methods.
var (
	ErrNotFound  = apierror.Define("NOT_IN_APP", "The running app has no such component, store, path or route.", "list what exists with rnws tree, rnws state or rnws route list")
	ErrAmbiguous = apierror.Define("SEVERAL_IN_APP", "Several components match. The details list them.", "select one match with --nth")
	ErrIgnored   = apierror.Define("NAVIGATION_IGNORED", "The app did not move to another route.", "rnws route list")
)

// ErrReplyTooLarge is wrapped by the error of a method whose result exceeds the script's reply limit.
var ErrReplyTooLarge = errors.New("the reply would exceed 1 MB")

// failureType is the Type of a Value that contains a methodFailure.
const failureType = "failure"

// methodFailure is an expected failure of a method, such as an unknown store name. See src/core/results.js.
type methodFailure struct {
	Kind    string
	Message string
	Next    string
	Choices []string
}

func (f methodFailure) toError() error {
	codes := map[string]apierror.Code{"notFound": ErrNotFound, "ambiguous": ErrAmbiguous, "invalid": apierror.InvalidInput, "ignored": ErrIgnored}
	code := codes[f.Kind]
	if len(f.Choices) == 0 {
		return code.New("%s", f.Message).WithNext("%s", f.Next)
	}
	return code.New("%s. Choices: %s", f.Message, strings.Join(f.Choices, ", ")).WithNext("%s", f.Next).WithDetail("choices", f.Choices)
}

// callMethod calls a method and decodes its result. Every method except evaluate is called through it.
func callMethod[Result any](ctx context.Context, app Evaluator, method string, argument any) (Result, error) {
	var result Result
	value, err := app.Call(ctx, method, argument)
	switch {
	case err != nil:
		return result, err
	case value.Truncated:
		return result, apierror.InvalidInput.New("%w", ErrReplyTooLarge).WithNext("request less data at a time")
	case value.Type == failureType:
		var failure methodFailure
		if err := json.Unmarshal(value.Value, &failure); err != nil {
			return result, fmt.Errorf("decoding the failure of %s: %w", method, err)
		}
		return result, failure.toError()
	}
	if err := json.Unmarshal(value.Value, &result); err != nil {
		return result, fmt.Errorf("decoding the result of %s: %w", method, err)
	}
	return result, nil
}

// callVoidMethod calls a method and discards its result.
func callVoidMethod(ctx context.Context, app Evaluator, method string, argument any) error {
	_, err := callMethod[json.RawMessage](ctx, app, method, argument)
	return err
}
