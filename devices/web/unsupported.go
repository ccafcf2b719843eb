package web

import (
	"context"

	"rnws/devices"
)

// InstallApp returns ErrUnsupported.
func (d *Driver) InstallApp(context.Context, string, string) error { return newNoAppsError() }

// ListApps returns ErrUnsupported.
func (d *Driver) ListApps(context.Context, string) ([]string, error) { return nil, newNoAppsError() }

func newNoAppsError() error {
	return devices.ErrUnsupported.New("a browser has no installed apps: it loads the app from Metro").WithNext("rnws app launch")
}

// OpenDevMenu returns ErrUnsupported.
func (d *Driver) OpenDevMenu(context.Context, string, devices.App) error {
	return devices.ErrUnsupported.New("a web build has no developer menu; the menu requires Android or iOS").WithNext("rnws reload")
}

// WatchForNonce returns ErrUnsupported. GetPageSocketURL already identifies a page's browser.
func (d *Driver) WatchForNonce(context.Context, string, string) (<-chan struct{}, error) {
	return nil, newNoLogError()
}

// StreamLogs returns ErrUnsupported.
func (d *Driver) StreamLogs(context.Context, string, devices.App, int64, func([]devices.LogLine, int64)) error {
	return newNoLogError()
}

func newNoLogError() error {
	return devices.ErrUnsupported.New("a browser has no native log, only the page's console").WithNext("rnws logs --source console")
}
