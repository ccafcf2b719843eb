package jsruntime

import (
	"context"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/inject"
)

// Eval defines the `rnws eval` operation.
var Eval = op.Define(op.Spec{
	Name:     "eval",
	Summary:  "Run JavaScript in the app and return its value, awaiting a promise",
	Hint:     "Run JavaScript in the app; awaits a promise",
	Examples: []string{`rnws eval "1 + 1"`},
	Help: "The code runs once, in the global scope, and may use await. The result is JSON, up to 1 MB and 64 " +
		"levels; non-JSON values appear in brackets, such as [Circular]. A throw or a rejection is an error.",
	Tool: "evaluate", Effect: op.Act, Requires: op.Runtime, Timeout: 15 * time.Second, HasAppData: true,
}, runEval)

type runtimeEnv interface {
	Runtime() *Client
}

type evalInput struct {
	Expression string `json:"expression" help:"the JavaScript to run" hint:"JavaScript" op:"positional,required"`
	op.TimeoutInput
}

func runEval(ctx context.Context, env runtimeEnv, input evalInput) (inject.Value, error) {
	const maxExpressionBytes = 1 << 20
	if len(input.Expression) > maxExpressionBytes {
		return inject.Value{}, apierror.InvalidInput.New("the expression is %d bytes long; the limit is 1 MB", len(input.Expression)).
			WithNext("add the code to the app, and call it from the expression")
	}
	return inject.Evaluate(ctx, env.Runtime(), strings.TrimSpace(input.Expression))
}
