package perf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/textfmt"
)

// Metric is one measurement, or the reason why it is unavailable.
type Metric struct {
	Name         string   `json:"name"`
	Value        *float64 `json:"value"`
	Unit         string   `json:"unit"`
	Source       string   `json:"source"`
	IsAvailable  bool     `json:"available"`
	Reason       string   `json:"reason"`
	IsDeviceWide bool     `json:"deviceWide,omitempty"`
}

// Report is the output of Perf.
type Report struct {
	Metrics []Metric `json:"metrics"`
	Seconds float64  `json:"seconds,omitempty"` // the window over which rates were measured
	Warning string   `json:"caution,omitempty"`
}

// addMetric appends a metric. If value is unknown, the metric has unavailableReason instead.
func (r *Report) addMetric(name, unit string, value devices.Measurement, unavailableReason string) {
	metric := Metric{Name: name, Unit: unit, Reason: unavailableReason, IsDeviceWide: strings.HasPrefix(name, "device_")}
	if value.IsKnown() {
		metric.Value = new(math.Round(value.Value*10) / 10)
		metric.Source = value.Source
		metric.IsAvailable = true
		metric.Reason = ""
	}
	r.Metrics = append(r.Metrics, metric)
}

// newOptionalMeasurement returns a measurement of amount if isKnown is set, and an unknown measurement otherwise.
func newOptionalMeasurement(isKnown bool, value float64, source string) devices.Measurement {
	if !isKnown {
		return devices.Measurement{}
	}
	return devices.Measurement{Value: value, Source: source}
}

// addFrameStats appends the UI frame metrics.
func (r *Report) addFrameStats(stats FrameStats, source, unavailableReason string) {
	source = fmt.Sprintf("%s, %s", source, textfmt.FormatCount(stats.FrameCount, "frame"))
	noRateReason := unavailableReason
	if stats.FrameCount > 0 {
		noRateReason = "too few consecutive frames"
	}
	r.addMetric("ui_fps", "fps", newOptionalMeasurement(stats.FPS > 0, stats.FPS, source), noRateReason)
	r.addMetric("frame_time", "ms", newOptionalMeasurement(stats.FrameCount > 0, stats.MeanMs, source), unavailableReason)
	r.addMetric("frame_worst", "ms", newOptionalMeasurement(stats.FrameCount > 0, stats.MaxMs, source), unavailableReason)
}

// addSample appends the metrics that need only one sample.
func (r *Report) addSample(sample devices.Sample, unavailableReason string) {
	r.addMetric("frame_p90", "ms", sample.FrameP90, unavailableReason)
	r.addMetric("frames_total", "frames", sample.FramesTotal, unavailableReason)
	r.addMetric("frames_janky", "frames", sample.FramesJanky, unavailableReason)
	r.addMetric("refresh_rate", "Hz", sample.RefreshRate, unavailableReason)
	r.addMetric("memory_pss", "kB", sample.PSS, unavailableReason)
	r.addMetric("memory_rss", "kB", sample.RSS, unavailableReason)
	r.addMetric("device_received", "bytes", sample.ReceivedBytes, unavailableReason)
	r.addMetric("device_sent", "bytes", sample.SentBytes, unavailableReason)
}

func (m Metric) formatValue() string {
	return strconv.FormatFloat(*m.Value, 'f', -1, 64) + " " + m.Unit
}

// FormatLines returns the name and value of each available metric.
func (r Report) FormatLines() []string {
	lines := []string{}
	for _, metric := range r.Metrics {
		if metric.IsAvailable {
			lines = append(lines, metric.Name+" "+metric.formatValue())
		}
	}
	return lines
}

// Text returns a row for each available metric, followed by the unavailable metrics grouped by reason.
func (r Report) Text() string {
	var rows [][]string
	var reasons []string
	namesByReason := map[string][]string{}
	for _, metric := range r.Metrics {
		switch {
		case metric.IsAvailable && metric.IsDeviceWide:
			rows = append(rows, []string{metric.Name, metric.formatValue(), metric.Source + "; the whole device, not only the app"})
		case metric.IsAvailable:
			rows = append(rows, []string{metric.Name, metric.formatValue(), metric.Source})
		default:
			if namesByReason[metric.Reason] == nil {
				reasons = append(reasons, metric.Reason)
			}
			namesByReason[metric.Reason] = append(namesByReason[metric.Reason], metric.Name)
		}
	}
	lines := []string{"", textfmt.FormatTable(rows)}
	if r.Seconds > 0 {
		lines[0] = fmt.Sprintf("over the last %g s", r.Seconds)
	}
	for _, reason := range reasons {
		lines = append(lines, "unavailable: "+strings.Join(namesByReason[reason], ", ")+": "+reason)
	}
	lines = append(lines, r.Warning)
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n")
}

// FormatLoadWarning returns a warning that timings are unreliable, or "" if loadPercent is at most maxLoadPercent.
func FormatLoadWarning(loadPercent, maxLoadPercent int) string {
	if loadPercent <= maxLoadPercent {
		return ""
	}
	return fmt.Sprintf("this computer is too loaded for reliable timings: its load is %d%% of its cores, and the limit is %d%%", loadPercent, maxLoadPercent)
}

// getReason returns err's message, or defaultReason if there is none.
func getReason(err error, defaultReason string) string {
	if err == nil {
		return defaultReason
	}
	return cmp.Or(err.Error(), defaultReason)
}
