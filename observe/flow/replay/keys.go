package replay

import (
	"context"
	"strings"

	"rnws/devices"
	"rnws/observe/flow/maestro"
	"rnws/observe/screen"
)

func hasKey(platform devices.Platform, key devices.Key) bool {
	switch key {
	case devices.KeyTab, devices.KeyEscape:
		return platform != devices.IOS
	case devices.KeyHome:
		return platform != devices.Web
	default:
		return platform == devices.Android || key.GetAndroidCode() == ""
	}
}

func (r *runner) pressKey(ctx context.Context, cmd command) error {
	key := maestro.ParseKey(cmd.args["key"])
	if !hasKey(r.getPlatform(), key) {
		r.addStepWarning(cmd.Step, "did nothing: "+string(r.getPlatform())+" has no such key")
		return nil
	}
	return r.sendKey(ctx, key)
}

func (r *runner) setOrientation(ctx context.Context, cmd command) error {
	name := strings.ToLower(cmd.args["orientation"])
	orientation := devices.Portrait
	if strings.HasPrefix(name, "landscape") {
		orientation = devices.Landscape
	} else if name != "portrait" {
		r.addStepWarning(cmd.Step, "rotated the screen to portrait: rnws does not support upside down")
	}
	return r.interactWithScreen(ctx, func(snapshot *screen.Snapshot) (screen.Outcome, error) {
		// Rotating a simulator needs idb, which a flow that is already in portrait should not depend on.
		if r.getPlatform() == devices.IOS && orientation == devices.Portrait && snapshot.Screen.Height >= snapshot.Screen.Width {
			return screen.Outcome{After: snapshot}, nil
		}
		return r.controller.Rotate(ctx, snapshot, orientation)
	})
}
