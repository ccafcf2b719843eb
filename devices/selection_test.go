package devices

import (
	"errors"
	"slices"
	"testing"
)

func TestSelectPrefersProjectDevices(t *testing.T) {
	var (
		boundPixel           = Device{ID: "emulator-5554", Name: "Pixel_7", Platform: Android}
		physicalPixel        = Device{ID: "R58M123", Name: "Pixel 7", Platform: Android}
		previousTablet       = Device{ID: "emulator-5554", Name: "Tablet", Platform: Android}
		disconnectedEmulator = Device{ID: "emulator-5556", Name: "Pix", Platform: Android}
		unusedAVD            = Device{ID: "avd:Pixel", Name: "Pixel", Platform: Android}
		simulator            = Device{ID: "0A1B", Name: "iPad (iOS 18.0)", Platform: IOS}
		iPhone               = Device{ID: "a1b2c3", Name: "Ada's iPhone", Platform: Remote}
		galaxy               = Device{ID: "d4e5f6", Name: "SM-S911B - 14 - API 34", Platform: Remote}
	)
	allDevices := []Device{boundPixel, physicalPixel, previousTablet, disconnectedEmulator, unusedAVD, simulator, iPhone, galaxy}
	candidates := Candidates{
		Active: []Device{boundPixel, iPhone}, Stored: []Device{boundPixel, physicalPixel, previousTablet, disconnectedEmulator, galaxy}, Listed: []Device{boundPixel, unusedAVD, simulator},
	}
	for name, expected := range map[string][]Device{
		"":                           allDevices,
		"EMULATOR-5554":              {boundPixel, previousTablet},
		"avd:Pixel":                  {unusedAVD},
		disconnectedEmulator.Label(): {disconnectedEmulator},
		"pixel 7":                    {boundPixel, physicalPixel},
		"pixel":                      {boundPixel, physicalPixel},
		"pix":                        {boundPixel, disconnectedEmulator},
		"tablet":                     {previousTablet},
		"ipad":                       {simulator},
		"Android":                    {boundPixel, physicalPixel, previousTablet, disconnectedEmulator, unusedAVD, galaxy},
		"ios":                        {simulator, iPhone},
		"remote":                     {iPhone, galaxy},
	} {
		selection, err := candidates.Select(name)
		includedDevices := slices.DeleteFunc(slices.Clone(allDevices), func(d Device) bool { return !selection.Includes(d) })
		if err != nil || !slices.Equal(includedDevices, expected) {
			t.Errorf("Select(%q): expected devices %v, got %v (error %v)", name, expected, includedDevices, err)
		}
	}
	for _, name := range []string{"nosuchdevice", "web", "5554"} {
		if _, err := candidates.Select(name); !errors.Is(err, ErrNotFound) {
			t.Errorf("Select(%q): expected DEVICE_NOT_FOUND, got %v", name, err)
		}
	}
}
