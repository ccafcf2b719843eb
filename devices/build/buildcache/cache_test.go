package buildcache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/devices/build/fingerprint"
	"rnws/test/monorepo"
	"rnws/workspace"
	"rnws/workspace/budget"
)

func newKey(name string) Key {
	return Key{Source: fingerprint.Fingerprint{Hash: name}, Target: Target{Platform: devices.IOS}}
}

func setMaxMegabytes(t *testing.T, cache *Cache, megabytes int) {
	monorepo.Add(t, string(cache.home), monorepo.Files{"config.json": fmt.Sprintf(`{"buildCache": {"maxMegabytes": %d}}`, megabytes)})
}

// storeApp stores an app bundle of 1 MB, whose last use was age ago.
func storeApp(t *testing.T, cache *Cache, name string, age time.Duration) (entry Entry, unpin func()) {
	t.Helper()
	source := monorepo.New(t, monorepo.Files{"App.app/App": name + strings.Repeat(" ", bytesPerMegabyte-len(name))})
	key := newKey(name)
	entry, unpin, err := cache.Store(Entry{Provenance: Provenance{Target: key.Target, Sources: []fingerprint.Fingerprint{key.Source}}, BuiltBy: name}, filepath.Join(source, "App.app"))
	useTime := time.Now().Add(-age)
	if err := errors.Join(err, os.Chtimes(filepath.Join(entry.directory, recordFile), useTime, useTime)); err != nil {
		t.Fatal(err)
	}
	return entry, unpin
}

func assertStored(t *testing.T, cache *Cache, expected string) {
	t.Helper()
	var names []string
	for _, entry := range cache.readEntries() {
		names = append(names, entry.BuiltBy)
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != expected {
		t.Errorf("the cache contains %q, expected %q", got, expected)
	}
}

func TestSizeLimitEvictsLeastRecentlyUsedBuilds(t *testing.T) {
	cache := New(workspace.Home(t.TempDir()))
	setMaxMegabytes(t, cache, 3)
	for i, name := range []string{"a", "b", "c"} {
		_, unpin := storeApp(t, cache, name, time.Duration(3-i)*time.Hour)
		unpin()
	}
	_, unpin := cache.Find(newKey("a"))
	unpin()
	_, unpinNewest := storeApp(t, cache, "d", 10*time.Hour)
	assertStored(t, cache, "a c d")

	setMaxMegabytes(t, cache, 0)
	monorepo.Add(t, cache.Dir(), monorepo.Files{"interrupted/app/App": "12"})
	for _, isDryRun := range []bool{true, false} {
		assertStored(t, cache, "a c d")
		removals, err := cache.Trim(isDryRun)
		if err != nil || len(removals) != 3 || removals[0] != (Removal{"an incomplete build", filepath.Join(cache.Dir(), "interrupted"), 2}) {
			t.Errorf("Trim(%t) = %v, %v; expected the incomplete build, c and a", isDryRun, removals, err)
		}
	}
	assertStored(t, cache, "d")
	entry := cache.ListEntries()[0]
	if err := entry.Evict(t.Context()); !errors.Is(err, budget.ErrInUse) {
		t.Errorf("Evict() of a pinned build = %v, expected ErrInUse", err)
	}
	unpinNewest()
	if err := entry.Evict(t.Context()); err != nil || len(cache.listDirectories()) > 0 {
		t.Errorf("Evict() = %v, and left %q", err, cache.listDirectories())
	}
}

type fakeDevice struct {
	devices.NativeAppDriver
	installID, digest string
	hashCount         int
}

func (d *fakeDevice) GetInstallID(context.Context, string, string) (string, error) {
	return d.installID, nil
}

func (d *fakeDevice) HashApp(context.Context, string, string) (string, error) {
	d.hashCount++
	return d.digest, nil
}

func TestIdentifyHashesOnlyAfterAnotherInstallation(t *testing.T) {
	cache := New(workspace.Home(t.TempDir()))
	entry, _ := storeApp(t, cache, "a", 0)
	device := &fakeDevice{}
	for _, step := range []struct {
		installID, digest string
		isExpectedKnown   bool
		expectedHashCount int
	}{
		{"1", entry.Digest, true, 1}, {"1", entry.Digest, true, 1}, {"2", "other", false, 2}, {"2", "other", false, 2}, {"3", entry.Digest, true, 3},
	} {
		device.installID, device.digest = step.installID, step.digest
		installation, err := cache.Identify(t.Context(), InstalledApp{device, "phone", "com.example.app"})
		if err != nil || (installation.Provenance != nil) != step.isExpectedKnown || device.hashCount != step.expectedHashCount {
			t.Errorf("Identify() at %+v = %+v, %v after %d hashes", step, installation, err, device.hashCount)
		}
	}
}
