package pool

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/workspace"
)

// bootTimeout is shorter than the default timeout of every command that acquires a device.
const bootTimeout = 4 * time.Minute

// Request is the input of Pool.Use.
type Request struct {
	Project    workspace.Project
	Platform   devices.Platform
	Environ    []string
	BoundNames []string // see devices.InstanceRequest
}

// Use creates and starts the project's device if necessary, and calls bind once the device is Ready. Sweep does not
// stop the device before bind returns. At the limit, Use returns devices.ErrHeld.
func (p *Pool) Use(ctx context.Context, request Request, bind func(context.Context, devices.Device) error) error {
	config, err := p.home.LoadMachineConfig()
	if err != nil {
		return err
	}
	e := p.getOrCreateEntry(request.Project.Root, request.Platform)
	stopRequested := e.stopRequested.Next()
	releaseCapacity, err := p.reserveCapacity(e, config.Devices.MaxRunning)
	if err != nil {
		return err
	}
	defer releaseCapacity()

	stoppedErr := devices.ErrEnded.New("the %s device of %s was stopped during this call", request.Platform, request.Project.FullName()).
		WithNext("rnws bind %s", devices.FormatInstanceName(request.Platform))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	panics.Go(func() {
		select {
		case <-stopRequested:
			cancel(stoppedErr)
		case <-ctx.Done():
		}
	})
	device, err := p.ensureStarted(ctx, e, request, config.Devices)
	if err == nil {
		err = bind(ctx, device)
	}
	if err != nil && errors.Is(context.Cause(ctx), stoppedErr) {
		return stoppedErr
	}
	return err
}

// ensureStarted returns the entry's device in the Ready state. If ctx is canceled, the device keeps booting for the
// next call. After any other failure it is stopped.
func (p *Pool) ensureStarted(ctx context.Context, e *entry, request Request, settings workspace.DeviceSettings) (device devices.Device, err error) {
	if err := e.operationMu.Lock(ctx); err != nil {
		return device, err
	}
	defer e.operationMu.Unlock()
	record := p.getRecord(e)
	isRunning := p.isRunning(record)
	if record.IsStarted && !isRunning { // the device has crashed, or the user has closed it
		if err := p.stopEntry(ctx, e); err != nil {
			return device, err
		}
	}
	// simctl lists a simulator as booted before it can launch an app, but its root process is saved only afterwards.
	device, isListed := p.findListed(record)
	if isRunning && isListed && device.State == devices.Ready && record.Instance.GetRootProcess().IsAlive() {
		return device, nil
	}
	err = op.RunStage(ctx, "boot", func(ctx context.Context) (string, error) {
		device, err = p.startEntry(ctx, e, request, settings)
		return device.Label() + ", this worktree's own device", err
	})
	if err != nil && ctx.Err() == nil {
		if stopErr := p.stopEntry(ctx, e); stopErr != nil {
			op.Warn(ctx, "%s could not be stopped: %v", p.getRecord(e).FormatLabel(), stopErr)
		}
	}
	return device, err
}

// startEntry requires e.operationMu.
func (p *Pool) startEntry(ctx context.Context, e *entry, request Request, settings workspace.DeviceSettings) (devices.Device, error) {
	driver, err := p.getDriver(e.platform)
	if err != nil {
		return devices.Device{}, err
	}
	if err := os.MkdirAll(p.home.Path("devices"), 0o700); err != nil {
		return devices.Device{}, err
	}
	op.ReportProgress(ctx, "starting an %s device for %s", e.platform, request.Project.FullName())
	worktree := workspace.NewOrigin(request.Project.FullName(), request.Project.Worktree)
	bootCtx, cancel := context.WithTimeout(ctx, bootTimeout)
	defer cancel()
	device, err := driver.StartInstance(bootCtx, devices.InstanceRequest{
		Instance: p.getRecord(e).Instance, Project: request.Project, Settings: settings, Environ: request.Environ,
		LogPath: p.getPath(e, ".log"), BoundNames: request.BoundNames, ListInstances: p.listInstances,
		Save: func(instance devices.Instance) error {
			return p.saveRecord(e, Record{Platform: e.platform, Root: e.root, Worktree: worktree, Instance: instance, IsStarted: true})
		},
	})
	switch {
	case err == nil:
		return device, p.inventory.Refresh(ctx, e.platform)
	case bootCtx.Err() != nil && ctx.Err() == nil:
		return device, devices.ErrNotReady.New("the %s device of %s did not boot within %s", e.platform, worktree.Name, bootTimeout).
			WithNext("check that %s boots without rnws, and that the machine has free memory", cmp.Or(p.getRecord(e).Instance.Name, "a virtual device"))
	default:
		return device, err
	}
}

func (p *Pool) listInstances() (instances []devices.Instance) {
	for _, record := range p.ListRecords() {
		instances = append(instances, record.Instance)
	}
	return instances
}
