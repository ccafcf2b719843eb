package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"rnws/internal/op"
	"rnws/workspace/manifest"
)

const machineConfigFile = "config.json"

// MachineConfig is the state directory's config.json, which has the settings that all projects share.
type MachineConfig struct {
	Dashboard DashboardSettings `json:"dashboard"`
	Budgets   BudgetSettings    `json:"budgets"`
	Suspend   SuspendSettings   `json:"suspend"`
	Devices   DeviceSettings    `json:"devices"`

	BuildCache BuildCacheSettings `json:"buildCache"`
}

func newDefaultMachineConfig() MachineConfig {
	return MachineConfig{
		Dashboard:  DashboardSettings{Enabled: true, Port: 7333, FirstFrameTimeout: op.Duration(5 * time.Second)},
		BuildCache: BuildCacheSettings{MaxMegabytes: defaultBuildCacheMegabytes},
		Devices:    newDefaultDeviceSettings(),
		Budgets:    BudgetSettings{StateMegabytes: defaultStateMegabytes},
	}
}

// LoadMachineConfig reads the home's config.json over the defaults. With an error, it returns the defaults.
func (h Home) LoadMachineConfig() (MachineConfig, error) {
	config := newDefaultMachineConfig()
	path := h.Path(machineConfigFile)
	text, err := manifest.ReadText(path)
	if err == nil {
		err = decodeConfig(text, &config)
	}
	if err == nil {
		err = config.validate()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return newDefaultMachineConfig(), ErrConfigInvalid.New("%s: %w", path, err).WithNext("fix %s", path)
	}
	return config, nil
}

func (c MachineConfig) validate() error {
	if c.Dashboard.Port < 0 || c.Dashboard.Port > 65535 {
		return fmt.Errorf(`"dashboard.port" must be at most 65535 and not negative, got %d`, c.Dashboard.Port)
	}
	return cmp.Or(c.Budgets.validate(), c.Devices.validate(), c.Suspend.validate(), c.BuildCache.validate())
}
