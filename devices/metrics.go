package devices

import (
	"context"
	"time"

	"github.com/shirou/gopsutil/v3/process"
)

// MetricsDriver is a Driver that can measure a running app with the platform's tools.
type MetricsDriver interface {
	// MeasureApp is cheap enough to call every second, and changes nothing on the device.
	MeasureApp(ctx context.Context, id string, app App) (Sample, error)
	// RecordTrace writes the platform's native trace to path until ctx is canceled, and returns nil if the file is
	// complete. It calls onStart once, when the capture has started.
	RecordTrace(ctx context.Context, id string, app App, path string, onStart func()) error
}

// Measurement is a value that a platform reported. The zero value means that it reported none.
type Measurement struct {
	Value  float64
	Source string
}

// IsKnown reports whether the platform reported the value.
func (m Measurement) IsKnown() bool { return m.Source != "" }

// Sample is an app's measurements at one point in time.
type Sample struct {
	ProcessID int // counters are comparable only between samples with the same ProcessID

	Frames      []Frame     // the most recent frames, oldest first
	FramesTotal Measurement // cumulative since the process started
	FramesJanky Measurement // cumulative since the process started
	FrameP90    Measurement // in ms, of all frames that FramesTotal counts
	RefreshRate Measurement // in Hz

	PSS, RSS Measurement // in kB
	CPU      Measurement // cumulative CPU time in seconds
	Startup  Measurement // in ms

	ReceivedBytes, SentBytes Measurement // counters for the entire device
}

// Frame is the timing of one frame that the app's UI rendered.
type Frame struct {
	Age      time.Duration // the time from the frame's scheduled start to the sample
	Duration time.Duration
}

// MeasureProcesses returns the total CPU time and RSS of pids, for an app that runs on the host.
func MeasureProcesses(ctx context.Context, source string, pids ...int) (Sample, error) {
	var sample Sample
	for _, pid := range pids {
		appProcess := &process.Process{Pid: int32(pid)}
		times, timesErr := appProcess.TimesWithContext(ctx)
		memory, memoryErr := appProcess.MemoryInfoWithContext(ctx)
		if timesErr != nil || memoryErr != nil {
			continue // the process has just exited
		}
		sample.ProcessID += pid
		sample.CPU = Measurement{sample.CPU.Value + times.User + times.System, source}
		sample.RSS = Measurement{sample.RSS.Value + float64(memory.RSS>>10), source}
	}
	if sample.ProcessID == 0 {
		return sample, NewNotRunningError()
	}
	return sample, nil
}

// NewNotRunningError returns the error for measuring an app that is not running.
func NewNotRunningError() error {
	return ErrCommand.New("the app is not running").WithNext("rnws app launch")
}
