package perf

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/syncutil"
	"rnws/internal/textfmt"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
	"rnws/observe/timeline"
	"rnws/workspace"
)

// Env is the part of the call context that Measure uses.
type Env interface {
	Project() workspace.Project
	Binding() *binding.Binding
	ResolveRuntime(ctx context.Context) (*jsruntime.Client, error)
	Timeline() *timeline.Log
	Network() *network.Monitor
	Perf() *Monitor
}

// SampleDevice reads the bound app's metrics through the device's driver.
func SampleDevice(ctx context.Context, binding *binding.Binding) (devices.Sample, error) {
	if binding != nil {
		if metricsDriver, ok := binding.Driver.(devices.MetricsDriver); ok {
			if binding.App().ID == "" {
				return devices.Sample{}, devices.NewNotRunningError()
			}
			return metricsDriver.MeasureApp(ctx, binding.Device.ID, binding.App())
		}
	}
	return devices.Sample{}, devices.ErrUnsupported.New("no device with a metrics driver is bound").WithNext("rnws bind")
}

// measurement collects the data for one Report.
type measurement struct {
	env       Env
	span      Span
	hasWindow bool // counters cover span instead of the time since the app started

	firstSample, lastSample timedSample
	deviceErr               error

	app    *jsruntime.Client
	vitals Vitals
	appErr error
}

// Measure collects metrics for the duration window. If window is 0, it reports the last defaultWindow.
func Measure(ctx context.Context, env Env, window time.Duration) (Report, error) {
	m := measurement{env: env, hasWindow: window > 0}
	m.app, m.appErr = env.ResolveRuntime(ctx)
	if m.appErr != nil && env.Binding() == nil {
		return Report{}, m.appErr
	}
	if m.hasWindow && m.appErr == nil {
		m.appErr = inject.RequestFrames(ctx, m.app, window)
	}
	if err := m.readDevice(ctx, window); err != nil {
		return Report{}, err
	}
	m.span = NewRecentSpan(cmp.Or(window, defaultWindow))
	if m.appErr == nil {
		m.span.Query.Device = timeline.NewDeviceFilter(m.app.Device().Key())
		m.vitals, m.appErr = ReadVitals(ctx, m.app, m.env.Timeline(), m.span)
	}
	if m.appErr != nil && m.deviceErr != nil {
		return Report{}, m.appErr
	}
	report := Report{Seconds: cmp.Or(window, defaultWindow).Seconds(), Warning: FormatLoadWarning(GetHostLoad(), env.Project().Config.Diagnose.WithDefaults().MaxLoadPercent)}
	m.addDeviceMetrics(&report)
	return report, m.addAppMetrics(ctx, &report)
}

// readDevice takes the two samples from which CPU usage is computed. For a caller that polls, the previous call's
// sample serves as the first.
func (m *measurement) readDevice(ctx context.Context, window time.Duration) error {
	const minSampleInterval = 250 * time.Millisecond
	takeSample := func() {
		m.lastSample.sampleTime = time.Now()
		m.lastSample.Sample, m.deviceErr = SampleDevice(ctx, m.env.Binding())
		if m.deviceErr == nil {
			m.firstSample = m.env.Perf().swapSample(m.env.Binding().Device.Key(), m.lastSample)
		}
	}
	takeSample()
	sampleInterval := m.lastSample.sampleTime.Sub(m.firstSample.sampleTime)
	if !m.hasWindow && (m.deviceErr != nil || m.firstSample.ProcessID == m.lastSample.ProcessID && sampleInterval >= minSampleInterval && sampleInterval <= defaultWindow) {
		return nil
	}
	initialSample := m.lastSample
	if err := syncutil.Sleep(ctx, cmp.Or(window, minSampleInterval)); err != nil {
		return err
	}
	takeSample()
	m.firstSample = initialSample
	return nil
}

// getIncrease returns a counter's increase between the two samples. The result is unknown if the process restarted or
// the counter decreased.
func (m *measurement) getIncrease(startValue, endValue devices.Measurement) devices.Measurement {
	isValid := startValue.IsKnown() && endValue.IsKnown() && m.firstSample.ProcessID == m.lastSample.ProcessID && endValue.Value >= startValue.Value
	return newOptionalMeasurement(isValid, endValue.Value-startValue.Value, endValue.Source)
}

func (m *measurement) addDeviceMetrics(report *Report) {
	unavailableReason := getReason(m.deviceErr, "the platform does not report it")
	sample := m.lastSample.Sample
	if m.hasWindow {
		sample.FramesTotal = m.getIncrease(m.firstSample.FramesTotal, sample.FramesTotal)
		sample.FramesJanky = m.getIncrease(m.firstSample.FramesJanky, sample.FramesJanky)
		sample.ReceivedBytes = m.getIncrease(m.firstSample.ReceivedBytes, sample.ReceivedBytes)
		sample.SentBytes = m.getIncrease(m.firstSample.SentBytes, sample.SentBytes)
	}
	for sourceSuffix, counters := range map[string][]*devices.Measurement{
		", since the app started": {&sample.FrameP90, &sample.FramesTotal, &sample.FramesJanky},
		", since boot":            {&sample.ReceivedBytes, &sample.SentBytes},
	} {
		for _, counter := range counters {
			if counter.IsKnown() && (!m.hasWindow || counter == &sample.FrameP90) {
				counter.Source += sourceSuffix
			}
		}
	}
	switch {
	case m.appErr == nil && m.app.IsPage():
		m.addPageFrames(report, &sample)
	case m.lastSample.FramesTotal.IsKnown():
		report.addFrameStats(ComputeUIFrameStats(sample.Frames, m.span.To.Sub(m.span.From), 0), "framestats", "the app drew nothing")
	default:
		report.addFrameStats(FrameStats{}, "", unavailableReason)
	}
	report.addSample(sample, unavailableReason)
	cpuSeconds := m.getIncrease(m.firstSample.CPU, sample.CPU)
	elapsedSeconds := m.lastSample.sampleTime.Sub(m.firstSample.sampleTime).Seconds()
	report.addMetric("cpu", "%", newOptionalMeasurement(cpuSeconds.IsKnown(), 100*cpuSeconds.Value/elapsedSeconds, fmt.Sprintf("%s, of one core for %.1f s", cpuSeconds.Source, elapsedSeconds)), unavailableReason)
}

const (
	sourceAnimationFrames = "requestAnimationFrame"
	reasonNotAnimating    = "JavaScript requested no consecutive frames; --duration measures them anyway"
)

// addPageFrames uses JavaScript's animation frames, because a web page renders on the JavaScript thread.
func (m *measurement) addPageFrames(report *Report, sample *devices.Sample) {
	const jankThresholdMs = 25 // 1.5 refresh intervals at 60 Hz
	frameStats := m.vitals.Frames.ComputeStats()
	jankyCount := 0.0
	for _, frame := range m.vitals.Frames {
		if frame.GapMs > jankThresholdMs {
			jankyCount++
		}
	}
	report.addFrameStats(frameStats, sourceAnimationFrames, reasonNotAnimating)
	sample.FramesTotal = devices.Measurement{Value: float64(frameStats.FrameCount), Source: sourceAnimationFrames}
	sample.FramesJanky = devices.Measurement{Value: jankyCount, Source: sourceAnimationFrames + ", over 25 ms"}
}

func (m *measurement) addAppMetrics(ctx context.Context, report *Report) error {
	vitals := m.vitals
	unavailableReason := getReason(m.appErr, "the runtime does not report it")
	hasVitals := m.appErr == nil
	startupSource := "performance.rnStartupTiming"
	if hasVitals && m.app.IsPage() {
		startupSource = "first contentful paint"
	}
	report.addMetric("startup_time", "ms", newOptionalMeasurement(vitals.StartupMs > 0, vitals.StartupMs, startupSource), unavailableReason)
	report.addMetric("js_heap", "kB", newOptionalMeasurement(vitals.HeapBytes > 0, float64(int64(vitals.HeapBytes)>>10), "performance.memory"), unavailableReason)
	frameStats := vitals.Frames.ComputeStats()
	report.addMetric("js_fps", "fps", newOptionalMeasurement(frameStats.FPS > 0, frameStats.FPS, fmt.Sprintf("%s, %s", sourceAnimationFrames, textfmt.FormatCount(frameStats.FrameCount, "frame"))), getReason(m.appErr, reasonNotAnimating))

	tasks, hasMoreTasks, tasksErr := ReadTasks(ctx, m.env.Timeline(), m.span)
	source := "tasks of 50 ms or more"
	longestTaskMs := 0.0
	if !vitals.CanObserveAllTasks {
		source = "timers and presses of 50 ms or more; this runtime reports no other tasks"
	}
	source += formatTruncationNote(hasMoreTasks)
	for _, task := range tasks {
		longestTaskMs = max(longestTaskMs, task.Milliseconds)
	}
	report.addMetric("long_tasks", "tasks", newOptionalMeasurement(hasVitals, float64(len(tasks)), source), unavailableReason)
	report.addMetric("long_task_worst", "ms", newOptionalMeasurement(hasVitals && longestTaskMs > 0, longestTaskMs, source), getReason(m.appErr, "there was no long task"))

	requests, hasMoreRequests, err := ReadRequests(ctx, m.env.Network(), m.span)
	requestStats := network.ComputeStats(requests)
	source = fmt.Sprintf("the known sizes of %s%s", textfmt.FormatCount(requestStats.Count-requestStats.PendingCount, "response"), formatTruncationNote(hasMoreRequests))
	report.addMetric("network_bytes", "bytes", newOptionalMeasurement(hasVitals, float64(requestStats.Bytes), source), unavailableReason)
	return cmp.Or(tasksErr, err)
}

func formatTruncationNote(hasMore bool) string {
	if !hasMore {
		return ""
	}
	return "; there were more, and only the latest are counted"
}
