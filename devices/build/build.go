// Package build obtains a project's native app for one device: from the machine's cache, from the project's build
// cache provider, or by running its native build.
//
// It does not launch the app, as the CLIs' run commands would. Expo's identifies an Android device by its model, which
// is not unique, and does not accept a port together with --no-bundler. The community CLI's reports success after a
// failed installation.
package build

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/fingerprint"
	"rnws/devices/internal/projectcli"
	"rnws/internal/apierror"
	"rnws/lifecycle/process"
	"rnws/workspace"
)

// The errors of a Request.
var (
	ErrFailed    = apierror.Define("BUILD_FAILED", "The native build failed, or produced no app for this device. The message contains the cause.", "rnws logs --source native --limit 200")
	ErrRunning   = apierror.Define("BUILD_RUNNING", "A different build of this project for that platform is already running.", "wait for that build, then try again")
	ErrNotCached = apierror.Define("BUILD_NOT_CACHED", "No cached native build matches the checkout. The message names the inputs that differ.", "rnws run android, or rnws run ios")
)

// Manager is the native build state of one project.
type Manager struct {
	Cache *buildcache.Cache
	// AcquireSlot waits until the machine may start another native build.
	AcquireSlot func(ctx context.Context, description string) (release func(), err error)

	stateDir string
	scanners map[devices.Platform]*fingerprint.Scanner
}

// NewManager returns the Manager of the project whose state directory is stateDir. Its builds need no slot.
func NewManager(stateDir string, cache *buildcache.Cache) *Manager {
	m := &Manager{
		Cache: cache, stateDir: stateDir, scanners: map[devices.Platform]*fingerprint.Scanner{},
		AcquireSlot: func(context.Context, string) (func(), error) { return func() {}, nil },
	}
	for _, platform := range []devices.Platform{devices.Android, devices.IOS} {
		m.scanners[platform] = fingerprint.NewScanner(platform, m.getWorkDir(platform))
	}
	return m
}

func (m *Manager) getWorkDir(platform devices.Platform) string {
	return getPlatformDir(m.stateDir, platform)
}

// StopOrphans stops the builds and scripts that a crashed supervisor left running.
func (m *Manager) StopOrphans() error {
	var errs []error
	for platform, scanner := range m.scanners {
		workDir := m.getWorkDir(platform)
		errs = append(errs, scanner.StopOrphan())
		for _, subdirectory := range []string{"", providerModule, expoGoModule} {
			errs = append(errs, process.StopOrphanedTask(filepath.Join(workDir, subdirectory)))
		}
	}
	return errors.Join(errs...)
}

// Each of these scripts runs in the subdirectory of the work directory that has its name.
const (
	providerModule = "provider"
	expoGoModule   = "expogo"
)

// Request is a project's native app for an Android device or an iOS simulator.
type Request struct {
	Manager *Manager
	Project workspace.Project
	Device  devices.Device
	Driver  devices.Driver
	Variant string // a Gradle variant or an Xcode scheme; empty for the default
	Rebuild bool   // build even if the cache or the provider has a build
	Environ []string

	// OnOutput receives the build's output as it is printed.
	OnOutput func(stream string, lines []string)

	nodeOptions []string // for the project's CLI
}

// Output is a built app.
type Output struct {
	Path  string // the file to install; empty if the build has installed the app
	AppID string // empty if the build does not report it
}

func (r Request) getWorkDir() string               { return r.Manager.getWorkDir(r.Device.Platform) }
func (r Request) getScanner() *fingerprint.Scanner { return r.Manager.scanners[r.Device.Platform] }
func (r Request) getNativeDir() string {
	return filepath.Join(r.Project.Root, string(r.Device.Platform))
}

// getEnviron returns the build's environment. It has no Metro port, so that every worktree can use the build.
func (r Request) getEnviron() []string {
	environ := process.Environment(append([]string{"NODE_ENV=development"}, projectcli.MergeEnviron(r.Project, r.Environ)...)) // Expo's Gradle scripts require NODE_ENV
	environ = environ.Unset("RCT_METRO_PORT").Unset("ORG_GRADLE_PROJECT_reactNativeDevServerPort")
	return ensureUTF8Locale(environ.Set("RCT_NO_LAUNCH_PACKAGER", "true"))
}

// ensureUTF8Locale replaces a missing or ASCII locale, with which CocoaPods fails.
func ensureUTF8Locale(environ process.Environment) process.Environment {
	locale := cmp.Or(environ.Get("LC_ALL"), environ.Get("LC_CTYPE"), environ.Get("LANG"))
	if !slices.Contains([]string{"", "C", "POSIX"}, locale) {
		return environ
	}
	locale = "en_US.UTF-8"
	if runtime.GOOS == "linux" {
		locale = "C.UTF-8" // the only UTF-8 locale that a minimal system has
	}
	return environ.Unset("LC_ALL").Unset("LC_CTYPE").Set("LANG", locale)
}

// runProjectCLI runs the project's Expo or React Native CLI.
func (r Request) runProjectCLI(ctx context.Context, args ...string) error {
	argv, err := projectcli.BuildArgv(r.Project, args...)
	if err != nil {
		return err
	}
	// On cancellation runStep stops the entire process tree, so cmd itself must not be cancelable.
	cmd, err := projectcli.NewCommand(context.WithoutCancel(ctx), r.Project.Root, r.getEnviron(), slices.Insert(argv, 1, r.nodeOptions...))
	if err != nil {
		return err
	}
	return r.runStep(ctx, cmd, strings.Join(args, " "))
}
