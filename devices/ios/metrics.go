package ios

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"rnws/devices"
)

var _ devices.MetricsDriver = (*driver)(nil)

// traceSaveTimeout is how long xctrace may take to save or to export a trace.
const traceSaveTimeout = 2 * time.Minute

func requireAppPID(ctx context.Context, id string, app devices.App) (int, error) {
	pid, err := getAppPID(ctx, id, app.ID)
	if err == nil && pid == 0 {
		err = devices.NewNotRunningError()
	}
	return pid, err
}

// MeasureApp measures the app's host process. A simulator reports no frame timings.
func (d *driver) MeasureApp(ctx context.Context, id string, app devices.App) (devices.Sample, error) {
	pid, err := requireAppPID(ctx, id, app)
	if err != nil {
		return devices.Sample{}, err
	}
	return devices.MeasureProcesses(ctx, "the app's process", pid)
}

// SamplesFile is the name of the time-profile table in a trace's ZIP file. The format argument is the app's PID.
const SamplesFile = "time-profile-%d.xml"

// RecordTrace writes a ZIP file that contains the Time Profiler trace, which is a directory, and its exported samples.
// If the export fails, the archive's comment contains the error.
func (d *driver) RecordTrace(ctx context.Context, id string, app devices.App, outputPath string, onStart func()) error {
	pid, err := requireAppPID(ctx, id, app)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "rnws-trace-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	tracePath := filepath.Join(dir, "app.trace")
	if err := runXctraceRecord(ctx, tracePath, sync.OnceFunc(onStart)); err != nil {
		return err
	}
	outputFile, err := os.Create(outputPath)
	if err != nil {
		return err
	}
	archive := zip.NewWriter(outputFile)
	exportErr := exportSamples(ctx, tracePath, filepath.Join(dir, fmt.Sprintf(SamplesFile, pid)))
	if exportErr != nil {
		err = archive.SetComment(exportErr.Error())
	}
	return errors.Join(err, archive.AddFS(os.DirFS(dir)), archive.Close(), outputFile.Close())
}

// runXctraceRecord samples all host processes, because from Xcode 26.4 xctrace hangs if its target is a simulator.
func runXctraceRecord(ctx context.Context, tracePath string, onStart func()) error {
	cmd := exec.CommandContext(ctx, "xcrun", "xctrace", "record", "--template", "Time Profiler", "--all-processes",
		"--time-limit", "11m", "--output", tracePath, "--no-prompt")
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = traceSaveTimeout
	var toolOutput strings.Builder
	output := writerFunc(func(data []byte) {
		toolOutput.Write(data)
		if strings.Contains(toolOutput.String(), "Ctrl-C to stop") {
			onStart()
		}
	})
	cmd.Stdout, cmd.Stderr = &output, &output // with the same writer for both, exec calls it from one goroutine
	err := cmd.Run()
	// xctrace also exits with an error after warnings, although the trace is complete.
	if ctx.Err() != nil && cmd.ProcessState != nil && (cmd.ProcessState.Success() || strings.Contains(toolOutput.String(), "Output file saved")) {
		return nil
	}
	return devices.ErrCommand.New("xctrace failed (%w): %.600s", cmp.Or(err, errors.New("exited before it was stopped")), strings.TrimSpace(toolOutput.String())).
		WithNext("rnws profile start cpu, which does not require Instruments")
}

func exportSamples(ctx context.Context, tracePath, outputPath string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), traceSaveTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "xcrun", "xctrace", "export", "--input", tracePath, "--output", outputPath,
		"--xpath", `/trace-toc/run[@number="1"]/data/table[@schema="time-profile"]`)
	cmd.WaitDelay = time.Second
	toolOutput, err := cmd.CombinedOutput()
	if err == nil {
		return nil
	}
	_ = os.Remove(outputPath) // the file may not exist
	return fmt.Errorf("xctrace export failed (%w): %.300s", err, strings.TrimSpace(string(toolOutput)))
}
