package binding

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/workspace"
)

// idlePollInterval is how often a waiter checks whether the owner has become idle, which raises no signal.
const idlePollInterval = time.Second

// Request is the input of Manager.Bind.
type Request struct {
	Device  devices.Device
	Session Session
	Project workspace.Project
	Wait    bool // queue for the device until the context is canceled
	Force   bool // end the current binding and bypass the queue

	Platform devices.Platform // if set, Acquire refuses a device of another platform
}

// Bind assigns the device to the session after rolling back the previous owner's changes.
// If the session already owns the device for this project, Bind returns the existing binding.
func (m *Manager) Bind(ctx context.Context, request Request) (*Binding, error) {
	slot := m.getOrCreateSlot(request.Device.ID)
	m.updateSlots(func() { slot.queue = append(slot.queue, &request) })
	defer m.updateSlots(func() {
		slot.queue = slices.DeleteFunc(slot.queue, func(entry *Request) bool { return entry == &request })
	})
	for {
		slotsChanged := m.changed.Next()
		inventoryChanged := m.Inventory.NextChange()
		decision := m.evaluateRequest(slot, &request)
		blockingErr := decision.blockingErr
		switch {
		case decision.isSlotBusy:
		case blockingErr != nil && !request.Wait:
			return nil, blockingErr
		case blockingErr != nil:
			op.ReportProgress(ctx, "waiting: %v", blockingErr)
		case decision.aliasBinding != nil:
			if err := m.Release(ctx, decision.aliasBinding, "session "+request.Session.Name+" took it as "+request.Device.ID); err != nil {
				return nil, err
			}
			continue
		case decision.ownedBinding != nil:
			return decision.ownedBinding, decision.ownedBinding.rebind(request.Session)
		default:
			binding, err := m.createBinding(ctx, slot, request)
			if !request.Wait || !errors.Is(err, devices.ErrNotReady) {
				return binding, err
			}
			blockingErr = err
			slotsChanged = nil // createBinding has closed the channel, which would cause a busy loop
		}
		if err := waitForChange(ctx, slotsChanged, inventoryChanged, blockingErr); err != nil {
			return nil, err
		}
	}
}

// bindDecision is the result of evaluateRequest. The zero value means that a new binding can be created.
type bindDecision struct {
	isSlotBusy   bool     // another goroutine is creating or ending the slot's binding
	blockingErr  error    // why the request cannot be granted yet
	aliasBinding *Binding // a binding under another ID of the device, which must be released first
	ownedBinding *Binding // the session's existing binding for the same project
}

// evaluateRequest decides the next step of Bind. If it returns the zero value, it has set
// slot.isInTransition, and the caller must call createBinding.
func (m *Manager) evaluateRequest(slot *slot, request *Request) bindDecision {
	notReadyErr := m.Inventory.GetCurrent(request.Device).RequireReady()
	var aliasIDs []string
	if notReadyErr == nil {
		aliasIDs = m.listActiveAliasIDs(request.Device)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	aliasBinding, aliasErr := m.checkAliasesLocked(request, aliasIDs)
	decision := bindDecision{
		isSlotBusy:   slot.isInTransition,
		blockingErr:  cmp.Or(aliasErr, m.checkSlotLocked(slot, request), notReadyErr),
		aliasBinding: aliasBinding,
	}
	if slot.binding != nil && slot.binding.IsOwnedBy(request.Session) && slot.binding.Root == request.Project.Root {
		decision.ownedBinding = slot.binding
	}
	if decision == (bindDecision{}) {
		slot.isInTransition = true
	}
	return decision
}

// waitForChange blocks until a request should be evaluated again. If the deadline of ctx expires
// first, it returns blockingErr.
func waitForChange(ctx context.Context, slotsChanged, inventoryChanged <-chan struct{}, blockingErr error) error {
	select {
	case <-slotsChanged:
	case <-inventoryChanged:
	case <-time.After(idlePollInterval):
	case <-ctx.Done():
		if errors.Is(ctx.Err(), context.DeadlineExceeded) && blockingErr != nil {
			return blockingErr
		}
		return ctx.Err()
	}
	return nil
}

// canPreempt reports whether request may end a conflicting binding.
func (m *Manager) canPreempt(request *Request, binding *Binding) bool {
	return request.Force || binding.IsOwnedBy(request.Session) || !binding.Session().AtTerminal && !m.IsActive(binding)
}

// checkSlotLocked returns ErrHeld if the slot's owner or an earlier waiter blocks request. It requires m.mu.
func (m *Manager) checkSlotLocked(slot *slot, request *Request) error {
	binding := slot.binding
	quotedID := apierror.QuoteShellArg(request.Device.ID)
	switch {
	case binding != nil && !m.canPreempt(request, binding):
		if binding.Session().AtTerminal {
			return binding.newHeldError().WithNext("ask that person to run rnws release, and wait: rnws bind %s --wait; or take it: --force", quotedID)
		}
		return binding.newHeldError()
	case request.Force || binding != nil && binding.IsOwnedBy(request.Session):
		return nil
	case slot.queue[0] != request:
		firstWaiter := slot.queue[0].Session.Name
		return devices.ErrHeld.New("session %s is ahead in the queue for %s", firstWaiter, request.Device.ID).
			WithNext("rnws bind %s --wait", quotedID).WithDetail("device", request.Device.ID).WithDetail("holder", firstWaiter)
	default:
		return nil
	}
}

// listActiveAliasIDs returns the aliases of device that are listed or bound.
func (m *Manager) listActiveAliasIDs(device devices.Device) []string {
	managedDevices := m.Inventory.ListManaged()
	return slices.DeleteFunc(m.Inventory.ListAliasIDs(device), func(id string) bool {
		return !containsID(managedDevices, id) && !m.isBound(id)
	})
}

// checkAliasesLocked prevents one physical device from having an owner under each of its IDs. It returns
// an alias's binding if request may preempt it, and ErrHeld if it may not. It requires m.mu.
func (m *Manager) checkAliasesLocked(request *Request, aliasIDs []string) (*Binding, error) {
	for _, aliasID := range aliasIDs {
		slot := m.slots[aliasID]
		switch {
		case slot == nil || slot.binding == nil && !slot.isInTransition:
			continue
		case slot.isInTransition:
			return nil, devices.ErrHeld.New("%s is the same phone as %s, which is being bound or released", request.Device.ID, aliasID).
				WithNext("rnws bind %s --wait", apierror.QuoteShellArg(request.Device.ID)).WithDetail("device", aliasID)
		case m.canPreempt(request, slot.binding):
			return slot.binding, nil
		default:
			return nil, devices.ErrHeld.New("%s is the same phone as %s, which is held by %s", request.Device.ID, aliasID, slot.binding.DescribeOwner()).
				WithNext("rnws bind %s --wait", apierror.QuoteShellArg(aliasID)).
				WithDetail("device", aliasID).WithDetail("holder", slot.binding.Session().Name)
		}
	}
	return nil, nil
}

// createBinding replaces the slot's binding with one for request. The caller has set
// slot.isInTransition, and createBinding clears it.
func (m *Manager) createBinding(ctx context.Context, slot *slot, request Request) (*Binding, error) {
	defer m.updateSlots(func() { slot.isInTransition = false })
	device := request.Device
	projectName := request.Project.FullName()
	if err := m.releaseAndRollBack(slot, device, "session "+request.Session.Name+" took it for "+projectName); err != nil {
		return nil, err
	}
	info := Info{Device: m.Inventory.GetCurrent(device), Root: request.Project.Root, Project: projectName, Since: time.Now()}
	driver := m.Inventory.GetDriver(device.Platform)
	if driver != nil {
		bootID, err := driver.GetBootID(ctx, device.ID)
		if err != nil {
			return nil, err
		}
		info.BootID = bootID
	}
	if err := ctx.Err(); err != nil {
		return nil, err // a canceled request must not become the owner
	}
	record := bindingRecord{Info: info, Session: request.Session}
	if err := m.store.saveBinding(record); err != nil {
		return nil, err
	}
	return m.activateBinding(slot, record), nil
}

// activateBinding creates the Binding for a stored record and puts it in slot.
func (m *Manager) activateBinding(slot *slot, record bindingRecord) *Binding {
	binding := m.newBinding(slot, record)
	m.listener.OnBound(binding)
	m.updateSlots(func() { slot.binding = binding })
	m.monitorTrigger.Fire()
	return binding
}
