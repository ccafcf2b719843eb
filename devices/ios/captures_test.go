//go:build tools

package ios

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/test/fakexcode"
)

func newReplayFixture(t *testing.T, command, capturePath string) *fixture {
	return newFixture(t, fakexcode.Options{Replay: map[string]string{command: filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), capturePath)}})
}

func TestListDevicesParsesCapturedOutput(t *testing.T) {
	for file, expected := range map[string]struct{ totalCount, readyDevices int }{
		"appium-old-runtime-keys.json": {7, 0},
		"appium-with-unavailable.json": {7, 0},
		"bitrise-full.json":            {35, 0},
		"booted-ios27.json":            {2, 2},
		"detox-full.json":              {39, 0},
	} {
		t.Run(file, func(t *testing.T) {
			f := newReplayFixture(t, "list", "simctl-list/"+file)
			simulators, err := f.ListDevices(t.Context())
			f.requireNoError(err)
			readyDevices := slices.DeleteFunc(slices.Clone(simulators), func(d devices.Device) bool { return d.State != devices.Ready })
			if len(simulators) != expected.totalCount || len(readyDevices) != expected.readyDevices {
				t.Errorf("ListDevices returned %d simulators (%d ready), expected %d (%d ready)", len(simulators), len(readyDevices), expected.totalCount, expected.readyDevices)
			}
			if len(readyDevices) > 0 && readyDevices[0].Name != "AutoMobile CI iPhone (27.2) (iOS 27.2)" {
				t.Errorf("first ready simulator = %+v, expected the CI iPhone with iOS 27.2", readyDevices[0])
			}
		})
	}
}

func TestListAppsParsesCapturedOutput(t *testing.T) {
	f := newReplayFixture(t, "listapps", "simctl-listapps/ios18-edited.txt")
	if ids, err := f.ListApps(t.Context(), f.simulator.UDID); err != nil || !slices.Equal(ids, []string{".xctrunner"}) {
		t.Errorf("ListApps = %q, %v, expected only .xctrunner", ids, err)
	}
}
