package fakexcode

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"howett.net/plist"

	"rnws/devices"
)

// Simulator is one simulated iPhone. Its apps and defaults persist across reboots.
type Simulator struct {
	UDID  string
	Model string // set if simctl has created the simulator

	xcode            *Xcode
	name, dir        string
	launchd          *process // nil while the simulator is shut down
	apps             map[string]*app
	defaults         map[[2]string]string
	settings         map[string]string
	log              []logEntry
	streamCount      int // the number of open log streams
	dropCount        int // incremented to terminate the open log streams
	isLogUnavailable bool
	isUnavailable    bool // its runtime has been removed
	actions          []string
}

// infoPlist is an app's Info.plist. Host is specific to the fake.
type infoPlist struct {
	CFBundleIdentifier string
	CFBundleExecutable string
	CFBundleURLTypes   []urlType `plist:",omitempty"`
	Host               devices.Host
}

type urlType struct{ CFBundleURLSchemes []string }

type app struct {
	infoPlist
	path    string
	process *process // nil while the app is stopped
	port    int
}

func (a *app) handlesScheme(scheme string) bool {
	return slices.ContainsFunc(a.CFBundleURLTypes, func(t urlType) bool { return slices.Contains(t.CFBundleURLSchemes, scheme) })
}

// Build writes an installable .app directory. All apps have the same executable name.
func (x *Xcode) Build(builtApp devices.App) (bundleDir string) {
	description := infoPlist{CFBundleIdentifier: builtApp.ID, CFBundleExecutable: "App", Host: builtApp.Host}
	if builtApp.Host == devices.ExpoGo {
		builtApp.Scheme = "exp"
	}
	if builtApp.Scheme != "" {
		description.CFBundleURLTypes = []urlType{{[]string{builtApp.Scheme}}}
	}
	bundleDir = filepath.Join(x.t.TempDir(), "App.app")
	data, err := plist.Marshal(description, plist.BinaryFormat)
	x.reportError(err)
	x.reportError(os.Mkdir(bundleDir, 0o700))
	x.reportError(os.WriteFile(filepath.Join(bundleDir, "Info.plist"), data, 0o600))
	return bundleDir
}

// Install builds and installs an app on the simulator.
func (s *Simulator) Install(builtApp devices.App) {
	bundleDir := s.xcode.Build(builtApp)
	defer s.xcode.lock()()
	s.xcode.reportError(s.install(bundleDir))
}

func (s *Simulator) install(bundleDir string) error {
	installedApp := &app{path: filepath.Join(s.dir, strings.ToUpper(uuid.NewString()), filepath.Base(bundleDir))}
	data, err := os.ReadFile(filepath.Join(bundleDir, "Info.plist"))
	if err != nil {
		return err
	}
	if _, err := plist.Unmarshal(data, &installedApp.infoPlist); err != nil {
		return err
	}
	if previousApp := s.apps[installedApp.CFBundleIdentifier]; previousApp != nil {
		previousApp.stop()
	}
	s.apps[installedApp.CFBundleIdentifier] = installedApp
	return os.CopyFS(installedApp.path, os.DirFS(bundleDir))
}

// Boot starts the simulator, if it is shut down.
func (s *Simulator) Boot() {
	defer s.xcode.lock()()
	s.boot()
}

func (s *Simulator) boot() {
	if s.launchd == nil {
		s.launchd = s.xcode.startIdleProcess()
	}
}

// Shutdown terminates the simulator's apps and log streams.
func (s *Simulator) Shutdown() {
	defer s.xcode.lock()()
	s.shutDown()
}

func (s *Simulator) shutDown() {
	for _, a := range s.apps {
		a.stop()
	}
	s.launchd.kill()
	s.launchd = nil
	s.dropCount++
	s.xcode.changed.Broadcast()
}

// Open starts an app as a tap on its icon does.
func (s *Simulator) Open(id string) {
	defer s.xcode.lock()()
	s.apps[id].stop()
	s.launch(s.apps[id], nil)
}

// GetAppProcess returns an app's PID and its Metro's port. Each is 0 if there is none.
func (s *Simulator) GetAppProcess(id string) (pid, port int) {
	defer s.xcode.lock()()
	if a := s.apps[id]; a != nil && a.process != nil {
		return a.process.pid(), a.port
	}
	return 0, 0
}

// ListDefaults returns the user defaults as sorted "DOMAIN KEY VALUE" lines.
func (s *Simulator) ListDefaults() (entries []string) {
	defer s.xcode.lock()()
	for key, value := range s.defaults {
		entries = append(entries, key[0]+" "+key[1]+" "+value)
	}
	slices.Sort(entries)
	return entries
}

// SetDefault sets a user default without going through xcrun.
func (s *Simulator) SetDefault(domain, key, value string) {
	defer s.xcode.lock()()
	s.defaults[[2]string{domain, key}] = value
}

// ListActions returns the commands that change no other state: "open ID URL", "shake" and "ACTION SERVICE ID".
func (s *Simulator) ListActions() []string {
	defer s.xcode.lock()()
	return slices.Clone(s.actions)
}
