package ios

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/test/await"
	"rnws/test/fakexcode"
)

// logCollector collects the lines that StreamLogs emits.
type logCollector struct {
	mu       sync.Mutex
	lines    []devices.LogLine
	position int64
	stop     func()
}

func (f *fixture) startLogCollector(position int64) *logCollector {
	ctx, cancel := context.WithCancel(f.t.Context())
	var tasks sync.WaitGroup
	collector := &logCollector{stop: func() {
		cancel()
		tasks.Wait()
	}}
	f.t.Cleanup(collector.stop)
	tasks.Go(func() {
		if err := f.StreamLogs(ctx, f.simulator.UDID, bareApp, position, func(lines []devices.LogLine, position int64) {
			collector.mu.Lock()
			defer collector.mu.Unlock()
			collector.lines = append(collector.lines, lines...)
			collector.position = position
		}); err != nil {
			f.t.Error(err)
		}
	})
	f.waitForStreamCount(1)
	return collector
}

func (f *fixture) waitForStreamCount(expected int) {
	f.t.Helper()
	await.Until(f.t, fmt.Sprintf("the simulator has %d log streams", expected), func() (int, bool) {
		streamCount := f.simulator.CountStreams()
		return streamCount, streamCount == expected
	})
}

// finishLogCollector logs sentinel, stops collector, and returns the lines that preceded sentinel.
func (f *fixture) finishLogCollector(collector *logCollector, sentinel fakexcode.Message) []devices.LogLine {
	sentinel.Text = "the end"
	f.simulator.Log(bareApp.ID, sentinel)
	await.Until(f.t, "the sentinel line is emitted", func() ([]devices.LogLine, bool) {
		collector.mu.Lock()
		defer collector.mu.Unlock()
		return slices.Clone(collector.lines), len(collector.lines) > 0 && collector.lines[len(collector.lines)-1].Text == sentinel.Text
	})
	collector.stop()
	f.waitForStreamCount(0)
	return collector.lines[:len(collector.lines)-1]
}

func TestStreamLogsEmitsOnlyAppLinesAndCrashes(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "from before"})
	collector := f.startLogCollector(0)
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "two\nlines"})
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "console", Subsystem: reactSubsystem, Category: "javascript"})
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "native", Subsystem: reactSubsystem, Category: "native", Type: "Error"})
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "chatter", Subsystem: "com.apple.network"})
	f.simulator.Log(devClient.ID, fakexcode.Message{Text: "a variant's"})
	f.simulator.Open(devClient.ID)
	f.simulator.Crash(devClient.ID)
	f.simulator.Open(bareApp.ID)
	f.requireNoError(f.StopApp(t.Context(), f.simulator.UDID, bareApp))
	f.simulator.Install(bareApp)
	f.simulator.Log(bareApp.ID, fakexcode.Message{Text: "reinstalled"})
	f.simulator.Open(bareApp.ID)
	f.simulator.Crash(bareApp.ID)

	var summary []string
	for _, line := range f.finishLogCollector(collector, fakexcode.Message{}) {
		summary = append(summary, fmt.Sprintf("%s %t %.14s", line.Level, line.IsCrash, line.Text))
	}
	expected := []string{"info false two\nlines", "error false native", "info false reinstalled", "error true Process exited"}
	if !slices.Equal(summary, expected) {
		t.Errorf("log lines = %q, expected %q", summary, expected)
	}
}

func TestStreamLogsResumesWithoutLossOrDuplicates(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	var expected []string
	logThreeLines := func(timestamp time.Time) {
		for range 3 {
			expected = append(expected, fmt.Sprint("line ", len(expected)))
			f.simulator.Log(bareApp.ID, fakexcode.Message{Text: expected[len(expected)-1], Time: timestamp})
		}
	}
	firstCollector := f.startLogCollector(0)
	for range 2 {
		logThreeLines(time.Now())
		f.simulator.SetLogUnavailable(true)
		f.waitForStreamCount(0)
		logThreeLines(time.Now())
		f.simulator.SetLogUnavailable(false)
		f.waitForStreamCount(1)
	}
	sameMicrosecond := time.Now()
	logThreeLines(sameMicrosecond)
	lines := f.finishLogCollector(firstCollector, fakexcode.Message{Time: sameMicrosecond})
	logThreeLines(sameMicrosecond)
	secondCollector := f.startLogCollector(firstCollector.position)

	var got []string
	for _, line := range slices.Concat(lines, f.finishLogCollector(secondCollector, fakexcode.Message{})) {
		got = append(got, line.Text)
	}
	if !slices.Equal(got, expected) {
		t.Errorf("log lines = %q, expected %q", got, expected)
	}
}

func TestNonceIsDetectedOnlyOnLoggingSimulator(t *testing.T) {
	metro := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `var __d = function () {};
			__d(function () { return {major: 0, minor: 86, patch: 1} }, "Libraries/Core/ReactNativeVersion.js");
			nativeLoggingHook("react", 1); nativeLoggingHook("nonce-1", 1);`)
	}))
	defer metro.Close()
	f := newFixture(t, fakexcode.Options{Phone: true})
	otherSimulator := f.xcode.Add("iPhone 16")
	otherSimulator.Boot()
	loggedOnOtherSimulator, err := f.WatchForNonce(t.Context(), otherSimulator.UDID, "react") // the stream's header also contains "react"
	f.requireNoError(err)
	nonceLogged, err := f.WatchForNonce(t.Context(), f.simulator.UDID, "nonce-1")
	f.requireNoError(err)
	f.requireNoError(f.launchApp(bareApp, metro.Listener.Addr().(*net.TCPAddr).Port))
	select {
	case <-nonceLogged:
	case <-loggedOnOtherSimulator:
		t.Error("the nonce was detected on the other simulator")
	case <-time.After(time.Minute):
		t.Error("nonce-1 was not detected within a minute")
	}

	nonceLogged, err = f.WatchForNonce(t.Context(), f.simulator.UDID, "nonce-3")
	f.requireNoError(err)
	f.simulator.Log(expoGo.ID, fakexcode.Message{Type: "Error", Text: "[info][tid:js] nonce-3"})
	select {
	case <-nonceLogged:
	case <-time.After(time.Minute):
		t.Error("nonce-3, from a custom log function, was not detected within a minute")
	}

	otherSimulator.Shutdown()
	_, err = f.WatchForNonce(t.Context(), otherSimulator.UDID, "nonce-2")
	f.assertErrorCode(err, devices.ErrNotReady)
}

func TestPositionResumesAfterEmittedLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		timestamps := rapid.SliceOf(rapid.Int64Range(1, 6)).Draw(t, "micros")
		slices.Sort(timestamps)
		emittedCount := rapid.IntRange(0, len(timestamps)).Draw(t, "emitted")
		var resumePosition, replayPosition logPosition
		for _, timestamp := range timestamps[:emittedCount] {
			resumePosition = resumePosition.advance(time.UnixMicro(timestamp))
		}
		for i, timestamp := range timestamps {
			replayPosition = replayPosition.advance(time.UnixMicro(timestamp))
			if replayPosition > resumePosition != (i >= emittedCount) {
				t.Fatalf("line %d: position = %d, which is out of order with the resume position %d", i, replayPosition, resumePosition)
			}
		}
	})
}

func TestParsePIDMatchesCompleteBundleID(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pids := rapid.MapOf(rapid.StringMatching(`a(\.b){0,3}`), rapid.IntRange(1, 99999)).Draw(t, "pids")
		var table strings.Builder
		table.WriteString("PID\tStatus\tLabel\n-\t0\tUIKitApplication:a[1][rb-legacy]\n")
		for id, pid := range pids {
			fmt.Fprintf(&table, "%d\t0\tUIKitApplication:%s[2][rb-legacy]\r\n", pid, id)
		}
		for _, id := range []string{"a", "a.b", "a.b.b"} {
			if got := parsePID([]byte(table.String()), id); got != pids[id] {
				t.Fatalf("parsePID(%s) = %d, expected %d", id, got, pids[id])
			}
		}
	})
}
