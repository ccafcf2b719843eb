package project

import (
	"bufio"
	"context"
	"io"
	"net"
	"strconv"
	"testing"
	"time"

	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/preload"
	"rnws/observe/job"
	"rnws/observe/media"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/test/require"
)

func TestSweepSuspendsOnlyIdleProject(t *testing.T) {
	home := newTestHome(t)
	registry := openTestRegistry(t, home)
	f := newSuspendFixture(t, registry, launch.Options{StopWhenIdle: true})
	runCase := func(name string, check func(t *testing.T)) {
		t.Run(name, func(t *testing.T) {
			f.t = t
			require.NoError(t, f.Wake(t.Context(), nil))
			f.MarkUsed()
			check(t)
		})
	}
	assertSuspendsAfter := func(timeout time.Duration) {
		f.t.Helper()
		f.sweepAfter(timeout - 30*time.Second)
		f.assertState(lifecycle.StateReady)
		f.sweepAfter(30 * time.Second)
		f.assertState(lifecycle.StateSuspended)
	}

	runCase("default timeout, and no stop after two hours", func(*testing.T) {
		assertSuspendsAfter(15 * time.Minute)
		f.sweepAfter(metroIdleTimeout)
		f.assertState(lifecycle.StateSuspended)
	})
	runCase("memory pressure", func(t *testing.T) {
		registry.isMemoryLow = func() bool { return true }
		t.Cleanup(func() { registry.isMemoryLow = func() bool { return false } })
		assertSuspendsAfter(2 * time.Minute)
	})
	runCase("the project's timeout overrides the machine's", func(t *testing.T) {
		writeFile(t, home.Path("config.json"), `{"suspend": {"idleTimeout": "5m"}}`)
		t.Cleanup(func() { writeFile(t, home.Path("config.json"), `{}`); f.updateInfo(f.fake.Project) })
		assertSuspendsAfter(5 * time.Minute)

		require.NoError(t, f.Wake(t.Context(), nil))
		info := f.Info()
		info.Config.Suspend.IdleTimeout = op.Duration(time.Hour)
		f.updateInfo(info)
		assertSuspendsAfter(time.Hour)
	})
	runCase("a running call", func(*testing.T) {
		endUse := f.BeginUse()
		f.sweepAfter(time.Hour)
		f.assertState(lifecycle.StateReady)
		endUse()
		assertSuspendsAfter(15 * time.Minute)
	})
	runCase("a running recording", func(t *testing.T) {
		recording, err := f.Recorder.Start(job.Options{Context: t.Context(), MaxDuration: time.Hour}, func() (job.RunFunc[media.RecordResult], error) {
			return func(jobCtx context.Context, _ func(media.RecordResult)) (media.RecordResult, error) {
				<-jobCtx.Done()
				return media.RecordResult{}, nil
			}, nil
		})
		require.NoError(t, err)
		f.sweepAfter(time.Hour)
		f.assertState(lifecycle.StateReady)
		_, err = recording.Finish(t.Context())
		require.NoError(t, err)
		assertSuspendsAfter(15 * time.Minute)
	})
	runCase("a bundle request", func(t *testing.T) {
		f.sweepAfter(14 * time.Minute)
		fakemetro.Print(t, f.port, "stdout", "\x1ernws-build {\"bundle\":\"ios index.js\",\"text\":\"Bundled\",\"startTime\":1,\"endTime\":2}\n")
		await.Until(t, "the idle time is reset", func() (time.Duration, bool) { return f.getIdleDuration(), f.getIdleDuration() < time.Minute })
	})
	runCase("a page in the user's browser", func(t *testing.T) {
		conn, err := net.Dial("tcp", "127.0.0.1:"+strconv.Itoa(f.port))
		require.NoError(t, err)
		defer conn.Close()
		_, err = io.WriteString(conn, "GET /hot HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
		require.NoError(t, err)
		_, err = bufio.NewReader(conn).ReadString('\n')
		require.NoError(t, err)
		f.sweepAfter(time.Hour)
		f.assertState(lifecycle.StateReady)

		require.NoError(t, conn.Close())
		await.Until(t, "Metro has no Fast Refresh client", func() (preload.ListenerState, bool) {
			state, ok := preload.ReadListenerState(f.stateDir, f.Status().PID)
			return state, ok && state.RefreshClientCount == 0
		})
		assertSuspendsAfter(15 * time.Minute)
	})
}
