package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/syncutil"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// RecordBinding appends the app's native log to the timeline until binding ends, and then the reason why it ended.
func RecordBinding(binding *binding.Binding, project workspace.Project, log *timeline.Log) {
	defer binding.LockLog()()
	bindingCtx := binding.Context()
	for binding.Driver != nil && bindingCtx.Err() == nil {
		recordNativeLog(bindingCtx, binding, project, log)
	}
	<-bindingCtx.Done()
	cause := context.Cause(bindingCtx)
	if cause != error(devices.ErrShuttingDown) { //nolint:errorlint // compares the instance, not the error code
		log.Append(NewBindingEvent(binding.Device, timeline.Info, "%v", cause))
	}
}

// NewBindingEvent returns a timeline event about device's binding or the app on it.
func NewBindingEvent(device devices.Device, level timeline.Level, format string, args ...any) timeline.Event {
	event := timeline.NewNote(level, format, args...).WithDevice(device)
	event.Kind = timeline.Binding
	return event
}

// recordNativeLog streams the log of the binding's current app. It returns when the app changes or ctx ends.
func recordNativeLog(ctx context.Context, binding *binding.Binding, project workspace.Project, log *timeline.Log) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	appChanged := binding.AppChanged()
	go func() {
		select {
		case <-appChanged:
			cancel()
		case <-ctx.Done():
		}
	}()

	// If the app is not installed yet, a launch or the next attempt finds it.
	retryDelay := 15 * time.Second
	if app, err := binding.GetOrFindApp(ctx, project, os.Environ()); err == nil {
		origin := fmt.Sprintf("native:%s:%d", binding.Device.ID, binding.Since.UnixNano())
		position, _ := log.GetCursor(origin)
		err = binding.Driver.StreamLogs(ctx, binding.Device.ID, app, position, func(lines []devices.LogLine, position int64) {
			log.AppendWithCursor(timeline.Cursor{Origin: origin, Position: position}, convertLogLines(binding.Device, lines)...)
		})
		retryDelay = time.Minute
		if err != nil && ctx.Err() == nil && !errors.Is(err, devices.ErrUnsupported) {
			log.Append(timeline.NewGap("cannot read the native log: %v", err).WithDevice(binding.Device))
		}
	}
	_ = syncutil.Sleep(ctx, retryDelay)
}

func convertLogLines(device devices.Device, lines []devices.LogLine) []timeline.Event {
	events := make([]timeline.Event, len(lines))
	for i, line := range lines {
		labels := timeline.Labels{Source: timeline.Native, Kind: timeline.Line, Level: timeline.ParseLevel(line.Level), DeviceRef: timeline.NewDeviceRef(device)}
		if line.IsCrash {
			labels.Kind = timeline.Crash
			labels.Level = timeline.Error
		}
		events[i] = timeline.Event{Time: line.Time, Labels: labels, Text: line.Text}
		if line.Tag != "" {
			events[i].Text = line.Tag + ": " + line.Text
		}
	}
	return events
}
