package project

import (
	"context"
	"errors"
	"log/slog"
	"os"

	"rnws/devices"
	"rnws/locks"
	"rnws/observe/diff"
	"rnws/observe/timeline"
	"rnws/workspace"
	"rnws/workspace/budget"
	"rnws/workspace/gitbase"
)

// baseRunRecord exists while a base runs, so that the next supervisor can clean up after a killed one.
type baseRunRecord struct {
	Root           string `json:"root"` // of the project that runs the base
	DeviceID       string `json:"device"`
	HasReplacedApp bool   `json:"replacedApp"`
}

func getBaseRunPath(checkout gitbase.Checkout) string { return string(checkout) + ".run.json" }

// recoverBaseRuns stops the bases that an earlier supervisor left running, and launches the apps that lent them a device.
func (r *Registry) recoverBaseRuns(ctx context.Context) {
	for _, checkout := range gitbase.ListCheckouts(r.home) {
		if !locks.FileExists(getBaseRunPath(checkout)) {
			continue
		}
		record, err := r.stopAbandonedBase(ctx, checkout)
		if err == nil {
			err = r.returnDevice(ctx, record)
		}
		if err != nil && ctx.Err() == nil {
			p := r.findProject(record.Root)
			if p == nil {
				slog.Error("cannot clean up after an interrupted diff", "checkout", checkout, "error", err)
			} else {
				p.Timeline.Append(timeline.NewNote(timeline.Error, "cannot clean up after an interrupted diff: %v", err))
			}
		}
	}
}

// stopAbandonedBase returns the zero record if a new call has locked the checkout, and thereby taken over the cleanup.
func (r *Registry) stopAbandonedBase(ctx context.Context, checkout gitbase.Checkout) (baseRunRecord, error) {
	lock, err := locks.TryLock(checkout.GetLockPath())
	if errors.Is(err, locks.ErrLocked) {
		return baseRunRecord{}, nil
	} else if err != nil {
		return baseRunRecord{}, err
	}
	defer lock.Unlock()                                                    //nolint:errcheck // the OS releases the lock when the supervisor exits
	record, _ := locks.ReadRecord[baseRunRecord](getBaseRunPath(checkout)) // the base is stopped even if the record is corrupt
	if err := r.stopBases(ctx, checkout); err != nil {
		return record, err
	}
	return record, locks.RemoveFile(getBaseRunPath(checkout))
}

func (r *Registry) returnDevice(ctx context.Context, record baseRunRecord) error {
	p, deviceBinding := r.findProject(record.Root), r.Bindings.FindByDevice(record.DeviceID)
	if p == nil || deviceBinding == nil || deviceBinding.Root != record.Root || deviceBinding.Device.Platform == devices.Web {
		return nil
	}
	ctx, cancelOnRelease := deviceBinding.DeriveContext(ctx)
	defer cancelOnRelease()
	ctx, cancel := context.WithTimeout(ctx, baseCleanupTimeout)
	defer cancel()
	unlock, err := deviceBinding.LockActions(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if record.HasReplacedApp {
		if err := p.reinstallApp(ctx, deviceBinding, os.Environ()); err != nil {
			return err
		}
	}
	launcher := p.NewLauncher(deviceBinding, os.Environ())
	if launcher.Runtimes != nil { // otherwise the next `up` launches the app
		_, err = launcher.EnsureRunning(ctx)
	}
	return err
}

// RemoveBaseCheckout deletes checkout and the state of its projects. It returns budget.ErrInUse while a call uses it.
func (r *Registry) RemoveBaseCheckout(ctx context.Context, checkout gitbase.Checkout) error {
	lock, err := locks.TryLock(checkout.GetLockPath())
	if errors.Is(err, locks.ErrLocked) {
		return budget.ErrInUse
	} else if err != nil {
		return err
	}
	defer lock.Unlock() //nolint:errcheck // the OS releases the lock when the supervisor exits
	if err := r.stopBases(ctx, checkout); err != nil {
		return err
	}
	errs := []error{checkout.Remove(), locks.RemoveFile(getBaseRunPath(checkout))}
	for _, directory := range r.ListStateDirs() {
		if origin, err := workspace.ReadOrigin(directory); err == nil && checkout.Contains(origin.Root) {
			errs = append(errs, r.RemoveProject(ctx, origin.Root))
		}
	}
	return errors.Join(errs...)
}

// ListDiffEntries returns the base checkouts and the cached results of `rnws diff`.
func (r *Registry) ListDiffEntries() (entries []budget.Entry) {
	for _, checkout := range gitbase.ListCheckouts(r.home) {
		entries = append(entries, budget.Entry{
			Path: string(checkout), Description: "the base checkout of a diff", LastUseTime: checkout.GetLastUseTime(),
			Evict: func(ctx context.Context) error { return r.RemoveBaseCheckout(ctx, checkout) },
		})
	}
	return append(entries, diff.ListCacheEntries(r.home)...)
}
