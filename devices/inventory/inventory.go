// Package inventory caches the device lists of all drivers and finds the device on which a runtime runs.
package inventory

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/workspace"
)

// The bounds of the exponential backoff after a failed listing.
const (
	minRetryDelay = time.Second
	MaxRetryDelay = time.Minute
)

const listTimeout = 20 * time.Second

// Inventory caches the most recent device list of each driver.
type Inventory struct {
	platforms  []*platformCache
	listRemote func(root string) []devices.Device
	changed    syncutil.Signal
}

// platformCache is the cached device list of one driver.
type platformCache struct {
	driver devices.Driver

	refreshMu sync.Mutex // serializes listings, so that an older list never replaces a newer one

	mu      sync.Mutex // guards the fields below
	devices []devices.Device
	isStale bool // the last listing failed, so devices is from an earlier one
}

func (c *platformCache) getSnapshot() (deviceList []devices.Device, isStale bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.devices, c.isStale
}

// storeListing records the result of a listing. A failed listing keeps the previous list.
func (c *platformCache) storeListing(deviceList []devices.Device, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isStale = err != nil && !errors.Is(err, devices.ErrToolMissing)
	if !c.isStale {
		c.devices = deviceList
	}
}

// New returns an empty Inventory. listRemote returns the Remote devices that are connected to the
// Metro of the project at root, or to any Metro if root is "".
func New(listRemote func(root string) []devices.Device, drivers ...devices.Driver) *Inventory {
	inv := &Inventory{listRemote: listRemote}
	for _, driver := range drivers {
		inv.platforms = append(inv.platforms, &platformCache{driver: driver})
	}
	return inv
}

func (inv *Inventory) findCache(platform devices.Platform) *platformCache {
	for _, cache := range inv.platforms {
		if cache.driver.Platform() == platform {
			return cache
		}
	}
	return nil
}

// GetDriver returns the driver of platform, or nil for Remote.
func (inv *Inventory) GetDriver(platform devices.Platform) devices.Driver {
	cache := inv.findCache(platform)
	if cache == nil {
		return nil
	}
	return cache.driver
}

// IsStale reports whether the last listing of platform failed.
func (inv *Inventory) IsStale(platform devices.Platform) bool {
	cache := inv.findCache(platform)
	if cache == nil {
		return false
	}
	_, isStale := cache.getSnapshot()
	return isStale
}

// NextChange returns a channel that is closed when the next listing completes.
func (inv *Inventory) NextChange() <-chan struct{} { return inv.changed.Next() }

// Watch keeps the lists current until ctx is canceled, and calls onChange after each change.
// It starts no platform server, such as adb's: a platform is listed once its server runs.
func (inv *Inventory) Watch(ctx context.Context, onChange func()) {
	var watchers panics.Group
	for _, cache := range inv.platforms {
		watchers.Go(func() {
			panics.Restart(ctx, func() {
				cache.driver.WatchDevices(ctx, func() {
					_ = inv.refreshCache(ctx, cache) // retryFailedListings retries a failure
					onChange()
				})
			})
		})
		watchers.Go(func() { inv.retryFailedListings(ctx, cache, onChange) })
	}
	watchers.Wait()
}

// retryFailedListings retries each failed listing until ctx is canceled, because a driver reports a change only once.
func (inv *Inventory) retryFailedListings(ctx context.Context, cache *platformCache, onChange func()) {
	for delay := minRetryDelay; ctx.Err() == nil; {
		changed := inv.changed.Next()
		if !inv.IsStale(cache.driver.Platform()) {
			delay = minRetryDelay
			select {
			case <-changed:
			case <-ctx.Done():
			}
			continue
		}
		if syncutil.Sleep(ctx, delay) == nil && inv.refreshCache(ctx, cache) == nil {
			onChange()
		}
		delay = min(2*delay, MaxRetryDelay)
	}
}

// Refresh lists the devices of platforms, or of all platforms if there are no arguments.
// A platform whose tools are not installed has no devices and causes no error.
func (inv *Inventory) Refresh(ctx context.Context, platforms ...devices.Platform) error {
	errs := make([]error, len(inv.platforms))
	var listings panics.FanOut
	for i, cache := range inv.platforms {
		if len(platforms) == 0 || slices.Contains(platforms, cache.driver.Platform()) {
			listings.Go(func() { errs[i] = inv.refreshCache(ctx, cache) })
		}
	}
	listings.Wait()
	return errors.Join(slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, devices.ErrToolMissing) })...)
}

// RefreshOrWarn refreshes all platforms and reports a failure as a warning, so that the devices of
// the other platforms remain usable.
func (inv *Inventory) RefreshOrWarn(ctx context.Context) {
	if err := inv.Refresh(ctx); err != nil {
		op.Warn(ctx, "%v", err)
	}
}

func (inv *Inventory) refreshCache(ctx context.Context, cache *platformCache) error {
	cache.refreshMu.Lock()
	defer cache.refreshMu.Unlock()
	listCtx, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	var deviceList []devices.Device
	err := panics.Try(func() (err error) {
		deviceList, err = cache.driver.ListDevices(listCtx)
		return err
	})
	if ctx.Err() != nil {
		return ctx.Err() // cancellation by the caller must not mark the list as stale
	}
	cache.storeListing(deviceList, err)
	inv.changed.Broadcast()
	return err
}

// ListManaged returns the cached devices of all drivers, which excludes Remote devices.
func (inv *Inventory) ListManaged() []devices.Device {
	var managedDevices []devices.Device
	for _, cache := range inv.platforms {
		deviceList, _ := cache.getSnapshot()
		managedDevices = append(managedDevices, deviceList...)
	}
	return managedDevices
}

// ListRemote returns the Remote devices on the Metro of the project at root, or on any Metro if root is "".
func (inv *Inventory) ListRemote(root string) []devices.Device { return inv.listRemote(root) }

// ListAll returns the managed devices followed by the Remote devices.
func (inv *Inventory) ListAll() []devices.Device {
	return append(inv.ListManaged(), inv.ListRemote("")...)
}

// ListMobileDevices returns the Ready Android and iOS devices, which can host a runtime of Metro's inspector.
func (inv *Inventory) ListMobileDevices() []devices.Device {
	return slices.DeleteFunc(inv.ListManaged(), func(device devices.Device) bool {
		return device.State != devices.Ready || device.Platform == devices.Web
	})
}

// GetBrowser returns the web device of project, which need not be running.
func (inv *Inventory) GetBrowser(project workspace.Project) (devices.Device, bool) {
	if driver, ok := inv.GetDriver(devices.Web).(devices.PageDriver); ok {
		return driver.GetProjectDevice(project), true
	}
	return devices.Device{}, false
}

// GetCurrent returns the cached entry for device. A device that is not listed is returned as Offline.
func (inv *Inventory) GetCurrent(device devices.Device) devices.Device {
	var deviceList []devices.Device
	switch device.Platform {
	case devices.Web:
		return device // a browser starts on demand
	case devices.Remote:
		deviceList = inv.ListRemote("")
	default:
		deviceList = inv.ListManaged()
	}
	for _, entry := range deviceList {
		if entry.ID == device.ID {
			return entry
		}
	}
	device.State = devices.Offline
	device.Hint = "connect it again"
	return device
}

// EnsureBooted boots device if it is shut down, and returns it in the Ready state, possibly with a new ID.
func (inv *Inventory) EnsureBooted(ctx context.Context, device devices.Device, environ []string) (devices.Device, error) {
	if device.State != devices.Shutdown {
		return device, device.RequireReady()
	}
	op.ReportProgress(ctx, "booting %s", device.Name)
	var bootedDevice devices.Device
	err := op.RunStage(ctx, "boot", func(ctx context.Context) (detail string, err error) {
		bootedDevice, err = inv.GetDriver(device.Platform).BootDevice(ctx, device.ID, environ)
		if device.Platform == devices.Web {
			return "", err // the browser starts with the launch
		}
		return bootedDevice.Label(), err
	})
	if err != nil {
		return device, err
	}
	return bootedDevice, inv.Refresh(ctx, device.Platform)
}
