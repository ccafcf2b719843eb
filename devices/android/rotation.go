package android

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

const rotationChange = "android-rotation"

// rotationSettings are the two system settings that control rotation. An unset value is "null".
type rotationSettings struct {
	AccelerometerRotation string `json:"automatic"`
	UserRotation          string `json:"turns"`
}

func readRotation(ctx context.Context, device adb.Device) (rotationSettings, error) {
	result, err := device.RunShell(ctx, "settings get system accelerometer_rotation && settings get system user_rotation", nil)
	values := strings.Fields(result.Stdout)
	if err != nil || result.ExitCode != 0 || len(values) != 2 {
		return rotationSettings{}, cmp.Or[error](err, devices.ErrCommand.New("cannot read the rotation settings of %s: %s", device.Serial, result.CombinedOutput()))
	}
	return rotationSettings{values[0], values[1]}, nil
}

func (r rotationSettings) writeToDevice(ctx context.Context, device adb.Device) error {
	for _, setting := range [][2]string{{"accelerometer_rotation", r.AccelerometerRotation}, {"user_rotation", r.UserRotation}} {
		args := []string{"settings", "put", "system", setting[0], setting[1]}
		if setting[1] == "null" {
			args = []string{"settings", "delete", "system", setting[0]}
		}
		if _, err := device.RunCommand(ctx, args...); err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) RotateScreen(ctx context.Context, id string, orientation devices.Orientation, journal func(devices.Change) error) error {
	if orientation != devices.Portrait && orientation != devices.Landscape {
		return apierror.InvalidInput.New("%q is not a valid orientation", orientation).WithNext("use portrait or landscape")
	}
	device := d.server.Device(id)
	previousSettings, err := readRotation(ctx, device)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(journal, rotationChange, previousSettings); err != nil {
		return err
	}
	// user_rotation counts quarter turns from the panel's natural orientation, which is landscape on many tablets.
	sizeOutput, err := device.RunCommand(ctx, "wm", "size")
	if err != nil {
		return err
	}
	quarterTurns := 0
	isPanelLandscape := parseNumber(findFirstGroup(panelWidthPattern, sizeOutput)) > parseNumber(findFirstGroup(panelHeightPattern, sizeOutput))
	if isPanelLandscape != (orientation == devices.Landscape) {
		quarterTurns = 1
	}
	if err := (rotationSettings{"0", strconv.Itoa(quarterTurns)}).writeToDevice(ctx, device); err != nil {
		return err
	}
	err = d.waitForScreen(ctx, id, func(s devices.Screen) bool { return s.Orientation == orientation },
		"the screen did not rotate: the foreground app may allow only one orientation")
	if errors.Is(err, devices.ErrCommand) {
		// Restore the settings, or the next app would rotate.
		return cmp.Or(previousSettings.writeToDevice(ctx, device), err)
	}
	return err
}

var (
	panelWidthPattern  = lazy.Regexp(`(\d+)x\d+`)
	panelHeightPattern = lazy.Regexp(`\d+x(\d+)`)
)

func (d *driver) undoRotation(ctx context.Context, id string, change devices.Change) error {
	var previousSettings rotationSettings
	if err := json.Unmarshal(change.Data, &previousSettings); err != nil {
		return err
	}
	return previousSettings.writeToDevice(ctx, d.server.Device(id))
}
