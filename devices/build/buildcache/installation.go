package buildcache

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rnws/devices"
	"rnws/locks"
	"rnws/workspace"
)

// maxInstallations bounds the records of devices that no longer exist.
const maxInstallations = 200

// Installation records which build one device has of one app. It outlives the build's entry.
type Installation struct {
	InstallID  string      `json:"installId"` // see devices.NativeAppDriver.GetInstallID
	Digest     string      `json:"digest"`
	Provenance *Provenance `json:"provenance"` // nil if rnws does not know the app's origin
}

// InstalledApp addresses an app on a device.
type InstalledApp struct {
	Driver   devices.NativeAppDriver
	DeviceID string
	AppID    string
}

func (c *Cache) getInstallationsDir() string { return c.home.Path("installations") }

func (c *Cache) getInstallationPath(app InstalledApp) string {
	return filepath.Join(c.getInstallationsDir(), workspace.ShortHash(app.DeviceID+" "+app.AppID)+".json")
}

// CanIdentify reports, without querying the device, whether Identify could return a Provenance.
func (c *Cache) CanIdentify(app InstalledApp) bool {
	return locks.FileExists(c.getInstallationPath(app)) || len(c.listDirectories()) > 0
}

// Identify returns the installation of app. It hashes the app only if another program has installed it since the last
// call.
func (c *Cache) Identify(ctx context.Context, app InstalledApp) (Installation, error) {
	installID, err := app.Driver.GetInstallID(ctx, app.DeviceID, app.AppID)
	if err != nil {
		return Installation{}, err
	}
	path := c.getInstallationPath(app)
	previous, _ := locks.ReadRecord[Installation](path) // a missing or corrupt record matches no installation
	if previous.InstallID == installID {
		return previous, nil
	}
	current := Installation{InstallID: installID}
	if current.Digest, err = app.Driver.HashApp(ctx, app.DeviceID, app.AppID); err != nil {
		return Installation{}, err
	}
	entries := c.readEntries()
	if current.Digest == previous.Digest {
		current.Provenance = previous.Provenance
	} else if index := slices.IndexFunc(entries, func(entry Entry) bool { return entry.Digest == current.Digest }); index >= 0 {
		current.Provenance = &entries[index].Provenance
	}
	c.installationsMu.Lock()
	defer c.installationsMu.Unlock()
	if latest, _ := locks.ReadRecord[Installation](path); latest.InstallID == previous.InstallID { // else RecordInstallation was faster
		_ = locks.WriteRecord(path, current) // without the record, the next call hashes the app again
	}
	return current, nil
}

// RecordInstallation records that the installed app is the file with digest, which was built from provenance.
func (c *Cache) RecordInstallation(ctx context.Context, app InstalledApp, digest string, provenance *Provenance) error {
	installID, err := app.Driver.GetInstallID(ctx, app.DeviceID, app.AppID)
	if err != nil {
		return err
	}
	c.installationsMu.Lock()
	defer c.installationsMu.Unlock()
	return locks.WriteRecord(c.getInstallationPath(app), Installation{InstallID: installID, Digest: digest, Provenance: provenance})
}

// ListAmbiguousProviderHashes returns the keys of a buildCacheProvider that are known to identify a build that does
// not match key. The provider's own key can miss a change, such as a patch at a monorepo's root.
func (c *Cache) ListAmbiguousProviderHashes(key Key) []string {
	var provenances []Provenance
	for _, entry := range c.readEntries() {
		provenances = append(provenances, entry.Provenance)
	}
	for _, path := range c.listInstallationPaths() {
		if installation, err := locks.ReadRecord[Installation](path); err == nil && installation.Provenance != nil {
			provenances = append(provenances, *installation.Provenance)
		}
	}
	hashes := []string{}
	for _, provenance := range provenances {
		if provenance.ProviderHash != "" && provenance.Target.Platform == key.Target.Platform && !provenance.HasSource(key.Source) {
			hashes = append(hashes, provenance.ProviderHash)
		}
	}
	return hashes
}

// listInstallationPaths returns the paths of the records, newest first.
func (c *Cache) listInstallationPaths() (paths []string) {
	files, _ := os.ReadDir(c.getInstallationsDir()) // the directory does not exist until the first record
	writeTimes := map[string]time.Time{}
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			path := filepath.Join(c.getInstallationsDir(), file.Name())
			paths = append(paths, path)
			writeTimes[path] = info.ModTime()
		}
	}
	slices.SortFunc(paths, func(a, b string) int { return writeTimes[b].Compare(writeTimes[a]) })
	return paths
}

func (c *Cache) removeOldInstallations() error {
	var errs []error
	paths := c.listInstallationPaths()
	for _, path := range paths[min(len(paths), maxInstallations):] {
		errs = append(errs, locks.RemoveFile(path))
	}
	return errors.Join(errs...)
}
