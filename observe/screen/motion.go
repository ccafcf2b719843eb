package screen

import (
	"math"
	"time"

	"rnws/devices"
)

const (
	initialRestDuration = 32 * time.Millisecond  // lasts two frames, to minimize the latency of a tap on a static screen
	retryRestDuration   = 120 * time.Millisecond // applies after the target has moved, because motion may pause or reverse
	oscillationPeriod   = time.Second
)

// motionTracker tracks a target across the attempts of one touch. A target that oscillates within a quarter of its
// size, such as a pulsing button, never stops but stays under the touch point, so it gets a tolerance.
type motionTracker struct {
	origin    devices.Point
	startTime time.Time // when the target was first observed near origin
	tolerance float64   // in points
}

func (m *motionTracker) recordPosition(target Target, now time.Time) {
	if target.Element == nil {
		return
	}
	radius := min(target.Element.VisibleRect.Width, target.Element.VisibleRect.Height) / 4
	distance := math.Hypot(target.Point.X-m.origin.X, target.Point.Y-m.origin.Y)
	if m.startTime.IsZero() || distance > radius {
		*m = motionTracker{origin: target.Point, startTime: now}
		return
	}
	if now.Sub(m.startTime) >= oscillationPeriod {
		m.tolerance = radius
	}
}

func (m *motionTracker) getRestDuration() time.Duration {
	if m.startTime.IsZero() {
		return initialRestDuration
	}
	return retryRestDuration
}
