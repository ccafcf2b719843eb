package workspace

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestLoadMachineConfigValidatesDeviceSettings(t *testing.T) {
	home := Home(t.TempDir())
	loadSettings := func(members string) (DeviceSettings, error) {
		if err := os.WriteFile(home.Path(machineConfigFile), []byte(`{"devices": {`+members+`}}`), 0o600); err != nil {
			t.Fatal(err)
		}
		config, err := home.LoadMachineConfig()
		return config.Devices, err
	}
	expected := DeviceSettings{MaxRunning: 0, AVD: "Pixel_8", FirstEmulatorPort: 5560}
	if settings, err := loadSettings(`"maxRunning": 0, "avd": "Pixel_8"`); settings != expected || err != nil {
		t.Errorf("settings = %+v with error %v, expected %+v", settings, err, expected)
	}
	for _, member := range []string{`"maxRunning": -1`, `"maxRunning": 33`, `"firstEmulatorPort": 5555`, `"firstEmulatorPort": 80`, `"firstEmulatorPort": 65534`} {
		key := "devices." + strings.Split(member, `"`)[1]
		if _, err := loadSettings(member); !errors.Is(err, ErrConfigInvalid) || !strings.Contains(err.Error(), key) {
			t.Errorf("error for %s = %v, expected CONFIG_INVALID with the key %s", member, err, key)
		}
	}
}
