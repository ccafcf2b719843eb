//go:build tools

package android

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/test/adbtest"
	"rnws/test/await"
	"rnws/test/require"
)

type logReader struct {
	t        *testing.T
	lines    chan devices.LogLine
	position int64 // safe to read only after stop returns
	stop     func()
}

func (f *fixture) startLogReader(startPosition int64) *logReader {
	reader := &logReader{t: f.t, lines: make(chan devices.LogLine, 10_000)}
	firstEmit := make(chan struct{}, 1)
	reader.stop = runInBackground(f.t, func(ctx context.Context) {
		err := f.driver.StreamLogs(ctx, f.Serial, bareApp, startPosition, func(lines []devices.LogLine, position int64) {
			for _, line := range lines {
				reader.lines <- line
			}
			reader.position = position
			if len(lines) == 0 {
				firstEmit <- struct{}{}
			}
		})
		if err != nil {
			f.t.Error(err)
		}
	})
	if startPosition == 0 {
		<-firstEmit
	}
	return reader
}

// expectMessages requires the next messages to start with prefixes, in order, and returns the last one.
func (l *logReader) expectMessages(prefixes ...string) (line devices.LogLine) {
	l.t.Helper()
	for _, expected := range prefixes {
		select {
		case line = <-l.lines:
		case <-time.After(time.Minute):
		}
		if got := fmt.Sprint(line.Level, " ", line.IsCrash, " ", line.Text); !strings.HasPrefix(got, expected) {
			l.t.Fatalf("next message = %q, expected the prefix %q", got, expected)
		}
	}
	return line
}

func TestStreamLogsEmitsOnlyAppNativeLinesAndCrashes(t *testing.T) {
	f := newFixture(t, "--clock-offset=-86400")
	port := startMetro(t)
	require.NoError(t, f.launchApp(bareApp, port))
	reader := f.startLogReader(0)
	f.Eval(`nativeLoggingHook("from the console", 3)`)
	for _, command := range []string{"log", "crash", "anr"} {
		f.SendCommand(command, adbtest.Fields{"app": bareApp.ID + ".other"})
	}
	f.SendCommand("log", adbtest.Fields{"text": "one\ntwo", "level": "W"})
	line := reader.expectMessages("warn false one\ntwo")
	if time.Since(line.Time).Abs() > time.Hour {
		t.Errorf("line.Time = %v, expected a time on the host's clock", line.Time)
	}
	f.SendCommand("anr", nil)
	f.SendCommand("crash", nil)
	reader.expectMessages("error true ANR in", "error true FATAL EXCEPTION: main\nProcess")

	f.runShell("pm uninstall " + bareApp.ID)
	require.NoError(t, f.driver.InstallApp(t.Context(), f.Serial, adbtest.WriteAPK(t, bareApp.ID, "bare")))
	require.NoError(t, f.launchApp(bareApp, port))
	f.SendCommand("crash", adbtest.Fields{"native": true})
	reader.expectMessages("debug false init start", "error false Fatal signal", "error true *** *** *** ***\npid")
}

func TestStreamLogsResumesWithoutLossOrDuplicates(t *testing.T) {
	f := newFixture(t)
	require.NoError(t, f.launchApp(bareApp, startMetro(t)))
	logMessageText := func(text string) string {
		f.SendCommand("log", adbtest.Fields{"text": text})
		return "info false " + text
	}
	reader := f.startLogReader(0)
	reader.expectMessages(logMessageText("before\nthe drop"))
	f.SendCommand("drop-adb", adbtest.Fields{"hold": true})
	missedMessage := logMessageText("while away")
	f.SendCommand("resume", nil)
	f.Connect()
	reader.expectMessages(missedMessage, logMessageText("back\nagain"))
	reader.stop()

	missedMessage = logMessageText("between readers")
	f.startLogReader(reader.position).expectMessages(missedMessage, logMessageText("last"))
}

func TestNonceIsDetectedOnlyOnLoggingDevice(t *testing.T) {
	f := newFixture(t)
	port := startMetro(t)
	otherPhone := &fixture{Phone: f.server.StartPhone(installedAppsFlag), t: t, server: f.server, driver: f.driver}
	watchNonce := func(phone *fixture, nonce string) func() bool {
		nonceLogged, err := f.driver.WatchForNonce(t.Context(), phone.Serial, nonce)
		require.NoError(t, err)
		return func() bool {
			select {
			case <-nonceLogged:
				return true
			default:
				return false
			}
		}
	}
	require.NoError(t, f.launchApp(bareApp, port))
	require.NoError(t, otherPhone.launchApp(bareApp, port))
	isLoggedOnPhone := watchNonce(f, "n-1")
	isLoggedOnOtherPhone := watchNonce(otherPhone, "n-1")
	isBarrierLogged := watchNonce(otherPhone, "n-2")
	f.Eval(`nativeLoggingHook("n-1", 1), nativeLoggingHook("n-1", 1)`)
	otherPhone.SendCommand("log", adbtest.Fields{"text": "n-1"})
	otherPhone.Eval(`nativeLoggingHook("n-2", 1)`)
	await.Until(t, "each phone has logged its nonce", func() ([]bool, bool) {
		return []bool{isLoggedOnPhone(), isBarrierLogged()}, isLoggedOnPhone() && isBarrierLogged()
	})
	requireEqual(t, isLoggedOnOtherPhone(), false)
}
