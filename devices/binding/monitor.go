package binding

import (
	"context"
	"errors"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	// disconnectGracePeriod is how long a disconnected device stays bound.
	disconnectGracePeriod = 30 * time.Second
	// relistInterval is how often a platform is listed while one of its bound devices is disconnected.
	relistInterval = 5 * time.Second
	// monitorInterval is how often Monitor checks MCP clients and device connections.
	monitorInterval = time.Second
	// idleMonitorInterval replaces it while there is nothing to check.
	idleMonitorInterval = 15 * time.Second
)

// Resume activates the restored bindings and releases those whose device has rebooted.
func (m *Manager) Resume(ctx context.Context) {
	for _, binding := range m.ListAll() {
		m.listener.OnBound(binding)
		_ = m.Inventory.Refresh(ctx, binding.Device.Platform) // Inventory.Watch retries a failed listing
		if driver, ok := binding.Driver.(devices.ResumeDriver); ok {
			rows, _ := m.store.listChanges(binding.Device.ID) // OpenManager has just read the same store
			for _, row := range slices.Backward(rows) {
				_ = driver.ResumeChange(ctx, binding.Device.ID, row.toChange()) // the driver retries on reconnection
			}
		}
		m.releaseIfRebooted(ctx, binding)
	}
}

// Monitor tracks devices and MCP clients until ctx is canceled. It then cancels each binding's
// context with ErrShuttingDown, and leaves the bindings stored.
func (m *Manager) Monitor(ctx context.Context) {
	var tasks panics.Group
	tasks.Go(func() { m.runReconcileLoop(ctx) })
	for ctx.Err() == nil {
		m.waitForMonitorTick(ctx)
		_ = panics.Catch(func() {
			m.clientContexts.cancelExited(m.isClientAlive)
			m.retryPendingCleanups(&tasks)
			for _, binding := range m.ListAll() {
				binding.detectClientExit(m.isClientAlive)
				m.checkConnection(ctx, binding, &tasks)
			}
		})
	}
	tasks.Wait()
	for _, binding := range m.ListAll() {
		binding.terminate(devices.ErrShuttingDown)
	}
}

func (m *Manager) waitForMonitorTick(ctx context.Context) {
	m.mu.Lock()
	isIdle := true
	for _, slot := range m.slots {
		isIdle = isIdle && slot.pendingCleanup.Load() == nil
	}
	m.mu.Unlock()
	if isIdle && len(m.ListAll()) == 0 && m.clientContexts.isEmpty() {
		select {
		case <-syncutil.AfterAligned(idleMonitorInterval):
			return
		case <-m.monitorTrigger:
		case <-ctx.Done():
		}
	}
	select {
	case <-syncutil.AfterAligned(monitorInterval):
	case <-ctx.Done():
	}
}

// retryPendingCleanups starts cleanUpDevice for each device whose release could not be stored.
func (m *Manager) retryPendingCleanups(tasks *panics.Group) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, slot := range m.slots {
		device := slot.pendingCleanup.Load()
		if device != nil && !slot.isInTransition {
			tasks.Go(func() { m.cleanUpDevice(*device) })
		}
	}
}

// checkConnection releases a binding whose device has been disconnected for disconnectGracePeriod.
// Until then it repeats the listing, which may have omitted the device because one probe failed.
func (m *Manager) checkConnection(ctx context.Context, binding *Binding, tasks *panics.Group) {
	platform := binding.Device.Platform
	isConnected := m.Inventory.GetCurrent(binding.Device).State == devices.Ready || m.Inventory.IsStale(platform)
	downtime := binding.recordConnectionState(isConnected)
	if downtime >= disconnectGracePeriod {
		tasks.Go(func() { _ = m.Release(ctx, binding, "the device is disconnected") }) // a failed write is retried
	} else if downtime >= relistInterval && downtime.Round(monitorInterval)%relistInterval == 0 {
		tasks.Go(func() { _ = m.Inventory.Refresh(ctx, platform) }) // a failure marks the list as stale
	}
}

// runReconcileLoop calls reconcileDevices after each listing and each release, until ctx is canceled.
func (m *Manager) runReconcileLoop(ctx context.Context) {
	for ctx.Err() == nil {
		inventoryChanged := m.Inventory.NextChange()
		_ = panics.Catch(func() { m.reconcileDevices(ctx) })
		select {
		case <-inventoryChanged:
		case <-m.reconcileTrigger:
		case <-ctx.Done():
		}
	}
}

// reconcileDevices releases the bindings of rebooted devices, and undoes the remaining changes of
// bindings that ended while their device was disconnected.
func (m *Manager) reconcileDevices(ctx context.Context) {
	var tasks panics.Group
	for _, device := range m.Inventory.ListManaged() {
		binding := m.FindByDevice(device.ID)
		if binding != nil {
			tasks.Go(func() { m.releaseIfRebooted(ctx, binding) })
			continue
		}
		if slices.ContainsFunc(m.Inventory.ListAliasIDs(device), m.isBound) {
			continue // a rollback would stop the app of the alias's owner
		}
		rows, _ := m.store.listChanges(device.ID) // after a failure, the next reconciliation reads the changes again
		if len(rows) > 0 && device.State == devices.Ready {
			tasks.Go(func() { m.cleanUpDevice(device) })
		}
	}
	tasks.Wait()
}

func (m *Manager) releaseIfRebooted(ctx context.Context, binding *Binding) {
	if errors.Is(binding.CheckBoot(ctx), devices.ErrEnded) {
		_ = m.Release(ctx, binding, "the device has rebooted") // a failed write is retried
	}
}
