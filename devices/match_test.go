package devices

import (
	"slices"
	"testing"
)

func TestSelectDevicePrefersExactModelAndDefault(t *testing.T) {
	var allDevices []Device
	for _, name := range []string{
		"iPad Pro 13-inch (M5) (iOS 26.10)", "iPhone 16e (iOS 26.2)", "iPhone 17 (iOS 9.3)", "iPhone 17 (iOS 26.2)",
		"iPhone 17 Pro (iOS 26.2)", "iPhone 17 Pro Max (iOS 26.2)", "iPhone Air (iOS 26.2)",
	} {
		allDevices = append(allDevices, Device{ID: "id " + name, Name: name, Platform: IOS, State: Shutdown})
	}
	allDevices = append(allDevices, Device{ID: "b", Name: "Pixel_9", Platform: Android, State: Shutdown}, Device{ID: "a", Name: "Pixel_7", Platform: Android, State: Shutdown})
	const ambiguous = ""
	for _, testCase := range []struct {
		name           string
		runningIndexes []int
		expected       string
	}{
		{"ios", nil, "iPhone 17 (iOS 26.2)"},
		{"android", nil, "Pixel_7"},
		{"iphone 17", nil, "iPhone 17 (iOS 26.2)"},
		{"iPhone 17", []int{4}, "iPhone 17 (iOS 26.2)"},
		{"iPhone 17 Pro", nil, "iPhone 17 Pro (iOS 26.2)"},
		{"iPhone 17 (iOS 9.3)", nil, "iPhone 17 (iOS 9.3)"},
		{"ios", []int{6}, "iPhone Air (iOS 26.2)"},
		{"ios", []int{1, 6}, ambiguous},
		{"iphone", nil, ambiguous},
		{"", nil, ambiguous},
	} {
		candidates := slices.Clone(allDevices)
		for _, index := range testCase.runningIndexes {
			candidates[index].State = Ready
		}
		for _, preferredState := range []State{Ready, Shutdown} { // the states that bind and boot prefer
			if device, err := SelectDevice(candidates, testCase.name, preferredState, "bind"); device.Name != testCase.expected {
				t.Errorf("case %+v, preferredState %s: SelectDevice = %q, %v, expected %q", testCase, preferredState, device.Name, err, testCase.expected)
			}
		}
	}
}

func TestMatchDevicesUsesFirstMatchingRule(t *testing.T) {
	candidates := []Device{
		{ID: "emulator-5554", Name: "Pixel_7", Platform: Android}, {ID: "emulator-5556", Name: "Pixel_7_Pro", Platform: Android},
		{ID: "AB-12", Name: "iPhone 16", Platform: IOS},
	}
	for name, expectedCount := range map[string]int{"pixel 7": 1, "PIXEL": 2, "ab-12": 1, "ios": 1, "android": 2, "pro ": 1, "emulator": 0, "": 3} {
		if got := MatchDevices(candidates, name); len(got) != expectedCount {
			t.Errorf("MatchDevices(%q) = %v, expected %d devices", name, got, expectedCount)
		}
	}
}
