package flow

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/errorlog"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
	"rnws/workspace"
)

// unresponsiveEnv is an environment whose app never responds.
type unresponsiveEnv struct {
	DeviceEnv
	flows *Store
	log   *timeline.Log
}

func (e unresponsiveEnv) Flows() *Store                 { return e.flows }
func (e unresponsiveEnv) Timeline() *timeline.Log       { return e.log }
func (e unresponsiveEnv) ErrorMapper() *errorlog.Mapper { return errorlog.NewMapper(e.log, nil) }
func (unresponsiveEnv) Caller() op.Caller               { return op.Caller{} }
func (unresponsiveEnv) Project() workspace.Project      { return workspace.Project{} }
func (unresponsiveEnv) Binding() *binding.Binding       { return &binding.Binding{} }

func (unresponsiveEnv) ResolveRuntime(ctx context.Context) (*jsruntime.Client, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func newUnresponsiveEnv(t *testing.T) unresponsiveEnv {
	t.Helper()
	log, db := timelinetest.OpenInDirectory(t, t.TempDir())
	return unresponsiveEnv{flows: NewStore(db), log: log}
}

func TestRunFailsAfterThirtyMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		file := filepath.Join(t.TempDir(), "a.yaml")
		if err := os.WriteFile(file, []byte("appId: a\n---\n- extendedWaitUntil: {visible: Done, timeout: 3600000}\n- launchApp\n"), 0o600); err != nil {
			t.Fatal(err)
		}
		flowResult, err := replayFlow(t.Context(), newUnresponsiveEnv(t), loadedFlow{Bundle: maestro.Load(file)}, replay.Options{})
		if err != nil || flowResult.Failure == nil || flowResult.Failure.Code != apierror.Timeout || flowResult.Milliseconds != (30*time.Minute).Milliseconds() {
			t.Errorf("replayFlow() failure = %+v after %d ms (err = %v), expected a timeout after 30 minutes", flowResult.Failure, flowResult.Milliseconds, err)
		}
	})
}
