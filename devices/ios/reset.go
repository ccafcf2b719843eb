package ios

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"rnws/devices"
)

var _ devices.ResetDriver = (*driver)(nil)

// ClearState does not clear the keychain, which the simulator's apps share.
func (d *driver) ClearState(ctx context.Context, id string, app devices.App) error {
	output, err := runSimctl(ctx, "get_app_container", id, app.ID, "data")
	if err == nil {
		err = d.StopApp(ctx, id, app)
	}
	if err != nil {
		return err
	}
	container := strings.TrimSpace(string(output))
	// Delete the defaults first, or the preferences daemon would write its cache back. This fails if the app has none.
	_, _ = runSimctl(ctx, "spawn", id, "defaults", "delete", filepath.Join(container, "Library", "Preferences", app.ID))
	return clearContainer(container)
}

// clearContainer deletes the app's data and recreates the directories that iOS creates for a new app.
func clearContainer(container string) (err error) {
	if !filepath.IsAbs(container) || !strings.HasSuffix(filepath.ToSlash(filepath.Dir(container)), "/Containers/Data/Application") {
		return devices.ErrCommand.New("simctl returned the data path %q, which is not an app container", container)
	}
	for _, directory := range []string{"Documents", "Library", "tmp"} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(container, directory)))
	}
	for _, directory := range []string{"Documents", "Library/Caches", "Library/Preferences", "tmp"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(container, directory), 0o755))
	}
	return err
}
