package ios

import "rnws/devices"

// InputTraits implements devices.InputTraitsDriver. The traits are limitations of idb, the simulator's keyboard and UIKit.
func (d *driver) InputTraits() devices.InputTraits {
	return devices.InputTraits{
		IsPortraitOnly:           true,
		LacksHideKeyboardKey:     true,
		LacksEndKey:              true, // the End key only scrolls
		LacksNativeFocus:         true,
		MayGarbleText:            true,
		MayHaveUndetectedOverlay: true,
		SkipsTransparentViews:    true,
	}
}
