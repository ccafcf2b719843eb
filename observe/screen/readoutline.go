package screen

import (
	"context"
	"slices"
	"time"

	"rnws/internal/redact"
	"rnws/observe/jsruntime"
)

const outlineTimeout = 3 * time.Second

// ReadOutline returns the outline that is stored with a screenshot. It returns nil on any failure,
// because the outline is optional. manager may be nil.
func ReadOutline(ctx context.Context, env Env, manager *jsruntime.Manager, redactor *redact.Redactor) []string {
	binding := env.Binding()
	isAttached := func(app jsruntime.App) bool {
		return app.State == jsruntime.StateAttached && app.Device.ID == binding.Device.ID
	}
	// Attaching only for a screenshot could evict another debugger.
	if manager == nil || binding == nil || !slices.ContainsFunc(manager.ListApps(), isAttached) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, outlineTimeout)
	defer cancel()
	snapshot, err := NewController(env).Read(ctx)
	if err != nil {
		return nil
	}
	return snapshot.FormatOutline(redactor)
}
