package metro

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestParseTargetsReturnsOnlyAppRuntimes(t *testing.T) {
	targets, err := ParseTargets([]byte(`[
		{"title":"com.app (Pixel)","description":"React Native Bridgeless","appId":"com.app","deviceName":"Pixel",
		 "webSocketDebuggerUrl":"ws://192.0.2.1:8081/inspector/debug?device=d1&page=2",
		 "reactNative":{"capabilities":{"nativePageReloads":true,"supportsMultipleDebuggers":true}}},
		{"title":"com.app (Pixel)","description":"Reanimated UI runtime","webSocketDebuggerUrl":"ws://h/inspector/debug?device=d1&page=3"},
		{"title":"React Native Experimental","webSocketDebuggerUrl":"ws://h/inspector/debug?device=d2&page=-1"},
		{"title":"Hermes React Native","description":"com.old","webSocketDebuggerUrl":"ws://h/inspector/debug?device=d2&page=1"}]`))
	expected := []Target{
		{DeviceID: "d1", Page: 2, DeviceName: "Pixel", AppID: "com.app", Path: "/inspector/debug?device=d1&page=2", SupportsMultipleDebuggers: true, SupportsPageReload: true},
		{DeviceID: "d2", Page: 1, DeviceName: "Unknown", AppID: "com.old", Path: "/inspector/debug?device=d2&page=1"},
	}
	if err != nil || !slices.Equal(targets, expected) {
		t.Errorf("ParseTargets() = %+v, %v; expected %+v", targets, err, expected)
	}
}

func TestTargetPathCannotSpecifyHost(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		socketURL := rapid.StringMatching(`(ws:)?[/@.a:]{0,6}\?page=1`).Draw(t, "socket")
		targets, _ := ParseTargets([]byte(`[{"title":"React Native","webSocketDebuggerUrl":"` + socketURL + `"}]`))
		if len(targets) > 0 && targets[0].Path[0] != '/' {
			t.Fatalf("URL %s: target path = %s, expected a leading slash", socketURL, targets[0].Path)
		}
	})
}
