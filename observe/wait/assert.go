package wait

import (
	"context"
	"strings"
	"time"

	"rnws/internal/op"
)

// Assert is `rnws assert`.
var Assert = op.Define(op.Spec{
	Name:     "assert",
	Summary:  "Check an element, route, state or request once, and exit with 1 if the check fails",
	Hint:     "checks once",
	Examples: []string{"rnws assert cart-total --text 42", "rnws assert --route /checkout"},
	Help:     "Accepts the same conditions as wait, checks them once, and exits with code 1 if any condition is false.",
	Tool:     "wait", Action: "assert", Effect: op.Act, IsConcurrent: true, Requires: op.Metro, Timeout: 30 * time.Second, AcceptsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runAssert)

// AssertResult is the output of Assert.
type AssertResult struct {
	IsSatisfied bool     `json:"holds"`
	Satisfied   []string `json:"met"`
	Unsatisfied string   `json:"unmet,omitempty"` // the observed state of the first unsatisfied condition

	NativeWarning string `json:"nativeWarning,omitempty"`
}

// HasFailure reports whether a condition is unsatisfied.
func (r AssertResult) HasFailure() bool { return !r.IsSatisfied }

// Text describes the satisfied conditions, or the first unsatisfied one.
func (r AssertResult) Text() string {
	if r.IsSatisfied {
		return strings.TrimSpace("holds: " + strings.Join(r.Satisfied, "; ") + "\n" + r.NativeWarning)
	}
	return "FAILED: " + r.Unsatisfied
}

func runAssert(ctx context.Context, env waitEnv, input Conditions) (AssertResult, error) {
	conditions, err := input.buildConditions(env, newFreshCondition(env.Freshness()))
	if err != nil {
		return AssertResult{}, err
	}
	satisfied, unsatisfied, err := checkAll(ctx, env, conditions)
	if err != nil {
		return AssertResult{}, err
	}
	if unsatisfied == nil {
		return AssertResult{IsSatisfied: true, Satisfied: satisfied, NativeWarning: input.checkNativeCode(ctx, env)}, nil
	}
	return AssertResult{Satisfied: []string{}, Unsatisfied: unsatisfied.description}, nil
}
