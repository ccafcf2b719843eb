package perf

import (
	"slices"
	"time"

	"rnws/devices"
)

// minFramesForRate is the number of consecutive frames that is needed to compute a frame rate.
const minFramesForRate = 5

// FrameStats summarizes a sequence of frames.
type FrameStats struct {
	FrameCount       int
	FPS              float64 // measured over consecutive frames; 0 if there were too few
	MeanMs, MaxMs    float64
	MedianCallbackMs float64 // the median time in the app's callbacks, for JavaScript's frames
	LastFrameAge     time.Duration
}

func computeFrameStats(durationsMs, intervalsMs []float64) FrameStats {
	stats := FrameStats{FrameCount: len(durationsMs)}
	if len(durationsMs) > 0 {
		stats.MeanMs = sumValues(durationsMs) / float64(len(durationsMs))
		stats.MaxMs = slices.Max(durationsMs)
	}
	if len(intervalsMs) >= minFramesForRate && sumValues(intervalsMs) > 0 {
		stats.FPS = 1000 * float64(len(intervalsMs)) / sumValues(intervalsMs)
	}
	return stats
}

// ComputeUIFrameStats summarizes the frames whose age is between minAge and maxAge. A UI renders only when something
// changes, so idle time after a frame is excluded from the rate.
func ComputeUIFrameStats(frames []devices.Frame, maxAge, minAge time.Duration) FrameStats {
	const idleThreshold = 100 * time.Millisecond
	frames = slices.DeleteFunc(slices.Clone(frames), func(frame devices.Frame) bool { return frame.Age > maxAge || frame.Age < minAge })
	var durationsMs, intervalsMs []float64
	for i, frame := range frames {
		durationsMs = append(durationsMs, toMilliseconds(frame.Duration))
		if i == 0 {
			continue
		}
		// Two windows can render in the same refresh interval.
		if interval := frames[i-1].Age - frame.Age; interval > 0 && interval-frames[i-1].Duration < idleThreshold {
			intervalsMs = append(intervalsMs, toMilliseconds(interval))
		}
	}
	stats := computeFrameStats(durationsMs, intervalsMs)
	if len(frames) > 0 {
		stats.LastFrameAge = frames[len(frames)-1].Age - minAge
	}
	return stats
}

// ScriptFrame is a frame in which the app's requestAnimationFrame callbacks ran.
type ScriptFrame struct {
	AgeMs  float64 `json:"ageMs"`
	GapMs  float64 `json:"gapMs"`  // the time since the previous frame
	WorkMs float64 `json:"workMs"` // the time spent in the callbacks
}

// ScriptFrames are the frames of JavaScript animations, oldest first.
type ScriptFrames []ScriptFrame

// SplitAnimations splits the frames at the end of each animation, and every maxFrames within a long one.
func (frames ScriptFrames) SplitAnimations() (animations []ScriptFrames) {
	const maxFrames = 240
	const toleranceMs = 10
	startIndex := 0
	for i := 1; i <= len(frames); i++ {
		if i == len(frames) || i-startIndex == maxFrames || frames[i-1].AgeMs-frames[i].AgeMs > frames[i].GapMs+frames[i].WorkMs+toleranceMs {
			animations = append(animations, frames[startIndex:i])
			startIndex = i
		}
	}
	return animations
}

// ComputeStats summarizes the frames.
func (frames ScriptFrames) ComputeStats() FrameStats {
	if len(frames) == 0 {
		return FrameStats{}
	}
	var intervalsMs, callbackTimesMs []float64
	for _, frame := range frames {
		intervalsMs = append(intervalsMs, frame.GapMs)
		callbackTimesMs = append(callbackTimesMs, frame.WorkMs)
	}
	slices.Sort(callbackTimesMs)
	stats := computeFrameStats(intervalsMs, intervalsMs)
	stats.MedianCallbackMs = callbackTimesMs[len(callbackTimesMs)/2]
	stats.LastFrameAge = time.Duration(frames[len(frames)-1].AgeMs) * time.Millisecond
	return stats
}

func sumValues(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func toMilliseconds(duration time.Duration) float64 {
	return float64(duration) / float64(time.Millisecond)
}
