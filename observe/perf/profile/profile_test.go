package profile

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/observe/sourcemap"
	"rnws/workspace"
)

// fakeTracer is both a profileEnv and a driver that traces until its context is canceled.
type fakeTracer struct {
	devices.Driver
	devices.MetricsDriver
	t             *testing.T
	registry      Registry
	traceDuration time.Duration
}

func (tracer *fakeTracer) RecordTrace(ctx context.Context, _ string, _ devices.App, file string, onStart func()) error {
	startTime := time.Now()
	onStart()
	<-ctx.Done()
	tracer.traceDuration = time.Since(startTime)
	return os.WriteFile(file, []byte(`[{"name":"Layout","ph":"X","dur":1500}]`), 0o600)
}

func (tracer *fakeTracer) NewArtifact(pattern string) (*os.File, error) {
	return os.CreateTemp(tracer.t.TempDir(), pattern)
}
func (*fakeTracer) Project() workspace.Project { return workspace.Project{} }
func (*fakeTracer) Runtime() *jsruntime.Client { return &jsruntime.Client{} }
func (tracer *fakeTracer) ResolveRuntime(context.Context) (*jsruntime.Client, error) {
	return tracer.Runtime(), nil
}
func (*fakeTracer) LoadSourceMap(context.Context) (*sourcemap.Symbolicator, error) {
	return &sourcemap.Symbolicator{}, nil
}
func (tracer *fakeTracer) Binding() *binding.Binding { return &binding.Binding{Driver: tracer} }
func (tracer *fakeTracer) Lifetimes() binding.Lifetimes {
	return binding.Lifetimes{Client: tracer.t.Context()}
}
func (tracer *fakeTracer) Profiles() *Registry { return &tracer.registry }

func TestProfileStopsAfterTenMinutesAndRetainsItsResult(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracer := &fakeTracer{t: t}
		if _, err := runStart(t.Context(), tracer, startInput{Kind: "trace", Duration: op.Duration(10*time.Minute + time.Second)}); !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("profile start with a duration over 10m: error = %v, expected INVALID_INPUT", err)
		}
		if _, err := runStart(t.Context(), tracer, startInput{Kind: "trace"}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		if result, err := runStop(t.Context(), tracer, stopInput{}); err != nil || result.Trace == nil || tracer.traceDuration != 10*time.Minute {
			t.Errorf("profile stop = %+v, %v after %s, expected a trace summary after 10m", result, err, tracer.traceDuration)
		}
	})
}
