package android

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/lazy"
)

var (
	uptimePattern      = lazy.Regexp(`(?m)^Uptime: (\d+)`)
	framesTotalPattern = lazy.Regexp(`Total frames rendered: (\d+)`)
	framesJankyPattern = lazy.Regexp(`Janky frames: (\d+)`)
	frameP90Pattern    = lazy.Regexp(`90th percentile: (\d+)ms`)
	refreshRatePattern = lazy.Regexp(`renderFrameRate[ =](\d+(?:\.\d+)?)`)
	totalPSSPattern    = lazy.Regexp(`(?m)^\s*TOTAL(?: PSS:|:)? +(\d+)`)
	totalRSSPattern    = lazy.Regexp(`TOTAL RSS: +(\d+)`)
	launchTimePattern  = lazy.Regexp(`(?m)^\s*TotalTime: (\d+)`)
	// A process name can contain any character, so the fields are counted from the closing parenthesis.
	processStatPattern = lazy.Regexp(`(?m)^\d+ \(.*\) \S(?: -?\d+){10} (\d+) (\d+) `)
	trafficRowPattern  = lazy.Regexp(`(?m)^\s*([\w.-]+): *(\d+)(?: +\d+){7} +(\d+)(?: +\d+){7}`)
)

// ParseSample parses any concatenation of the outputs of dumpsys gfxinfo, dumpsys meminfo, dumpsys display, am start,
// /proc/PID/stat and /proc/net/dev.
func ParseSample(text string) devices.Sample {
	// Use the first match: gfxinfo prints the process totals before those of each window.
	parseMeasurement := func(pattern func() *regexp.Regexp, source string) devices.Measurement {
		if value, err := strconv.ParseFloat(findFirstGroup(pattern, text), 64); err == nil {
			return devices.Measurement{Value: value, Source: source}
		}
		return devices.Measurement{}
	}
	sample := devices.Sample{
		FramesTotal: parseMeasurement(framesTotalPattern, "gfxinfo"), FramesJanky: parseMeasurement(framesJankyPattern, "gfxinfo"),
		RefreshRate: parseMeasurement(refreshRatePattern, "dumpsys display"),
		PSS:         parseMeasurement(totalPSSPattern, "meminfo"), RSS: parseMeasurement(totalRSSPattern, "meminfo"),
		Startup: parseMeasurement(launchTimePattern, "am start"),
	}
	if sample.FramesTotal.Value > 0 { // without frames, Android prints its histogram's last bucket
		sample.FrameP90 = parseMeasurement(frameP90Pattern, "gfxinfo")
	}
	var refreshInterval time.Duration
	sample.Frames, refreshInterval = parseFrames(text, time.Duration(parseMeasurement(uptimePattern, "gfxinfo").Value)*time.Millisecond)
	if refreshInterval > 0 && !sample.RefreshRate.IsKnown() {
		sample.RefreshRate = devices.Measurement{Value: float64(time.Second) / float64(refreshInterval), Source: "framestats"}
	}
	match := processStatPattern().FindStringSubmatch(text)
	if match != nil {
		const ticksPerSecond = 100
		sample.CPU = devices.Measurement{Value: (parseNumber(match[1]) + parseNumber(match[2])) / ticksPerSecond, Source: "/proc/PID/stat"}
	}
	for _, row := range trafficRowPattern().FindAllStringSubmatch(text, -1) {
		// Skip the modem's IP accelerator and the IPv4 translator, which count other interfaces' packets again.
		interfaceName := row[1]
		if interfaceName != "lo" && !strings.HasPrefix(interfaceName, "rmnet_ipa") && !strings.HasPrefix(interfaceName, "v4-") {
			sample.ReceivedBytes = devices.Measurement{Value: sample.ReceivedBytes.Value + parseNumber(row[2]), Source: "/proc/net/dev"}
			sample.SentBytes = devices.Measurement{Value: sample.SentBytes.Value + parseNumber(row[3]), Source: "/proc/net/dev"}
		}
	}
	return sample
}

// parseFrames parses the framestats table of each window, and returns the frames and the refresh interval. Ages are
// relative to uptime, or to the last frame if uptime is 0.
func parseFrames(text string, uptime time.Duration) (frames []devices.Frame, refreshInterval time.Duration) {
	var header []string
	lastVsyncTime := time.Duration(0)
	for line := range strings.Lines(text) {
		cells := strings.Split(strings.TrimSpace(line), ",")
		if cells[0] == "Flags" {
			header = cells
		}
		if cells[0] != "0" || len(cells) != len(header) { // other flags mark frames that are expected to be slow
			continue
		}
		parseColumn := func(name string) time.Duration {
			index := slices.Index(header, name)
			if index < 0 {
				return 0
			}
			nanoseconds, _ := strconv.ParseInt(cells[index], 10, 64) // an invalid cell is 0, which excludes the row
			return time.Duration(nanoseconds)
		}
		vsyncTime := parseColumn("IntendedVsync")
		completionTime := parseColumn("FrameCompleted")
		if vsyncTime <= 0 || completionTime <= vsyncTime {
			continue
		}
		frames = append(frames, devices.Frame{Age: -vsyncTime, Duration: completionTime - vsyncTime})
		lastVsyncTime = max(lastVsyncTime, vsyncTime)
		// Some Android releases swap these two column labels.
		frameInterval := min(parseColumn("FrameInterval"), parseColumn("FrameStartTime"))
		if frameInterval > 0 && frameInterval < time.Second {
			refreshInterval = frameInterval
		}
	}
	for i := range frames {
		frames[i].Age += max(uptime, lastVsyncTime)
	}
	slices.SortFunc(frames, func(a, b devices.Frame) int { return cmp.Compare(b.Age, a.Age) })
	return frames, refreshInterval
}

// IsDump reports whether text contains the header of a gfxinfo or meminfo report, even one without measurements.
func IsDump(text string) bool {
	return strings.Contains(text, "Applications Memory Usage") || strings.Contains(text, "Applications Graphics Acceleration Info")
}
