package pool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
)

const (
	// stopTimeout limits the commands that stop or delete one device.
	stopTimeout = time.Minute
	// retryDelay is how long Sweep skips a device that it could not check, stop or delete.
	retryDelay = 5 * time.Minute
)

// Stop releases and shuts down the devices of the project at root, or of all projects if root is "". It interrupts a
// boot in progress, and returns one line per device. It skips a device that is bound for another project.
func (p *Pool) Stop(ctx context.Context, root string) (steps []string, err error) {
	entries := slices.DeleteFunc(p.listEntries(), func(e *entry) bool { return root != "" && e.root != root })
	steps = make([]string, len(entries))
	errs := make([]error, len(entries))
	var tasks panics.FanOut
	for i, e := range entries {
		tasks.Go(func() { steps[i], errs[i] = p.interruptAndStop(ctx, e) })
	}
	tasks.Wait()
	return slices.DeleteFunc(steps, func(step string) bool { return step == "" }), errors.Join(errs...)
}

func (p *Pool) interruptAndStop(ctx context.Context, e *entry) (step string, err error) {
	e.stopRequested.Broadcast()
	if err := e.operationMu.Lock(ctx); err != nil {
		return "", err
	}
	defer e.operationMu.Unlock()
	record := p.getRecord(e)
	if !record.IsStarted && !p.isRunning(record) {
		return "", nil
	}
	if err := p.checkNotBorrowed(record); err != nil {
		return "not shut down: " + err.Error(), nil
	}
	if err := p.stopEntry(ctx, e); err != nil {
		return "", err
	}
	return "shut down " + record.FormatLabel(), nil
}

// getBoundRoot returns the root of the project for which the record's device is bound, or "".
func (p *Pool) getBoundRoot(record Record) string {
	if !p.ownsDeviceID(record) {
		return ""
	}
	return p.bindings.GetBoundRoot(record.Instance.DeviceID)
}

// checkNotBorrowed returns an error if another project has bound the record's device by its ID.
func (p *Pool) checkNotBorrowed(record Record) error {
	boundRoot := p.getBoundRoot(record)
	if boundRoot != "" && boundRoot != record.Root {
		return fmt.Errorf("%s is bound for %s", record.FormatLabel(), boundRoot)
	}
	return nil
}

// ownsDeviceID is false if the record has no device ID, or if another emulator has taken the serial of one that has exited.
func (p *Pool) ownsDeviceID(record Record) bool {
	if !record.Instance.IsEphemeral || record.Instance.HasRunningProcess() {
		return record.Instance.DeviceID != ""
	}
	device, isListed := p.findListed(record)
	return !isListed || device.State == devices.Offline
}

// stopEntry shuts the device down. It retains the record of a simulator, for reuse. It requires e.operationMu.
func (p *Pool) stopEntry(ctx context.Context, e *entry) error {
	return p.terminateEntry(ctx, e, p.getRecord(e).Instance.IsEphemeral)
}

// terminateEntry releases the device, stops or deletes it, and then updates the record. It requires e.operationMu.
func (p *Pool) terminateEntry(ctx context.Context, e *entry, shouldDelete bool) error {
	record := p.getRecord(e)
	if !record.hasInstance() {
		return nil
	}
	driver, err := p.getDriver(e.platform)
	if err != nil {
		return err
	}
	ownsDeviceID := p.ownsDeviceID(record)
	p.setStopping(e, p.isRunning(record))
	defer p.setStopping(e, false)
	if ownsDeviceID {
		if err := p.bindings.ReleaseDevice(record.Instance.DeviceID, "the device was shut down"); err != nil {
			return err
		}
	}
	ctx, cancel := context.WithTimeout(ctx, stopTimeout)
	defer cancel()
	if shouldDelete {
		err = driver.DeleteInstance(ctx, record.Instance)
		if err == nil && ownsDeviceID {
			err = p.bindings.DiscardChanges(record.Instance.DeviceID)
		}
		record = Record{}
	} else {
		err = driver.StopInstance(ctx, record.Instance)
		record.IsStarted = false
	}
	if err != nil {
		return err
	}
	_ = p.inventory.Refresh(ctx, e.platform) // Inventory.Watch retries a failed listing
	return p.saveRecord(e, record)
}

func (p *Pool) setStopping(e *entry, isStopping bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.isStopping = isStopping
}

// Delete deletes the device that record describes, unless it is bound for another project.
func (p *Pool) Delete(ctx context.Context, record Record) error {
	e := p.getOrCreateEntry(record.Root, record.Platform)
	e.stopRequested.Broadcast()
	if err := e.operationMu.Lock(ctx); err != nil {
		return err
	}
	defer e.operationMu.Unlock()
	if err := p.checkNotBorrowed(p.getRecord(e)); err != nil {
		return err
	}
	return p.terminateEntry(ctx, e, true)
}

// Sweep deletes the devices whose worktrees have been deleted, and stops those that are unbound while their projects
// are not up, as after an interrupted call. Unless it has such work, it only calls os.Stat once per record.
func (p *Pool) Sweep(ctx context.Context, isProjectUp func(root string) bool) {
	for _, e := range p.listEntries() {
		if !p.isSweepable(e) {
			continue
		}
		if err := p.sweepEntry(ctx, e, isProjectUp); err != nil && ctx.Err() == nil {
			slog.Error("cannot clean up a created device", "device", p.getRecord(e).FormatLabel(), "error", err)
			p.postponeSweep(e)
		}
	}
}

// isSweepable is false while a call uses e, and for retryDelay after postponeSweep.
func (p *Pool) isSweepable(e *entry) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return e.userCount == 0 && !time.Now().Before(e.retryTime)
}

func (p *Pool) postponeSweep(e *entry) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e.retryTime = time.Now().Add(retryDelay)
}

func (p *Pool) sweepEntry(ctx context.Context, e *entry, isProjectUp func(root string) bool) error {
	if !e.operationMu.TryLock() {
		return nil
	}
	defer e.operationMu.Unlock()
	record := p.getRecord(e)
	if !record.hasInstance() || !p.isSweepable(e) {
		return nil
	}
	isDeleted, checkErr := record.Worktree.IsDeleted()
	switch {
	case isDeleted && p.checkNotBorrowed(record) == nil:
		return p.terminateEntry(ctx, e, true)
	case record.IsStarted && !isProjectUp(e.root) && p.getBoundRoot(record) == "":
		return p.stopEntry(ctx, e)
	case checkErr != nil && !record.IsStarted: // the worktree's disk is not mounted
		p.postponeSweep(e)
	}
	return nil
}
