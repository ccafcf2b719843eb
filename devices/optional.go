package devices

import (
	"context"
	"encoding/json"

	"rnws/workspace"
)

// PageDriver is a Driver whose devices each belong to one project, and whose runtime is a page that
// Metro's inspector does not list.
type PageDriver interface {
	Driver
	// GetProjectDevice returns the device of project. It can be bound before it runs.
	GetProjectDevice(project workspace.Project) Device
	// GetPageSocketURL returns the WebSocket URL of the page's CDP session, or "" if no page is open.
	GetPageSocketURL(ctx context.Context, id string) (string, error)
	// GetPage returns the page, or nil if none is open.
	GetPage(id string) Page
}

// AliasDriver is a Driver that can list one physical device under several IDs, such as a USB serial
// and a Wi-Fi address.
type AliasDriver interface {
	// GetHardwareIDs maps device IDs to non-empty hardware IDs, which are equal for aliases. It includes
	// disconnected devices and omits unidentified ones. It does no I/O.
	GetHardwareIDs() map[string]string
}

// ResumeDriver is a Driver that reapplies changes which a device loses when it reconnects.
type ResumeDriver interface {
	// ResumeChange registers a change that an earlier supervisor made and has not undone.
	ResumeChange(ctx context.Context, id string, change Change) error
}

// ReverseDriver is a Driver whose devices do not share the host's loopback address.
type ReverseDriver interface {
	// ReversePort forwards port on the device's loopback address to the same port on the host.
	ReversePort(ctx context.Context, target SettingsTarget, port int) error
}

// ResetDriver is a Driver that can reset an app to its state after installation.
type ResetDriver interface {
	// ClearState stops app and deletes its data, including its Metro address.
	ClearState(ctx context.Context, id string, app App) error
}

// SiteDataDriver is a browser's Driver that can delete an app's data much faster than ClearState, which restarts it.
type SiteDataDriver interface {
	// TryClearSiteData leaves a blank page, so LaunchApp must follow. If it returns false, call ClearState.
	TryClearSiteData(ctx context.Context, id string) (isCleared bool)
}

// MediaDriver is a Driver whose devices have a media library.
type MediaDriver interface {
	// AddMedia adds the image or video at path to the library.
	AddMedia(ctx context.Context, target SettingsTarget, path string) error
}

// KeychainDriver is a Driver whose devices have a keychain that outlives an app's data.
type KeychainDriver interface {
	ResetKeychain(ctx context.Context, id string) error
}

// PushDriver is a Driver that can deliver a simulated remote notification.
type PushDriver interface {
	SendPush(ctx context.Context, id string, app App, payload json.RawMessage) error
}

// NativeAppDriver is a Driver that can identify and remove an installed app.
type NativeAppDriver interface {
	// GetInstallID returns a value that changes whenever appID is installed again, or ErrNotInstalled.
	GetInstallID(ctx context.Context, id, appID string) (string, error)
	// HashApp returns the digest of the installed APK or app bundle, as package artifact computes it.
	HashApp(ctx context.Context, id, appID string) (string, error)
	// GetAppVersion returns the version that the app shows to users, or "" if it has none.
	GetAppVersion(ctx context.Context, id, appID string) (string, error)
	// UninstallApp removes the app and its data.
	UninstallApp(ctx context.Context, id, appID string) error
}
