package android

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/lazy"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	consoleTag        = "ReactNativeJS"
	logFlushDelay     = 100 * time.Millisecond
	maxBatchLines     = 2000
	maxReconnectDelay = 2 * time.Second
)

var packageUIDPattern = lazy.Regexp(`\b(?:userId|appId)=(\d+)`)

// readDeviceClock returns the device's time, and the host's clock minus the device's.
func readDeviceClock(ctx context.Context, device adb.Device) (micros int64, skew time.Duration, err error) {
	requestTime := time.Now()
	// Unlike date, EPOCHREALTIME has microseconds on every Android release.
	result, err := device.RunShell(ctx, "echo $EPOCHREALTIME", nil)
	if err != nil {
		return 0, 0, err
	}
	micros, isValidTime := parseMicros(result.CombinedOutput())
	if !isValidTime {
		return 0, 0, devices.ErrCommand.New("%s returned the invalid time %q", device.Serial, result.CombinedOutput())
	}
	return micros, requestTime.Add(time.Since(requestTime) / 2).Sub(time.UnixMicro(micros)), nil
}

// streamLogcat sends the entries after startPosition until the connection closes or ctx is canceled.
func streamLogcat(ctx context.Context, device adb.Device, startPosition logPosition, entries chan<- logEntry, filters ...string) error {
	startTime := fmt.Sprintf("%d.%06d", startPosition.getMicros()/1e6, startPosition.getMicros()%1e6)
	command := "logcat -b main -b system -b crash -v threadtime -v epoch -v usec -v uid -T " + startTime + " " + adb.QuoteArgs(filters...)
	pipeReader, pipeWriter := io.Pipe()
	go func() {
		pipeWriter.CloseWithError(panics.Try(func() error {
			result, err := device.StreamShell(ctx, command, pipeWriter)
			if err != nil {
				return err
			}
			return devices.ErrCommand.New("logcat exited on %s with status %d: %s", device.Serial, result.ExitCode, result.CombinedOutput())
		}))
	}()
	duplicateCount := startPosition % positionsPerMicrosecond // -T also returns the lines at the start time
	for reader := bufio.NewReader(pipeReader); ; {
		text, err := reader.ReadString('\n')
		if err != nil {
			return err
		}
		entry, isEntry := parseLogEntry(text)
		switch {
		case !isEntry:
		case entry.micros == startPosition.getMicros() && duplicateCount > 0:
			duplicateCount--
		default:
			entries <- entry
		}
	}
}

// retryWithBackoff repeats attempt until ctx is canceled. ErrNotReady is retried without limit. Other errors are
// returned after maxFailures quick failures, because logcat also exits when its reader falls behind.
func retryWithBackoff(ctx context.Context, attempt func() error) error {
	const maxFailures = 5
	failureCount := 0
	for delay := pollInterval; ; delay = min(2*delay, maxReconnectDelay) {
		startTime := time.Now()
		err := attempt()
		if time.Since(startTime) > maxReconnectDelay {
			delay = pollInterval
			failureCount = 0
		}
		if !errors.Is(err, devices.ErrNotReady) {
			failureCount++
		}
		if syncutil.Sleep(ctx, delay) != nil {
			return nil
		}
		if failureCount == maxFailures {
			return err
		}
	}
}

func (d *driver) WatchForNonce(ctx context.Context, id, nonce string) (<-chan struct{}, error) {
	device := d.server.Device(id)
	// Reading from the current device time loses no lines, even if logcat starts late.
	deviceMicros, _, err := readDeviceClock(ctx, device)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	nonceLogged := make(chan struct{})
	entries := make(chan logEntry)
	panics.Go(func() {
		defer close(entries)
		_ = retryWithBackoff(ctx, func() error {
			return streamLogcat(ctx, device, newLogPosition(deviceMicros), entries, consoleTag+":V", "*:S")
		})
	})
	panics.Go(func() {
		defer cancel()
		for entry := range entries {
			if ctx.Err() == nil && strings.Contains(entry.text, nonce) {
				close(nonceLogged)
				cancel()
			}
		}
	})
	return nonceLogged, nil
}

func (d *driver) StreamLogs(ctx context.Context, id string, app devices.App, startPosition int64, emit func([]devices.LogLine, int64)) error {
	target, err := d.getApp(id, app.ID)
	if err != nil {
		return err
	}
	reader := appLogReader{deviceApp: target, position: logPosition(startPosition), emit: emit}
	return retryWithBackoff(ctx, func() error { return reader.streamConnection(ctx) })
}

type appLogReader struct {
	deviceApp
	position logPosition
	emit     func([]devices.LogLine, int64)
}

// streamConnection emits the app's log until one logcat connection closes.
func (r *appLogReader) streamConnection(ctx context.Context) error {
	deviceMicros, skew, err := readDeviceClock(ctx, r.Device)
	if err != nil {
		return err
	}
	if r.position == 0 || r.position.getMicros() > deviceMicros { // the second case means that the device's clock was set back
		r.position = newLogPosition(deviceMicros)
		r.emit(nil, int64(r.position))
	}
	dump, err := r.dumpPackage(ctx)
	if err != nil {
		return err
	}
	filter := logcatFilter{packageName: r.packageName}
	match := packageUIDPattern().FindStringSubmatch(dump)
	if match != nil {
		filter.uid = parseAppUID(match[1])
	}

	entries := make(chan logEntry)
	exitErrs := make(chan error)
	go func(startPosition logPosition) {
		exitErrs <- panics.Try(func() error { return streamLogcat(ctx, r.Device, startPosition, entries, consoleTag+":S", "*:V") })
	}(r.position)
	var flushTimer <-chan time.Time
	lineCount := 0
	flushBatch := func() {
		batch := filter.flushMessages(skew)
		if len(batch) > 0 {
			r.emit(batch, int64(r.position))
		}
		flushTimer = nil
		lineCount = 0
	}
	for {
		select {
		case entry := <-entries:
			// Flush between timestamps, so that a message is split only if the batch reaches twice maxBatchLines.
			if lineCount >= maxBatchLines && (entry.micros != r.position.getMicros() || lineCount >= 2*maxBatchLines) {
				flushBatch()
			}
			if filter.addEntry(entry) || flushTimer == nil {
				flushTimer = time.After(logFlushDelay)
			}
			r.position = r.position.advance(entry.micros)
			lineCount++
		case <-flushTimer:
			flushBatch()
		case err := <-exitErrs:
			flushBatch()
			return err
		}
	}
}
