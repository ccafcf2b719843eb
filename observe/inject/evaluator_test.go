package inject

import (
	"context"
	"encoding/json"
	"errors"
	"testing"
)

// newHermesEvaluator returns an Evaluator that runs each call in a new fake app, after setupCode.
// It supports only methods that return synchronously.
func newHermesEvaluator(t *testing.T, setupCode string) Evaluator {
	return EvaluatorFunc(func(_ context.Context, method string, argument any) (Value, error) {
		var value Value
		reply := runInApp(t, setupCode+";print("+formatInvocation("call", method, argument)+")")
		err := json.Unmarshal([]byte(reply), &value)
		return value, err
	})
}

func TestMethodFailureIsReturnedAsError(t *testing.T) {
	app := newHermesEvaluator(t, `globalThis.__RNWS_STATE__ = {cart: {}}`)
	_, err := ReadState(t.Context(), app, StateQuery{Path: "absent"})
	if !errors.Is(err, ErrNotFound) {
		t.Fatalf("ReadState(absent) error = %v, expected %v", err, ErrNotFound)
	}
	assertContainsAll(t, err.Error(), `no store named "absent". Choices: cart`)
}

func TestOversizedResultIsReturnedAsError(t *testing.T) {
	app := newHermesEvaluator(t, `addModule('x'.repeat(2e6), {})`)
	if _, err := GetRefreshReport[struct{}](t.Context(), app, 0); !errors.Is(err, ErrReplyTooLarge) {
		t.Errorf("GetRefreshReport() error = %v, expected %v", err, ErrReplyTooLarge)
	}
}
