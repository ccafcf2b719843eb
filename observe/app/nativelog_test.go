package app

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

// batchingDriver has one log line, which it emits as the final batch after ctx is canceled.
type batchingDriver struct{ devices.Driver }

func (batchingDriver) StreamLogs(ctx context.Context, _ string, _ devices.App, position int64, emit func([]devices.LogLine, int64)) error {
	<-ctx.Done()
	time.Sleep(time.Millisecond)
	if position == 0 {
		emit([]devices.LogLine{{Text: "native line"}}, 1)
	}
	return nil
}

func TestHandoffStoresNoNativeLineTwice(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		phone := NewBoundPhone(t)
		log := timelinetest.Open(t)

		var recorders sync.WaitGroup
		startRecorder := func(binding *binding.Binding) {
			if _, err := binding.FindApp(t.Context(), phone.Project(), nil); err != nil {
				t.Fatal(err)
			}
			binding.Driver = batchingDriver{}
			recorders.Go(func() { RecordBinding(binding, phone.Project(), log) })
			time.Sleep(time.Second)
		}
		startRecorder(phone.launcher.Binding)
		nextBinding, err := phone.bindings.Handoff(phone.launcher.Binding, binding.Session{Key: "second", Name: "second"})
		if err != nil {
			t.Fatal(err)
		}
		startRecorder(nextBinding)
		if err := phone.bindings.Release(t.Context(), nextBinding, "released"); err != nil {
			t.Fatal(err)
		}
		recorders.Wait()

		if page, err := log.Read(t.Context(), timeline.Query{Grep: "native line", Limit: 10}); err != nil || len(page.Events) != 1 {
			t.Errorf("stored events = %+v (err = %v), expected the log line exactly once", page.Events, err)
		}
	})
}
