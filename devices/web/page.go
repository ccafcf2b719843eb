package web

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
)

const blankURL = "about:blank"

func getAppOrigin(port int) string { return devices.GetAppOrigins(port)[0] }

// launchApp notifies the watchers while the page is blank, so that they can attach before the app logs anything.
func (b *browser) launchApp(ctx context.Context, launch devices.LaunchRequest, resolveChromium func(environ []string) (string, error)) error {
	address, err := resolvePageURL(launch.InitialURL, launch.App.Scheme, launch.Port)
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	launch.Headed = launch.Headed || b.record.Headed && b.session.Load() != nil // a headed browser stays headed until it is closed
	if b.record.Headed != launch.Headed || !b.unloadApp(ctx) {
		if err := ctx.Err(); err != nil {
			return err
		}
		program, err := resolveChromium(launch.Environ)
		if err != nil {
			return err
		}
		if err := b.stopProcessLocked(); err != nil {
			return err
		}
		if err := b.startProcess(ctx, program, launch); err != nil {
			return err
		}
	}
	session := b.session.Load()
	b.record.Port = launch.Port
	session.appPort.Store(int32(launch.Port))
	if err := b.saveRecord(); err != nil {
		return err
	}
	if err := session.setPermissions(ctx, launch.Port, b.record.Permissions); err != nil {
		return err
	}
	if err := b.restoreEmulation(ctx); err != nil {
		return err
	}
	b.onChange()
	return session.navigateTo(ctx, address)
}

// unloadApp navigates to blankURL and reports whether it succeeded. It fails if there is no page, or if a script
// blocks the page.
func (b *browser) unloadApp(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, responseTimeout)
	defer cancel()
	session := b.session.Load()
	return session != nil && session.navigateTo(ctx, blankURL) == nil
}

func (b *browser) requireSession() (*browserSession, error) {
	session := b.session.Load()
	if session != nil {
		return session, nil
	}
	return nil, devices.ErrCommand.New("%s is not running", b.device.Name).WithNext("rnws app launch")
}

func (b *browser) openURL(ctx context.Context, app devices.App, link string) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	session, err := b.requireSession()
	if err != nil {
		return err
	}
	address, err := resolvePageURL(link, app.Scheme, b.record.Port)
	if err != nil {
		return err
	}
	return session.navigateTo(ctx, address)
}

// resolvePageURL converts a path, a deep link with scheme, or a URL of the app to a URL on the origin of Metro's port.
func resolvePageURL(link, scheme string, port int) (string, error) {
	parsedURL, err := url.Parse(link)
	if err != nil {
		return "", apierror.InvalidInput.New("%w", err).WithNext("use a path, such as /settings")
	}
	path := link
	switch {
	case parsedURL.Scheme == "" && parsedURL.Host == "":
	case parsedURL.Scheme != "" && strings.EqualFold(parsedURL.Scheme, scheme): // a deep link's host is the first path segment
		path = link[len(scheme)+1:]
	case slices.Contains(devices.GetAppOrigins(port), parsedURL.Scheme+"://"+parsedURL.Host):
		parsedURL.Scheme = ""
		parsedURL.User = nil
		parsedURL.Host = ""
		path = parsedURL.String()
	default:
		return "", apierror.InvalidInput.New("%q is not a link of this app, which is at %s", link, getAppOrigin(port)).
			WithNext("use a path, such as /settings")
	}
	return getAppOrigin(port) + "/" + strings.TrimLeft(path, "/"), nil
}

func (b *browser) changePermission(ctx context.Context, action, permission string) error {
	setting := map[string]string{"grant": "granted", "revoke": "denied", "reset": "prompt"}[action]
	if setting == "" {
		return apierror.InvalidInput.New("%q is not a valid permission action", action).WithNext("use grant, revoke or reset")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	session, err := b.requireSession()
	if err != nil {
		return err
	}
	if err := session.setPermissions(ctx, b.record.Port, map[string]string{permission: setting}); err != nil {
		return err
	}
	if b.record.Permissions == nil {
		b.record.Permissions = map[string]string{}
	}
	b.record.Permissions[permission] = setting
	return b.saveRecord()
}
