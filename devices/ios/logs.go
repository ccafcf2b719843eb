package ios

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	minRetryDelay = 250 * time.Millisecond
	maxRetryDelay = 10 * time.Second
	maxBatchLines = 500
)

// WatchForNonce reads the log of all installed apps, because an app with a custom log function, such as some versions
// of Expo Go, sets no subsystem. The nonce is not part of the predicate, because the log program logs its own
// arguments.
func (d *driver) WatchForNonce(ctx context.Context, id, nonce string) (<-chan struct{}, error) {
	stream, err := startLogStream(ctx, id, fmt.Sprintf(`subsystem == %q OR processImagePath CONTAINS "/Containers/Bundle/Application/"`, reactSubsystem))
	if err != nil {
		return nil, err
	}
	nonceLogged := make(chan struct{})
	panics.Go(func() {
		defer stream.close()
		for entry := range stream.entries {
			if strings.Contains(entry.Message, nonce) {
				close(nonceLogged)
				return
			}
		}
	})
	return nonceLogged, nil
}

func (d *driver) StreamLogs(ctx context.Context, id string, app devices.App, position int64, emit func([]devices.LogLine, int64)) error {
	reader := &appLogReader{deviceID: id, appID: app.ID, position: logPosition(position), emit: emit, isOtherApp: map[string]bool{}}
	if position == 0 {
		reader.position = newLogPosition(time.Now())
		emit(nil, int64(reader.position)) // otherwise a restart before the first line would lose the lines in between
	}
	for retryDelay := minRetryDelay; ; retryDelay = min(2*retryDelay, maxRetryDelay) {
		startTime := time.Now()
		// Other errors mean that the simulator or the app is temporarily unavailable.
		if err := reader.streamConnection(ctx); errors.Is(err, devices.ErrToolMissing) {
			return err
		}
		if time.Since(startTime) > maxRetryDelay {
			retryDelay = minRetryDelay
		}
		if syncutil.Sleep(ctx, retryDelay) != nil {
			return nil
		}
	}
}

// appLogReader converts one app's log entries to LogLines.
type appLogReader struct {
	deviceID, appID string
	position        logPosition
	emit            func([]devices.LogLine, int64)

	imagePathSuffix string          // the path's prefix changes with each installation
	isOtherApp      map[string]bool // by image path, for the paths that end with imagePathSuffix
	batch           []devices.LogLine
}

// streamConnection subscribes to new entries before it reads the stored ones, so that the two overlap and none is
// lost.
func (reader *appLogReader) streamConnection(ctx context.Context) error {
	app, err := findBundle(ctx, reader.deviceID, reader.appID)
	if err != nil {
		return err
	}
	reader.imagePathSuffix = "/" + path.Base(app.Path) + "/" + app.Executable
	predicate := fmt.Sprintf(`processImagePath ENDSWITH %q OR (process == "SpringBoard" AND eventMessage CONTAINS "Process exited" AND eventMessage CONTAINS %q)`,
		reader.imagePathSuffix, reader.appID)

	subscribeTime := time.Now()
	liveStream, err := startLogStream(ctx, reader.deviceID, predicate)
	if err != nil {
		return err
	}
	defer liveStream.close()
	history, err := startLogProcess(ctx, reader.deviceID, predicate, "show", "--info", "--start", reader.position.getTime().UTC().Format("2006-01-02 15:04:05-0700"))
	if err != nil {
		return err
	}
	defer history.close()

	overlappingKeys := map[logEntryKey]bool{}
	resumePosition := reader.position
	replayPosition := logPosition(0)
	reader.emitEntries(ctx, history, func(entry logEntry) bool {
		if entry.parsedTime.After(subscribeTime.Add(-time.Second)) {
			overlappingKeys[entry.logEntryKey] = true
		}
		replayPosition = replayPosition.advance(entry.parsedTime)
		return replayPosition > resumePosition
	})
	// Ignore history.err: an unreadable log store must not stop the live stream.
	reader.emitEntries(ctx, liveStream, func(entry logEntry) bool { return !overlappingKeys[entry.logEntryKey] })
	return liveStream.err
}

// emitEntries emits the app's entries for which isNew is true, until process exits.
func (reader *appLogReader) emitEntries(ctx context.Context, process *logProcess, isNew func(logEntry) bool) {
	for entry := range process.entries {
		isCrash := entry.isCrashReport(reader.appID)
		if (isCrash || !entry.isConsole() && !entry.isFrameworkNoise() && reader.isAppProcess(ctx, entry.ImagePath)) && isNew(entry) {
			reader.batch = append(reader.batch, entry.toLogLine(isCrash || entry.isException()))
			reader.position = reader.position.advance(entry.parsedTime)
		}
		if len(reader.batch) == maxBatchLines || len(reader.batch) > 0 && len(process.entries) == 0 {
			reader.emit(reader.batch, int64(reader.position))
			reader.batch = nil
		}
	}
}

// isAppProcess distinguishes the app from a variant whose executable has the same name.
func (reader *appLogReader) isAppProcess(ctx context.Context, imagePath string) bool {
	if !strings.HasSuffix(imagePath, reader.imagePathSuffix) {
		return false
	}
	if _, isCached := reader.isOtherApp[imagePath]; !isCached {
		apps, _ := listInstalledApps(ctx, reader.deviceID) // on failure, the process is attributed to this app
		reader.isOtherApp[imagePath] = false
		for id, app := range apps {
			if id != reader.appID && path.Base(path.Dir(app.Path)) == path.Base(path.Dir(path.Dir(imagePath))) {
				reader.isOtherApp[imagePath] = true
			}
		}
	}
	return !reader.isOtherApp[imagePath]
}
