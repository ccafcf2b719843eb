package perf

import (
	"context"
	"math"
	"slices"
	"time"

	"rnws/devices/android"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/workspace/manifest"
)

const (
	defaultWindow = 10 * time.Second
	maxWindow     = 30 * time.Second // the script buffers frames for at most this duration
)

// Perf is `rnws perf`.
var Perf = op.Define(op.Spec{
	Name: "perf", Summary: "Measure the app's frame rate, memory and CPU",
	Examples: []string{"rnws perf --duration 5s"},
	Help: "Rates cover the last 10 seconds, and counters cover the time since the app started. With --duration, " +
		"both cover that duration. A metric without a data source is reported as unavailable, with the reason.",
	Tool: "perf", Effect: op.Read, Requires: op.Project, Replaces: op.Runtime, Timeout: 30 * time.Second, AcceptsDevice: true,
}, runPerf)

type perfInput struct {
	Duration op.Duration `json:"duration" help:"measure for this duration, up to 30s" hint:"up to 30s"`
	DumpPath string      `json:"from" help:"read saved output of dumpsys gfxinfo, with or without framestats, or of dumpsys meminfo" op:"cli,local"`
}

func (input perfInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + time.Duration(input.Duration)
}

type perfEnv interface {
	Env
	Caller() op.Caller
}

func runPerf(ctx context.Context, env perfEnv, input perfInput) (Report, error) {
	switch {
	case input.DumpPath != "":
		return readDumpFile(env.Caller().ResolvePath(input.DumpPath))
	case time.Duration(input.Duration) > maxWindow:
		return Report{}, apierror.InvalidInput.New("duration is %s, but a measurement can last at most %s", time.Duration(input.Duration), maxWindow).WithNext("rnws profile start trace")
	default:
		return Measure(ctx, env, time.Duration(input.Duration))
	}
}

func readDumpFile(path string) (Report, error) {
	const nextStep = "pass a file with the output of: adb shell dumpsys gfxinfo APP framestats, or dumpsys meminfo APP"
	text, err := manifest.ReadText(path)
	if err != nil {
		return Report{}, apierror.InvalidInput.New("%w", err).WithNext(nextStep)
	}
	const unavailableReason = "not in the file"
	var report Report
	sample := android.ParseSample(string(text))
	report.addFrameStats(ComputeUIFrameStats(sample.Frames, math.MaxInt64, 0), "framestats", unavailableReason)
	report.addSample(sample, unavailableReason)
	report.addMetric("startup_time", "ms", sample.Startup, unavailableReason)
	if !slices.ContainsFunc(report.Metrics, func(metric Metric) bool { return metric.IsAvailable }) && !android.IsDump(string(text)) {
		return Report{}, apierror.InvalidInput.New("%s contains no metrics that rnws recognizes", path).WithNext(nextStep)
	}
	return report, nil
}
