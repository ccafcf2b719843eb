package maestro

import (
	"strings"
	"sync"

	"rnws/devices"
)

// getKeys returns the keys of pressKey by their lower-case names.
var getKeys = sync.OnceValue(func() map[string]devices.Key {
	keys := map[string]devices.Key{
		"enter": devices.KeyEnter, "backspace": devices.KeyDelete, "back": devices.KeyBack, "home": devices.KeyHome,
		"tab": devices.KeyTab, "escape": devices.KeyEscape,
		"lock": devices.NewAndroidKey("SOFT_SLEEP"), "power": devices.NewAndroidKey("POWER"),
	}
	// The name of each of these keys is its Android key code with spaces, prefixed with "remote" for a remote control.
	for prefix, codes := range map[string]string{
		"": "VOLUME_UP VOLUME_DOWN TV_INPUT TV_INPUT_HDMI_1 TV_INPUT_HDMI_2 TV_INPUT_HDMI_3",
		"remote": "DPAD_UP DPAD_DOWN DPAD_LEFT DPAD_RIGHT DPAD_CENTER MEDIA_PLAY_PAUSE MEDIA_STOP MEDIA_NEXT MEDIA_PREVIOUS MEDIA_REWIND " +
			"MEDIA_FAST_FORWARD SYSTEM_NAVIGATION_UP SYSTEM_NAVIGATION_DOWN BUTTON_A BUTTON_B MENU",
	} {
		for code := range strings.FieldsSeq(codes) {
			keys[strings.TrimSpace(prefix+" "+strings.ToLower(strings.ReplaceAll(code, "_", " ")))] = devices.NewAndroidKey(code)
		}
	}
	return keys
})

// ParseKey returns the key for a pressKey name, or "" if the name is unknown.
func ParseKey(name string) devices.Key { return getKeys()[strings.ToLower(name)] }

// GetKeyName is the inverse of ParseKey. It returns string(key) if Maestro has no name for key.
func GetKeyName(key devices.Key) string {
	for name, candidate := range getKeys() {
		if candidate == key {
			return name
		}
	}
	return string(key)
}
