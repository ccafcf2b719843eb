package ios

import (
	"context"
	"encoding/json"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
)

// rotationChange is a Kind whose Data is the previous Orientation.
const rotationChange = "ios-rotation"

const rotationTimeout = 5 * time.Second

// readOrientation returns the orientation of the foreground app, whose frame is the root of the native tree.
func (d *driver) readOrientation(ctx context.Context, id string) (devices.Orientation, error) {
	tree, err := d.GetNativeTree(ctx, id)
	if err == nil && len(tree) > 0 && tree[0].Rect.Width > tree[0].Rect.Height {
		return devices.Landscape, nil
	}
	return devices.Portrait, err
}

func (d *driver) sendOrientation(ctx context.Context, id string, orientation devices.Orientation) error {
	name := map[devices.Orientation]string{devices.Portrait: "PORTRAIT", devices.Landscape: "LANDSCAPE_LEFT"}[orientation]
	if err := d.runIDB(ctx, id, nil, "ui rotate", name); err != nil {
		return err
	}
	d.orientations.Store(id, orientation)
	return nil
}

func (d *driver) isLandscape(id string) bool {
	orientation, _ := d.orientations.Load(id)
	return orientation == devices.Landscape
}

func (d *driver) RotateScreen(ctx context.Context, id string, orientation devices.Orientation, journal func(devices.Change) error) error {
	if orientation != devices.Portrait && orientation != devices.Landscape {
		return apierror.InvalidInput.New("%q is not a valid orientation", orientation).WithNext("use portrait or landscape")
	}
	previousOrientation, err := d.readOrientation(ctx, id)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(journal, rotationChange, previousOrientation); err != nil {
		return err
	}
	if err := d.sendOrientation(ctx, id, orientation); err != nil {
		return err
	}
	for deadline := time.Now().Add(rotationTimeout); time.Now().Before(deadline); {
		if actual, err := d.readOrientation(ctx, id); err != nil || actual == orientation {
			return err
		}
		if err := syncutil.Sleep(ctx, effectPollInterval); err != nil {
			return err
		}
	}
	if err := d.sendOrientation(ctx, id, previousOrientation); err != nil { // otherwise the next app would rotate
		return err
	}
	return devices.ErrCommand.New("the screen of %s did not rotate to %s: the foreground app may allow only one orientation", id, orientation)
}

func (d *driver) undoRotation(ctx context.Context, id string, data []byte) error {
	var previousOrientation devices.Orientation
	if err := json.Unmarshal(data, &previousOrientation); err != nil {
		return err
	}
	defer d.orientations.Delete(id)
	if _, err := d.getLaunchd(ctx, id); err != nil { // ErrNotReady postpones the undo; idb's error would drop it
		return err
	}
	return d.sendOrientation(ctx, id, previousOrientation)
}
