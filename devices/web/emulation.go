package web

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/locks"
)

const emulationChange = "web-emulation"

// emulation is the device settings of a binding. It is stored beside the browser's profile, so
// that it outlives the browser, the profile and this process.
type emulation struct {
	Settings    map[devices.Setting]string `json:"settings"`
	Permissions map[string]string          `json:"permissions"` // Browser.setPermission's setting, by name
}

// emulationUndo is the Data of an emulationChange.
type emulationUndo struct {
	Path string `json:"path"`
}

func (b *browser) getEmulationPath() string { return filepath.Join(b.dir, "emulation.json") }

func (b *browser) readEmulation() (emulation, error) {
	storedState, err := locks.ReadRecord[emulation](b.getEmulationPath())
	state := emulation{Settings: map[devices.Setting]string{}, Permissions: map[string]string{}}
	maps.Copy(state.Settings, storedState.Settings)
	maps.Copy(state.Permissions, storedState.Permissions)
	if errors.Is(err, fs.ErrNotExist) {
		return state, nil
	}
	return state, err
}

// removeEmulation deletes the file at the path in change. It ignores other kinds of change.
func removeEmulation(change devices.Change) error {
	if change.Kind != emulationChange {
		return nil
	}
	var undoRecord emulationUndo
	if err := json.Unmarshal(change.Data, &undoRecord); err != nil {
		return err
	}
	return locks.RemoveFile(undoRecord.Path)
}

// restoreEmulation applies the stored emulation to the page, if one is open. It requires b.mu.
func (b *browser) restoreEmulation(ctx context.Context) error {
	state, err := b.readEmulation()
	if err != nil {
		return err
	}
	return b.applyEmulation(ctx, state)
}

// applyPermissions needs no response from the page, so it also works while a dialog is open.
func (b *browser) applyPermissions(ctx context.Context, state emulation) error {
	session := b.session.Load()
	if session == nil {
		return nil
	}
	permissions := map[string]string{}
	if state.Settings[devices.Location] != "" {
		permissions["geolocation"] = "granted" // a headless browser cannot show the prompt
	}
	maps.Copy(permissions, state.Permissions)
	maps.Copy(permissions, b.record.Permissions)
	return session.setPermissions(ctx, b.record.Port, permissions)
}

// applyEmulation is idempotent. It requires b.mu.
func (b *browser) applyEmulation(ctx context.Context, state emulation) error {
	session := b.session.Load()
	if err := b.applyPermissions(ctx, state); err != nil || session == nil || len(state.Settings) == 0 {
		return err
	}
	ctx, cancel := session.cancelOnDialog(ctx)
	defer cancel()
	if err := context.Cause(ctx); err != nil {
		return err
	}
	page, err := session.connectEmulation(ctx)
	if err != nil {
		return err
	}
	for setting, value := range state.Settings {
		if err := page.applySetting(ctx, setting, value, b.record.Port); err != nil {
			return devices.ErrCommand.New("the browser did not set %s: %w", setting, err).WithNext("close any open dialog, or update Chromium")
		}
	}
	return nil
}

// emulationSession is the CDP session that owns a page's overrides.
type emulationSession struct {
	*cdp.Conn
	offlineScriptID string // empty unless offlineScript is installed
}

// connectEmulation keeps the connection open for the lifetime of s, because an override ends with the CDP session that
// set it.
func (s *browserSession) connectEmulation(ctx context.Context) (*emulationSession, error) {
	if s.emulation != nil && s.emulation.Err() == nil {
		return s.emulation, nil
	}
	page, err := dialCDP(ctx, s.getPageSocketURL(), func(string, json.RawMessage) {})
	if err != nil {
		return nil, devices.ErrCommand.New("cannot connect to the browser's page: %w", err).WithNext("rnws app launch")
	}
	s.emulation = &emulationSession{Conn: page}
	go func() {
		<-s.conn.Done()
		page.Close()
	}()
	return s.emulation, nil
}

func (e *emulationSession) applySetting(ctx context.Context, setting devices.Setting, value string, metroPort int) error {
	switch setting {
	case devices.DarkMode:
		scheme := map[string]string{devices.On: "dark", devices.Off: "light"}[value]
		return e.Call(ctx, "Emulation.setEmulatedMedia", cdp.Params{"features": []cdp.Params{{"name": "prefers-color-scheme", "value": scheme}}}, nil)
	case devices.Location:
		const accuracyMeters = 5
		position, _ := devices.ParseCoordinates(value) // NormalizeSetting has validated value
		return e.Call(ctx, "Emulation.setGeolocationOverride", cdp.Params{"latitude": position.Latitude, "longitude": position.Longitude, "accuracy": accuracyMeters}, nil)
	case devices.Locale:
		// The first override is for Intl, the second for navigator.language and Accept-Language.
		return errors.Join(
			e.Call(ctx, "Emulation.setLocaleOverride", cdp.Params{"locale": value}, nil),
			e.Call(ctx, "Emulation.setUserAgentOverride", cdp.Params{"userAgent": "", "acceptLanguage": value}, nil))
	case devices.AirplaneMode:
		if value == devices.On {
			return e.enableOfflineMode(ctx, metroPort)
		}
		return e.disableOfflineMode(ctx)
	default:
		return checkSettingSupported(setting)
	}
}
