package jsruntime

import (
	"context"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/internal/cdp"
	"rnws/observe/console"
	"rnws/observe/inject"
)

// deviceVerifier determines which local device a runtime is on. It makes the app log a nonce, and
// searches the system log of each candidate device for it.
type deviceVerifier struct {
	conn         *cdp.Conn
	config       sessionConfig
	receiver     *console.Receiver
	collisions   collisionDetector
	remoteDevice devices.Device

	mu              sync.Mutex // guards the fields below
	device          devices.Device
	searchedDevices []devices.Device // the candidates of the last failed search
}

func newDeviceVerifier(conn *cdp.Conn, config sessionConfig, receiver *console.Receiver, collisions collisionDetector) *deviceVerifier {
	return &deviceVerifier{
		conn: conn, config: config, receiver: receiver, collisions: collisions,
		remoteDevice: newRemoteDevice(config.target), device: config.device,
	}
}

func (v *deviceVerifier) getDevice() devices.Device {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.device
}

// getSearchState reports whether the runtime is unverified, and returns the candidates of the last failed search.
func (v *deviceVerifier) getSearchState() (isRemote bool, searchedDevices []devices.Device) {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.device.Platform == devices.Remote, v.searchedDevices
}

// verifyRun finds the device of a run that is being attached. Every run is verified again, because
// clones of one emulator alternate under one inspector id.
func (v *deviceVerifier) verifyRun(ctx context.Context, runID string) {
	if v.config.page != nil || v.config.hooks.Locator == nil {
		return // a page is connected directly, so its device is known
	}
	candidates := v.config.hooks.Locator.ListMobileDevices()
	isRemote, searchedDevices := v.getSearchState()
	if isRemote && slices.Equal(searchedDevices, candidates) || v.locateRun(ctx, runID, candidates, inventory.NonceTimeout) {
		return
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.device = v.remoteDevice
	v.searchedDevices = candidates
}

// retryWithMaxTimeout repeats a failed search with a longer timeout. Otherwise a slow device log would
// exempt the runtime from the authorization of its device.
func (v *deviceVerifier) retryWithMaxTimeout(ctx context.Context, runID string) {
	isRemote, searchedDevices := v.getSearchState()
	if isRemote && len(searchedDevices) > 0 {
		v.locateRun(ctx, runID, searchedDevices, inventory.MaxNonceTimeout)
	}
}

// tryNewDevices searches for an unverified runtime on the devices that have not been searched yet.
func (v *deviceVerifier) tryNewDevices(ctx context.Context, runID string) {
	allDevices := v.config.hooks.Locator.ListMobileDevices()
	isRemote, searchedDevices := v.getSearchState()
	newDevices := slices.DeleteFunc(slices.Clone(allDevices), func(device devices.Device) bool { return slices.Contains(searchedDevices, device) })
	if isRemote && !v.locateRun(ctx, runID, newDevices, inventory.NonceTimeout) && ctx.Err() == nil {
		v.mu.Lock()
		defer v.mu.Unlock()
		v.searchedDevices = allDevices
	}
}

// locateRun reports whether run runID is on one of candidates, and if so records that device.
func (v *deviceVerifier) locateRun(ctx context.Context, runID string, candidates []devices.Device, timeout time.Duration) bool {
	if v.conn.Err() != nil {
		return false
	}
	var nonceErr error
	device, isFound := v.config.hooks.Locator.LocateRuntime(ctx, candidates, timeout, func(nonce string) error {
		nonceErr = v.logNonce(ctx, runID, nonce)
		return nonceErr
	})
	if isFound {
		v.recordDevice(device)
	} else if nonceErr == nil && ctx.Err() == nil && v.conn.Err() == nil {
		v.config.log.AddDeviceAlias(v.remoteDevice, v.remoteDevice)
	}
	return isFound
}

func (v *deviceVerifier) logNonce(ctx context.Context, runID, nonce string) error {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	var reply scriptReply
	err := v.conn.Evaluate(ctx, inject.LogNonceExpression(runID, nonce), &reply)
	if err == nil && reply.HasRunEnded {
		return errBundleNotRunning
	}
	return err
}

func (v *deviceVerifier) recordDevice(device devices.Device) {
	v.config.log.AddDeviceAlias(v.remoteDevice, device)
	v.mu.Lock()
	hasChanged := v.device.ID != device.ID
	v.device = device
	v.mu.Unlock()
	v.collisions.getDeviceMarker(device).Set()
	v.receiver.SetDevice(device)
	if hasChanged && v.config.hooks.OnDeviceVerified != nil {
		v.config.hooks.OnDeviceVerified(device)
	}
}
