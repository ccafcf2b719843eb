package launch

import (
	"path/filepath"
	"time"

	"rnws/lifecycle/process"
	"rnws/workspace"
)

// Options configure a Metro start. A zero value selects the configured or stored setting.
type Options struct {
	Port           int
	WatchFolders   []string // absolute paths
	PackageManager workspace.PackageManager
	Timeout        time.Duration // readiness timeout; 0 selects DefaultTimeout
	NoWait         bool          // return as soon as the process is spawned
	Install        bool          // run the package manager's install first
	ResetCache     bool
	LAN            *bool
	StopWhenIdle   bool
	Environ        []string // the caller's environment, never written to disk

	ServicePorts workspace.ServicePorts // the values of the placeholders in the configured variables

	SeedRoots      []string // roots of the same app in checkouts that are not worktrees of its repository, for cache seeding
	WarmUpPlatform string   // the platform whose bundle is built once Metro is ready
	OnInstalled    func()   // if not nil, it is called after the install that Install requests has succeeded
}

// GetTempDir returns Metro's TMPDIR, which contains its cache, for the project state directory stateDir.
func GetTempDir(stateDir string) string { return filepath.Join(stateDir, "tmp") }

// mergeEnvironment applies configuredVariables to callerEnviron. It removes CI, because Metro does not watch files
// when CI is set.
func mergeEnvironment(callerEnviron []string, configuredVariables map[string]string) process.Environment {
	env := process.Environment(callerEnviron)
	for key, value := range configuredVariables {
		env = env.Set(key, value)
	}
	return env.Unset("CI").Set("COREPACK_ENABLE_DOWNLOAD_PROMPT", "0")
}
