package binding

import (
	"context"
	"errors"
	"slices"
	"sync"

	"rnws/devices"
	"rnws/devices/pool"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

// errSelectAgain makes Acquire repeat the selection at once.
var errSelectAgain = errors.New("the available devices have changed")

// Acquire selects the device that name requests, starts or creates it if necessary, and binds it. It ignores
// request.Device.
func (m *Manager) Acquire(ctx context.Context, request Request, name string, environ []string) (*Binding, error) {
	platform, isInstance := devices.ParsePlatformName(name)
	if platform != "" {
		if err := request.checkPlatform(platform, name); err != nil {
			return nil, err
		}
	}
	a := &acquisition{manager: m, request: request, platform: platform, environ: environ, leavePoolQueue: func() {}}
	if platform == "" || !isInstance && (request.Force || a.ownsSharedDevice()) {
		device, err := m.resolveDevice(ctx, request, name, environ)
		if err == nil {
			err = request.checkPlatform(device.Platform, device.Label())
		}
		if err != nil {
			return nil, err
		}
		return a.bindDevice(ctx, device, request.Wait)
	}
	if request.Wait {
		a.leavePoolQueue = sync.OnceFunc(m.Pool.Enqueue(request.Project.Root, platform))
		defer a.leavePoolQueue()
	}
	if err := m.Inventory.Refresh(ctx, platform); err != nil && isInstance {
		return nil, err
	}
	attempt := a.bindAnyDevice
	if isInstance {
		attempt = a.bindCreatedDevice
	}
	for {
		binding, err := attempt(ctx)
		if errors.Is(err, errSelectAgain) {
			continue
		}
		if !request.Wait || !errors.Is(err, devices.ErrHeld) {
			return binding, err
		}
		op.ReportProgress(ctx, "waiting: %v", err)
		// Each attempt changes the slots, so waiting for their signal would be a busy loop.
		if err := waitForChange(ctx, nil, nil, err); err != nil {
			return nil, err
		}
	}
}

func (r Request) checkPlatform(platform devices.Platform, label string) error {
	if r.Platform != "" && r.Platform != platform {
		return apierror.InvalidInput.New("%s is not a supported %s device", label, r.Platform).WithNext("rnws devices")
	}
	return nil
}

// acquisition is the state of one call of Acquire. A shared device is one that rnws has not created.
type acquisition struct {
	manager  *Manager
	request  Request
	platform devices.Platform
	environ  []string

	leavePoolQueue func()
	creationErr    error // why no device can be created, other than the limit
}

func (a *acquisition) bindDevice(ctx context.Context, device devices.Device, shouldWait bool) (*Binding, error) {
	request := a.request
	request.Device = device
	request.Wait = shouldWait
	return a.manager.Bind(ctx, request)
}

// ownsSharedDevice reports whether the session has bound a device of the platform, other than the project's created one.
func (a *acquisition) ownsSharedDevice() bool {
	record, _ := a.manager.Pool.FindByProject(a.request.Project.Root, a.platform)
	return slices.ContainsFunc(a.manager.ListByProject(a.request.Project.Root), func(binding *Binding) bool {
		return binding.IsOwnedBy(a.request.Session) && binding.Device.Platform == a.platform && binding.Device.ID != record.Instance.DeviceID
	})
}

// bindCreatedDevice binds the project's own device, which it first creates or starts if necessary.
func (a *acquisition) bindCreatedDevice(ctx context.Context) (binding *Binding, err error) {
	request := pool.Request{Project: a.request.Project, Platform: a.platform, Environ: a.environ}
	record, _ := a.manager.Pool.FindByProject(request.Project.Root, a.platform)
	for _, projectBinding := range a.manager.ListByProject(request.Project.Root) {
		if projectBinding.Device.ID != record.Instance.DeviceID {
			request.BoundNames = append(request.BoundNames, projectBinding.Device.Name)
		}
	}
	err = a.manager.Pool.Use(ctx, request, func(ctx context.Context, device devices.Device) error {
		binding, err = a.bindDevice(ctx, device, a.request.Wait)
		return err
	})
	return binding, err
}

// bindAnyDevice handles a name that is only a platform. It prefers the project's running created device, then a free
// shared device, then a new created device.
func (a *acquisition) bindAnyDevice(ctx context.Context) (*Binding, error) {
	m := a.manager
	record, hasRecord := m.Pool.FindByProject(a.request.Project.Root, a.platform)
	if m.Pool.IsActive(a.request.Project.Root, a.platform) && !a.isHeld(devices.Device{ID: record.Instance.DeviceID, Platform: a.platform}) {
		return a.bindCreatedDevice(ctx)
	}
	freeDevices, heldDevices := a.partitionSharedDevices()
	isAnyRunning := len(freeDevices)+len(heldDevices) > 0 || m.Pool.HasActiveDevice(a.platform)
	if !isAnyRunning && (!hasRecord || !m.Pool.HasCapacity(a.request.Project.Root, a.platform)) {
		device, err := a.bootDefaultDevice(ctx)
		if err != nil {
			return nil, err
		}
		if device.State != devices.Ready {
			return a.bindDevice(ctx, device, a.request.Wait)
		}
		freeDevices = append(freeDevices, device)
	}
	if len(freeDevices) > 0 {
		device, err := devices.SelectDevice(freeDevices, string(a.platform), devices.Ready, "bind")
		if err != nil {
			return nil, err
		}
		binding, err := a.bindDevice(ctx, device, false)
		if errors.Is(err, devices.ErrNotReady) && a.hasDisconnected(ctx, device) {
			return nil, errSelectAgain
		}
		if !errors.Is(err, devices.ErrHeld) {
			return binding, err
		}
		heldDevices = append(heldDevices, device) // a concurrent request or a waiter was first
	}
	return a.createOrQueue(ctx, heldDevices)
}

// hasDisconnected reports whether a new listing shows that device is no longer Ready.
func (a *acquisition) hasDisconnected(ctx context.Context, device devices.Device) bool {
	deviceInventory := a.manager.Inventory
	return deviceInventory.Refresh(ctx, a.platform) == nil && deviceInventory.GetCurrent(device).State != devices.Ready
}

// partitionSharedDevices returns the platform's Ready shared devices, by whether another session holds them.
func (a *acquisition) partitionSharedDevices() (freeDevices, heldDevices []devices.Device) {
	for _, device := range a.manager.Inventory.ListMobileDevices() {
		_, isCreated := a.manager.Pool.FindByDevice(device.ID)
		switch {
		case device.Platform != a.platform || isCreated:
		case a.isHeld(device):
			heldDevices = append(heldDevices, device)
		default:
			freeDevices = append(freeDevices, device)
		}
	}
	return freeDevices, heldDevices
}

// isHeld reports whether another session has bound device under any of its IDs.
func (a *acquisition) isHeld(device devices.Device) bool {
	return slices.ContainsFunc(a.manager.Inventory.ListKeys([]devices.Device{device}), func(key devices.DeviceKey) bool {
		binding := a.manager.FindByDevice(key.ID)
		return binding != nil && !binding.IsOwnedBy(a.request.Session)
	})
}

// bootDefaultDevice boots the platform's default shared device. Concurrent calls wait for the first one's boot.
func (a *acquisition) bootDefaultDevice(ctx context.Context) (devices.Device, error) {
	value, _ := a.manager.defaultBootLocks.LoadOrStore(a.platform, &syncutil.Mutex{})
	bootMu := value.(*syncutil.Mutex)
	if err := bootMu.Lock(ctx); err != nil {
		return devices.Device{}, err
	}
	defer bootMu.Unlock()
	return a.manager.resolveDevice(ctx, a.request, string(a.platform), a.environ)
}

// createOrQueue binds a created device. If it cannot, it takes over one of heldDevices whose owner is idle, or queues.
func (a *acquisition) createOrQueue(ctx context.Context, heldDevices []devices.Device) (*Binding, error) {
	poolErr := a.creationErr
	if poolErr == nil {
		binding, err := a.bindCreatedDevice(ctx)
		if err == nil || len(heldDevices) == 0 || ctx.Err() != nil || errors.Is(err, devices.ErrEnded) {
			return binding, err
		}
		poolErr = err
		if !errors.Is(err, devices.ErrHeld) {
			a.creationErr = err
			a.leavePoolQueue()
		}
	}
	if len(heldDevices) == 1 && a.request.Wait {
		a.warnOfCreationError(ctx)
		return a.queueForDevice(ctx, heldDevices[0])
	}
	heldErr := poolErr
	for _, device := range heldDevices {
		binding, err := a.bindDevice(ctx, device, false)
		if !errors.Is(err, devices.ErrHeld) {
			return binding, err
		}
		heldErr = addCreationError(apierror.From(err), poolErr)
	}
	return nil, heldErr
}

// addCreationError returns heldErr with the reason why no device was created, unless the platform's tools are missing.
func addCreationError(heldErr *apierror.Error, poolErr error) error {
	if errors.Is(poolErr, devices.ErrToolMissing) {
		return heldErr
	}
	cause := apierror.From(poolErr)
	heldErr.Message += "; no device was created, because " + cause.Message
	if cause.Next != "" && cause.Code != devices.ErrHeld {
		heldErr.Next += "; or " + cause.Next
	}
	return heldErr
}

func (a *acquisition) warnOfCreationError(ctx context.Context) {
	if a.creationErr != nil && !errors.Is(a.creationErr, devices.ErrToolMissing) {
		op.Warn(ctx, "no device was created, because %v", a.creationErr)
	}
}

// queueForDevice waits for device. It returns errSelectAgain if the limit allows a created device first.
func (a *acquisition) queueForDevice(ctx context.Context, device devices.Device) (*Binding, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	if a.creationErr == nil {
		panics.Go(func() {
			for syncutil.Sleep(ctx, idlePollInterval) == nil {
				if a.manager.Pool.HasCapacity(a.request.Project.Root, a.platform) {
					cancel(errSelectAgain)
				}
			}
		})
	}
	binding, err := a.bindDevice(ctx, device, true)
	if err != nil && errors.Is(context.Cause(ctx), errSelectAgain) {
		return nil, errSelectAgain
	}
	return binding, err
}
