package profile

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"rnws/devices"
	"rnws/devices/ios"
	"rnws/internal/textfmt"
	"rnws/observe/perf"
	"rnws/observe/perf/cpu"
	"rnws/observe/perf/trace"
)

func (p profileRun) recordTrace(jobCtx context.Context, onStart func(Result)) (Result, error) {
	var metricsDriver devices.MetricsDriver
	if p.binding != nil {
		metricsDriver, _ = p.binding.Driver.(devices.MetricsDriver)
	}
	if metricsDriver == nil {
		return Result{}, devices.ErrUnsupported.New("a trace requires a bound device with a metrics driver").WithNext("rnws profile start cpu")
	}
	startTime := time.Now()
	if err := metricsDriver.RecordTrace(jobCtx, p.binding.Device.ID, p.binding.App(), p.paths[0], func() { onStart(Result{}) }); err != nil {
		return Result{}, err
	}
	ctx, cancel := waitForStop(jobCtx)
	defer cancel()
	sample, _ := perf.SampleDevice(ctx, p.binding) // on failure, the note has no frame statistics
	frameStats := perf.ComputeUIFrameStats(sample.Frames, time.Since(startTime), 0)

	defer acquireParser()()
	result := Result{Note: "open it in ui.perfetto.dev"}
	var err error
	switch p.binding.Device.Platform {
	case devices.IOS:
		result.Note = "unpack it, and open it in Instruments"
		result.CPU, err = readInstruments(p.paths[0], p.root)
	case devices.Android:
		result.Trace, err = readFile(p.paths[0], trace.ReadPerfetto)
	default:
		result.Trace, err = readFile(p.paths[0], trace.ReadChromium)
	}
	result.Paths = p.paths
	if err != nil {
		result.Note = fmt.Sprintf("cannot summarize the trace: %s\n%s", err, result.Note)
	}
	if frameStats.FrameCount > 0 {
		result.Note = fmt.Sprintf("its last %s took %.1f ms on average, and the worst %.0f ms\n%s", textfmt.FormatCount(frameStats.FrameCount, "frame"), frameStats.MeanMs, frameStats.MaxMs, result.Note)
	}
	return result, nil
}

// readInstruments summarizes the exported samples that the iOS driver stores in a trace's ZIP file.
func readInstruments(path, root string) (*cpu.Summary, error) {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return nil, err
	}
	defer archive.Close()
	for _, entry := range archive.File {
		var pid int
		if _, err := fmt.Sscanf(entry.Name, ios.SamplesFile, &pid); err == nil {
			samples, err := entry.Open()
			if err != nil {
				return nil, err
			}
			defer samples.Close()
			return cpu.ReadInstruments(samples, pid, root)
		}
	}
	return nil, errors.New(cmp.Or(archive.Comment, "the archive contains no samples from xctrace export"))
}
