package inspect

import (
	"context"
	"encoding/json"

	"rnws/observe/inject"
	"rnws/observe/jsruntime"
)

// ReadState returns the value at a path of a store, both raw and redacted for display.
func ReadState(ctx context.Context, app *jsruntime.Client, path string) (value, redactedValue json.RawMessage, err error) {
	reply, err := inject.ReadState(ctx, app, inject.StateQuery{Path: path, MaxDepth: 64, MaxLength: 100_000})
	if err != nil {
		return nil, nil, err
	}
	return reply.Value, app.Redactor().JSONAt(reply.Keys, reply.Value), nil
}
