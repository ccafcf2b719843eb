package jsruntime

import (
	"rnws/devices"
	"rnws/observe/console"
	"rnws/observe/timeline"
)

// collisionDetector detects two apps that share one inspector id, as clones of an emulator do. Its state is
// persistent, because Metro alternates between such apps only while a debugger is connected, so the next
// supervisor might not detect the collision itself.
type collisionDetector struct {
	log         *timeline.Log
	inspectorID string // the Metro instance and the device id that the app reports to it
}

// getDeviceMarker returns the marker that is set once a runtime with inspectorID is verified on device.
func (d collisionDetector) getDeviceMarker(device devices.Device) timeline.Marker {
	return d.log.Marker("placed:" + d.inspectorID + " " + device.ID)
}

func (d collisionDetector) getCollisionMarker(runID string) timeline.Marker {
	return d.log.Marker("shared:" + runID)
}

// checkRun returns ErrIDCollision if runID belongs to one of two colliding apps. A collision is detected when
// an already recorded run reappears after a different run, previousRunID. Both runs are rejected from then on.
func (d collisionDetector) checkRun(previousRunID, runID string, device devices.Device) error {
	if previousRunID != "" && previousRunID != runID {
		if _, isRecorded := d.log.GetCursor(console.CursorOrigin(runID)); isRecorded {
			d.getCollisionMarker(previousRunID).Set()
			d.getCollisionMarker(runID).Set()
		}
	}
	if d.getCollisionMarker(runID).IsSet() {
		return newIDCollisionError("two apps alternate under the id of %s, so rnws attaches to neither", device.Label())
	}
	return nil
}

func newIDCollisionError(format string, args ...any) error {
	return ErrIDCollision.New(format, args...).WithNext("stop one of the devices, or wipe its data to assign it a new id; then start the app again")
}
