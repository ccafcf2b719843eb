package binding

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/op"
)

// rollbackTimeout limits the time to undo all changes of one binding.
const rollbackTimeout = time.Minute

var errReleaseNotStored = errors.New("the release of the previous binding cannot be recorded yet")

// Release ends binding and undoes its changes. If the device is disconnected, they are undone when
// it reconnects. It deadlocks if the caller has called LockActions and not unlocked.
func (m *Manager) Release(ctx context.Context, binding *Binding, reason string) error {
	hasRun, err := m.runTransition(binding.Device.ID, binding, func(slot *slot) error {
		return m.releaseAndRollBack(slot, binding.Device, reason)
	})
	if hasRun {
		m.reconcileTrigger.Fire() // this binding may have blocked the rollback of an alias's changes
	}
	switch {
	case errors.Is(err, devices.ErrNotReady):
		op.Warn(ctx, "%s is disconnected, so its changes will be undone when it reconnects", binding.Device.ID)
		return nil
	case errors.Is(err, errReleaseNotStored):
		op.Warn(ctx, "%s is free, but %v", binding.Device.ID, err)
		return nil
	default:
		return err
	}
}

// Handoff transfers binding to newOwner without changing the device or the app.
// If it fails, the current owner keeps the binding.
func (m *Manager) Handoff(binding *Binding, newOwner Session) (newBinding *Binding, err error) {
	hasRun, err := m.runTransition(binding.Device.ID, binding, func(slot *slot) error {
		record := bindingRecord{Info: binding.Info, Session: newOwner, App: binding.App()}
		if err := m.store.saveBinding(record); err != nil {
			return err
		}
		m.deactivateBinding(slot, "it was handed to session "+newOwner.Name)
		// An action of the previous owner may have overwritten the row in the meantime. If this second
		// write fails, the row is still a valid binding, and the new owner's next save replaces it.
		record.App = binding.App()
		if err := m.store.saveBinding(record); err != nil {
			slog.Error("cannot store the handoff", "device", binding.Device.ID, "error", err)
		}
		newBinding = m.activateBinding(slot, record)
		return nil
	})
	if !hasRun {
		return nil, context.Cause(binding.ctx)
	}
	return newBinding, err
}

// runTransition waits until no other transition of deviceID is in progress, then calls transition
// if the slot's binding equals expectedBinding, which may be nil.
func (m *Manager) runTransition(deviceID string, expectedBinding *Binding, transition func(*slot) error) (hasRun bool, err error) {
	slot := m.getOrCreateSlot(deviceID)
	for {
		slotsChanged := m.changed.Next()
		m.mu.Lock()
		isBusy := slot.isInTransition
		isExpected := slot.binding == expectedBinding
		slot.isInTransition = isBusy || isExpected
		m.mu.Unlock()
		switch {
		case isBusy:
			<-slotsChanged // every transition has a timeout
		case !isExpected:
			return false, nil
		default:
			defer m.updateSlots(func() { slot.isInTransition = false })
			return true, transition(slot)
		}
	}
}

// deactivateBinding ends the slot's binding, if any, and waits for its running action to return.
func (m *Manager) deactivateBinding(slot *slot, reason string) {
	var binding *Binding
	m.updateSlots(func() {
		binding = slot.binding
		slot.binding = nil
	})
	if binding != nil {
		cause := devices.ErrEnded.New("%s is no longer bound to session %s: %s", binding.Device.ID, binding.Session().Name, reason)
		binding.terminate(cause.WithNext("rnws devices"))
	}
	_ = slot.locks.actionMu.Lock(context.Background()) // fails only on cancellation
	slot.locks.actionMu.Unlock()
}

// releaseAndRollBack ends the slot's binding and undoes the device's changes, newest first. If the device
// is disconnected, the remaining changes stay in the undo log. The caller cannot cancel it.
func (m *Manager) releaseAndRollBack(slot *slot, device devices.Device, reason string) error {
	m.deactivateBinding(slot, reason)
	storeErr := m.store.deleteBinding(device.ID)
	defer func() {
		if storeErr == nil {
			slot.pendingCleanup.Store(nil)
		} else {
			slot.pendingCleanup.Store(&device)
			m.monitorTrigger.Fire()
		}
	}()
	rows, err := m.store.listChanges(device.ID)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), rollbackTimeout)
	defer cancel()
	for _, row := range rows {
		if !slices.Contains(slot.undoneChanges, row) {
			err := m.Inventory.GetDriver(device.Platform).UndoChange(ctx, device.ID, row.toChange())
			if errors.Is(err, devices.ErrNotReady) {
				return err
			}
			if err != nil {
				m.listener.OnUndoFailed(row.Root, device.ID, err) // retaining the row would block every later Bind
			}
			slot.undoneChanges = append(slot.undoneChanges, row)
		}
		storeErr = cmp.Or(storeErr, m.store.deleteChange(row))
	}
	if storeErr != nil {
		return fmt.Errorf("%w: %w", errReleaseNotStored, storeErr)
	}
	slot.undoneChanges = nil
	return nil
}

// cleanUpDevice retries releaseAndRollBack for a device that has no binding. After a failure, the
// remaining rows stay stored for the next attempt.
func (m *Manager) cleanUpDevice(device devices.Device) {
	_, _ = m.runTransition(device.ID, nil, func(slot *slot) error { return m.releaseAndRollBack(slot, device, "") })
}
