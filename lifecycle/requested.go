package lifecycle

import "rnws/lifecycle/launch"

// GetRequestedOptions returns the explicit options of the last start that a later start must repeat. They contain no
// environment.
func (m *Metro) GetRequestedOptions() launch.Options {
	record := m.getRecord()
	return launch.Options{
		Port: record.RequestedOptions.Port, WatchFolders: record.RequestedOptions.WatchFolders,
		PackageManager: record.RequestedOptions.PackageManager, StopWhenIdle: record.StopWhenIdle,
	}
}
