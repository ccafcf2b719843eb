// Package web is the driver that runs a project's Expo web build in a Chromium that rnws manages. Each project has one
// browser, with one page and a separate profile.
package web

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rnws/devices"
	"rnws/devices/appid"
	"rnws/internal/panics"
	"rnws/locks"
	"rnws/workspace"
)

const (
	idPrefix      = "web-"
	browserChange = "web-browser"
)

// Driver is the devices.Driver of the web platform.
type Driver struct {
	home      workspace.Home
	adoptions panics.Group

	mu           sync.Mutex // guards the fields below
	browsers     map[string]*browser
	watchers     map[*func()]bool
	chromiumPath string // the result of the last successful search
}

var _ devices.PageDriver = (*Driver)(nil)

// New adopts the browsers that an earlier supervisor left running, and stops those that are unusable.
func New(home workspace.Home) *Driver {
	d := &Driver{home: home, browsers: map[string]*browser{}, watchers: map[*func()]bool{}}
	projectsDir := filepath.Dir(home.ProjectDir(""))
	entries, _ := os.ReadDir(projectsDir) // the directory does not exist in a new home
	for _, entry := range entries {
		if record, err := locks.ReadRecord[browserRecord](getRecordPath(filepath.Join(projectsDir, entry.Name()))); err == nil {
			b := d.getOrCreateBrowser(record.Root, record.Name)
			d.adoptions.Go(func() { b.adoptProcess(record) })
		}
	}
	return d
}

// Close disconnects from the browsers, which keep running.
func (d *Driver) Close() {
	for _, b := range d.listBrowsers() {
		b.detachSession()
	}
}

func (d *Driver) getOrCreateBrowser(root, name string) *browser {
	d.mu.Lock()
	defer d.mu.Unlock()
	id := idPrefix + workspace.ShortHash(root)
	if d.browsers[id] == nil {
		device := devices.Device{ID: id, Name: name, Platform: devices.Web, State: devices.Ready}
		d.browsers[id] = &browser{device: device, root: root, dir: d.home.ProjectDir(root), onChange: d.notifyWatchers}
	}
	return d.browsers[id]
}

func (d *Driver) getProjectBrowser(project workspace.Project) *browser {
	return d.getOrCreateBrowser(project.Root, "Chromium")
}

// getBrowser returns a placeholder without a process if id is unknown.
func (d *Driver) getBrowser(id string) *browser {
	d.adoptions.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	b := d.browsers[id]
	if b != nil {
		return b
	}
	return &browser{device: devices.Device{ID: id, Name: "Chromium", Platform: devices.Web, State: devices.Ready}}
}

func (d *Driver) listBrowsers() []*browser {
	d.adoptions.Wait()
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Collect(maps.Values(d.browsers))
}

// resolveChromium finds the executable. The caller's environ overrides this process's environment.
func (d *Driver) resolveChromium(environ []string) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	program, err := findChromium(append(os.Environ(), environ...), d.chromiumPath)
	if err == nil {
		d.chromiumPath = program
	}
	return program, err
}

// Platform returns devices.Web.
func (d *Driver) Platform() devices.Platform { return devices.Web }

// GetProjectDevice returns a Ready device if Chromium is installed, because LaunchApp starts it on demand.
func (d *Driver) GetProjectDevice(project workspace.Project) devices.Device {
	b := d.getProjectBrowser(project)
	device := b.device
	if _, err := d.resolveChromium(nil); err != nil && b.session.Load() == nil {
		device.State = devices.Shutdown
		device.Hint = installHint
	}
	return device
}

// ListDevices returns the running browsers.
func (d *Driver) ListDevices(context.Context) ([]devices.Device, error) {
	var runningDevices []devices.Device
	for _, b := range d.listBrowsers() {
		if b.session.Load() != nil {
			runningDevices = append(runningDevices, b.device)
		}
	}
	slices.SortFunc(runningDevices, func(a, b devices.Device) int { return strings.Compare(a.ID, b.ID) })
	return runningDevices, nil
}

// WatchDevices calls onChange when a page opens or closes. LaunchApp waits for that call before it loads the app, so
// onChange may call only read-only methods.
func (d *Driver) WatchDevices(ctx context.Context, onChange func()) {
	d.mu.Lock()
	d.watchers[&onChange] = true
	d.mu.Unlock()
	onChange() // report the initial state
	<-ctx.Done()
	d.mu.Lock()
	delete(d.watchers, &onChange)
	d.mu.Unlock()
}

func (d *Driver) notifyWatchers() {
	d.mu.Lock()
	watchers := slices.Collect(maps.Keys(d.watchers))
	d.mu.Unlock()
	for _, onChange := range watchers {
		(*onChange)()
	}
}

// BootDevice only repeats the search for Chromium, with the caller's environment.
func (d *Driver) BootDevice(_ context.Context, id string, environ []string) (devices.Device, error) {
	_, err := d.resolveChromium(environ)
	return d.getBrowser(id).device, err
}

// GetBootID returns a constant: a browser's exit counts as the app's exit, not as a reboot.
func (d *Driver) GetBootID(context.Context, string) (string, error) { return "web", nil }

// FindApp returns ErrUnsupported if project has no web build.
func (d *Driver) FindApp(ctx context.Context, _ string, project workspace.Project, environ []string) (devices.App, error) {
	return appid.FindWebApp(ctx, project, environ)
}

// LaunchApp loads the app in a new document, and starts the browser if necessary.
func (d *Driver) LaunchApp(ctx context.Context, id string, launch devices.LaunchRequest) error {
	d.adoptions.Wait()
	b := d.getProjectBrowser(launch.Project)
	if b.device.ID != id {
		return devices.ErrUnsupported.New("%s is another project's browser", id).WithNext("rnws up --web")
	}
	if err := launch.Journal(devices.Change{Kind: browserChange, Data: json.RawMessage("{}")}); err != nil {
		return err
	}
	return b.launchApp(ctx, launch, d.resolveChromium)
}

// UndoChange stops the browser, which ends every override. It also deletes the stored emulation.
func (d *Driver) UndoChange(_ context.Context, id string, change devices.Change) error {
	if err := removeEmulation(change); err != nil {
		return err
	}
	return d.getBrowser(id).stopProcess()
}

// StopApp stops the browser and keeps its profile.
func (d *Driver) StopApp(_ context.Context, id string, _ devices.App) error {
	return d.getBrowser(id).stopProcess()
}

// GetAppState reports background while another origin or a popup is in the foreground.
func (d *Driver) GetAppState(_ context.Context, id string, _ devices.App) (devices.AppState, error) {
	session := d.getBrowser(id).session.Load()
	if session != nil {
		state, _ := session.GetState()
		if state.ForeignURL != "" || state.PopupURL != "" {
			return devices.AppState{State: "background", PID: session.pid}, nil
		}
		return devices.AppState{State: "foreground", PID: session.pid}, nil
	}
	return devices.AppState{State: "stopped"}, nil
}

// GetPageSocketURL returns the same URL for the lifetime of a browser process.
func (d *Driver) GetPageSocketURL(_ context.Context, id string) (string, error) {
	session := d.getBrowser(id).session.Load()
	if session != nil {
		return session.getPageSocketURL(), nil
	}
	return "", nil
}

// OpenURL loads a path or a deep link of the app from its Metro.
func (d *Driver) OpenURL(ctx context.Context, id string, app devices.App, link string) error {
	return d.getBrowser(id).openURL(ctx, app, link)
}

// ChangePermission accepts the names of the Permissions API, such as geolocation. A setting lasts until the browser
// stops, but applies only while a Driver is connected.
func (d *Driver) ChangePermission(ctx context.Context, id string, _ devices.App, action, permission string) error {
	return d.getBrowser(id).changePermission(ctx, action, permission)
}
