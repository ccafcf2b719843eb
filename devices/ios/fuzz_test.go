package ios

import (
	"testing"

	"rnws/devices"
)

func FuzzSimctl(f *testing.F) {
	f.Add([]byte(`{"devices":{"iOS 18.2":[{"udid":"U","name":"iPhone","state":"Booted","isAvailable":true}]}}`))
	f.Add([]byte(`{"runtimes":[{"identifier":"iOS-18-2","isAvailable":true,"supportedDeviceTypes":[{"identifier":"T","name":"iPhone 16"}]}]}`))
	f.Add([]byte("12\t0\tUIKitApplication:a.b[1f][rb-legacy]\n"))
	f.Add([]byte(`{"a.b" = {ApplicationType = User; Path = "/a.app";};}`))
	f.Fuzz(func(t *testing.T, output []byte) {
		simulators, _ := parseDevices(output)
		for _, device := range simulators {
			if (device.State == devices.Ready) != (device.Hint == "") {
				t.Errorf("device = %+v, expected a Hint exactly if it is not Ready", device)
			}
		}
		if deviceType, runtime, err := selectTemplate(output, ""); err != nil && deviceType+runtime != "" {
			t.Errorf("selectTemplate = %q, %q with error %v, expected empty identifiers", deviceType, runtime, err)
		}
		pid := parsePID(output, "a.b")
		if pid < 0 {
			t.Errorf("parsePID = %d, expected a non-negative PID", pid)
		}
		if apps, err := parseApps(output); err != nil && apps != nil {
			t.Errorf("parseApps = %v with error %v, expected nil apps", apps, err)
		}
	})
}

func FuzzLogEntry(f *testing.F) {
	f.Add([]byte(`{"timestamp":"2026-01-02 03:04:05.000006-0800","messageType":"Fault","eventMessage":"x"}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if entry, ok := parseLogEntry(line); ok && entry.toLogLine(entry.isCrashReport("a.b")).Tag == "" {
			t.Errorf("entry = %+v, expected a non-empty tag", entry)
		}
	})
}
