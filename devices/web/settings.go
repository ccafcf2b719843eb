package web

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/internal/syncutil"
	"rnws/locks"
)

var (
	_ devices.SettingsDriver    = (*Driver)(nil)
	_ devices.PermissionsDriver = (*Driver)(nil)
)

// lockBrowser returns the browser of target, running or not, with its mu locked.
func (d *Driver) lockBrowser(target devices.SettingsTarget) *browser {
	d.adoptions.Wait()
	b := d.getOrCreateBrowser(target.Root, "Chromium")
	b.mu.Lock()
	return b
}

func checkSettingSupported(setting devices.Setting) error {
	if setting == devices.TextSize {
		return devices.ErrUnsupported.New("a browser has no %s: react-native-web always reports a font scale of 1", setting).
			WithNext("use an Android device or an iOS simulator")
	}
	return nil
}

// GetSetting reads the value from the page. It returns the stored value while no page is open.
func (d *Driver) GetSetting(ctx context.Context, target devices.SettingsTarget, setting devices.Setting) (string, error) {
	if err := checkSettingSupported(setting); err != nil {
		return "", err
	}
	b := d.lockBrowser(target)
	defer b.mu.Unlock()
	return b.readSetting(ctx, setting)
}

func (b *browser) readSetting(ctx context.Context, setting devices.Setting) (string, error) {
	// Location has no expression: reading a position needs a permission that may be denied.
	expression := map[devices.Setting]string{
		devices.DarkMode:     `matchMedia("(prefers-color-scheme: dark)").matches ? "on" : "off"`,
		devices.AirplaneMode: `navigator.onLine ? "off" : "on"`,
		devices.Locale:       `navigator.language`,
	}[setting]
	session := b.session.Load()
	state, err := b.readEmulation()
	if setting == devices.AirplaneMode && state.Settings[setting] != devices.On {
		return devices.Off, err // navigator.onLine is also false on a host without a network
	}
	if err != nil || session == nil || expression == "" {
		return state.Settings[setting], err
	}
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	ctx, stop := session.cancelOnDialog(ctx)
	defer stop()
	if err := context.Cause(ctx); err != nil {
		return "", err
	}
	page, err := session.connectEmulation(ctx)
	if err != nil {
		return "", err
	}
	var response struct{ Result struct{ Value string } }
	if err := page.Call(ctx, "Runtime.evaluate", cdp.Params{"expression": expression}, &response); err != nil {
		return "", devices.ErrCommand.New("the page did not report %s: %w", setting, err).WithNext("rnws screen")
	}
	return response.Result.Value, nil
}

// SetSetting takes effect at the next launch if no page is open.
func (d *Driver) SetSetting(ctx context.Context, target devices.SettingsTarget, setting devices.Setting, value string) error {
	if err := checkSettingSupported(setting); err != nil {
		return err
	}
	b := d.lockBrowser(target)
	defer b.mu.Unlock()
	err := b.updateEmulation(ctx, target, func(ctx context.Context, state emulation) error {
		state.Settings[setting] = value
		return b.applyEmulation(ctx, state)
	})
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(responseTimeout); ; {
		actual, err := b.readSetting(ctx, setting)
		if err != nil || actual == value {
			return err
		}
		if time.Now().After(deadline) {
			return devices.ErrCommand.New("%s of the page: expected %q, got %q", setting, value, actual)
		}
		if err := syncutil.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// updateEmulation stores the state that update modifies only if update succeeds, since a rejected
// value would fail every later launch. It requires b.mu.
func (b *browser) updateEmulation(ctx context.Context, target devices.SettingsTarget, update func(context.Context, emulation) error) error {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	data, marshalErr := json.Marshal(emulationUndo{Path: b.getEmulationPath()})
	state, readErr := b.readEmulation()
	if err := errors.Join(marshalErr, readErr, os.MkdirAll(b.dir, 0o700)); err != nil {
		return err
	}
	if err := target.Journal(devices.Change{Kind: emulationChange, Data: data}); err != nil {
		return err
	}
	if err := update(ctx, state); err != nil {
		return err
	}
	return locks.WriteRecord(b.getEmulationPath(), state)
}

// getPermissionNames converts a Maestro or Permissions API name to Permissions API names.
func getPermissionNames(name string) []string {
	name = strings.ToLower(name)
	switch name {
	case devices.AllPermissions:
		return []string{"geolocation", "camera", "microphone", "notifications", "clipboard-read"}
	case "location":
		return []string{"geolocation"}
	case "geolocation", "camera", "microphone", "notifications", "clipboard-read", "clipboard-write", "midi", "persistent-storage":
		return []string{name}
	default:
		return nil
	}
}

// SetPermission takes effect at the next launch if no page is open.
func (d *Driver) SetPermission(ctx context.Context, target devices.SettingsTarget, change devices.PermissionChange) (bool, error) {
	names := getPermissionNames(change.Name)
	if len(names) == 0 {
		return false, nil
	}
	b := d.lockBrowser(target)
	defer b.mu.Unlock()
	err := b.updateEmulation(ctx, target, func(ctx context.Context, state emulation) error {
		for _, name := range names {
			state.Permissions[name] = map[string]string{"grant": "granted", "revoke": "denied", "reset": "prompt"}[change.GetAction()]
			delete(b.record.Permissions, name) // an earlier ChangePermission would take precedence
		}
		return b.applyPermissions(ctx, state)
	})
	if err == nil && b.session.Load() != nil {
		err = b.saveRecord()
	}
	return true, err
}
