package screen

import (
	"testing"

	"rnws/devices"
	"rnws/observe/inject"
)

func TestConvertToScreenUsesPlatformOrigin(t *testing.T) {
	screen := devices.Screen{Width: 400, Height: 900}
	for name, testCase := range map[string]struct {
		platform  devices.Platform
		root      devices.Rect
		sheets    []int
		expectedY float64
	}{
		"an iOS sheet":            {devices.IOS, devices.Rect{Width: 400, Height: 838}, []int{0}, 72},
		"another iOS window":      {devices.IOS, devices.Rect{Width: 400, Height: 838}, nil, 10},
		"Android, with no sheets": {devices.Android, devices.Rect{Y: -24, Width: 400, Height: 900}, []int{0}, 34},
		"a page that is scrolled": {devices.Web, devices.Rect{Y: -24, Width: 400, Height: 900}, nil, 10},
	} {
		r := reading{platform: testCase.platform, Screen: inject.Screen{Windows: []devices.Rect{testCase.root}, SheetWindows: testCase.sheets}}
		got := r.convertToScreen(screen, devices.Rect{Y: 10, Width: 5, Height: 5}, 0)
		if got.Y != testCase.expectedY {
			t.Errorf("%s: convertToScreen() = %v, expected Y = %v", name, got, testCase.expectedY)
		}
	}
}

func TestLandscapeSimulatorIsDetectedFromRootView(t *testing.T) {
	r := reading{platform: devices.IOS, Screen: inject.Screen{Windows: []devices.Rect{{Width: 900, Height: 400}}}}
	got := r.buildSnapshot(devices.Screen{Width: 400, Height: 900}).Screen
	if got.Orientation != devices.Landscape || got.Width != 900 {
		t.Errorf("Screen = %+v, expected landscape with width 900", got)
	}
}
