package android

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/syncutil"
)

var _ devices.MetricsDriver = (*driver)(nil)

func (d *driver) MeasureApp(ctx context.Context, id string, app devices.App) (devices.Sample, error) {
	target, err := d.getApp(id, app.ID)
	if err != nil {
		return devices.Sample{}, err
	}
	pid, err := target.getPID(ctx)
	if err != nil {
		return devices.Sample{}, err
	} else if pid == 0 {
		return devices.Sample{}, devices.NewNotRunningError()
	}
	// Without --local, meminfo calls into the app and triggers a garbage collection.
	commandLine := fmt.Sprintf("cat /proc/%d/stat; dumpsys gfxinfo %s framestats; dumpsys meminfo --local %d; "+
		"dumpsys display | grep renderFrameRate; cat /proc/net/dev", pid, adb.QuoteArgs(app.ID), pid)
	result, err := target.RunShell(ctx, commandLine, nil)
	sample := ParseSample(result.Stdout)
	sample.ProcessID = pid
	return sample, err
}

// traceConfig sets a maximum duration, in case this process is killed. Process names have their own buffer, so that
// events do not overwrite them. The task events provide the name of an app that starts during the trace.
const traceConfig = `buffers { size_kb: 65536 fill_policy: RING_BUFFER }
buffers { size_kb: 4096 fill_policy: DISCARD }
data_sources { config { name: "linux.ftrace" ftrace_config {
  ftrace_events: "sched/sched_switch" ftrace_events: "sched/sched_waking" ftrace_events: "power/cpu_frequency"
  ftrace_events: "task/task_newtask" ftrace_events: "task/task_rename"
  atrace_categories: "gfx" atrace_categories: "view" atrace_categories: "input" atrace_categories: "am" atrace_categories: "dalvik"
  atrace_apps: %q
} } }
data_sources { config { name: "linux.process_stats" target_buffer: 1 process_stats_config { scan_all_processes_on_start: true } } }
data_sources { config { name: "android.surfaceflinger.frametimeline" } }
duration_ms: 660000
`

// RecordTrace writes a Perfetto trace.
func (d *driver) RecordTrace(ctx context.Context, id string, app devices.App, path string, onStart func()) error {
	target, err := d.getApp(id, app.ID)
	if err != nil {
		return err
	}
	devicePath := "/data/misc/perfetto-traces/rnws-" + rand.Text()
	result, err := target.RunShell(ctx, "perfetto -c - --txt --background -o "+devicePath, fmt.Appendf(nil, traceConfig, app.ID))
	if err != nil {
		return err
	}
	pid, err := strconv.Atoi(strings.TrimSpace(result.Stdout))
	if err != nil || pid <= 1 {
		return devices.ErrCommand.New("perfetto did not start on %s: %.300s", id, result.CombinedOutput()).
			WithNext("use Android 10 or later; on 10, first: adb shell setprop persist.traced.enable 1")
	}
	onStart()
	<-ctx.Done()

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	defer func() { _, _ = target.RunCommand(ctx, "rm", "-f", devicePath) }() // a failed cleanup must not fail the trace
	if err := target.stopTrace(ctx, pid); err != nil {
		return err
	}
	outputFile, err := os.Create(path)
	if err != nil {
		return err
	}
	result, err = target.StreamShell(ctx, "cat "+devicePath, outputFile)
	if err == nil && result.ExitCode != 0 {
		err = devices.ErrCommand.New("perfetto wrote no trace on %s: %s", id, result.CombinedOutput())
	}
	return errors.Join(err, outputFile.Close())
}

// stopTrace sends SIGTERM to perfetto and waits for it to exit, after which its file is complete.
func (a deviceApp) stopTrace(ctx context.Context, pid int) error {
	for signal := "-TERM"; ; signal = "-0" {
		result, err := a.RunShell(ctx, fmt.Sprintf("kill %s %d", signal, pid), nil)
		if err != nil || result.ExitCode != 0 {
			return err
		}
		if syncutil.Sleep(ctx, pollInterval) != nil {
			return ctx.Err()
		}
	}
}
