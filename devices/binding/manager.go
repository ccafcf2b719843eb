package binding

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/devices/pool"
	"rnws/internal/syncutil"
	"rnws/workspace"
	"rnws/workspace/store"
)

// DefaultIdleTimeout is how long an owner may be inactive before another session can take over its device.
const DefaultIdleTimeout = 10 * time.Minute

// Listener receives a Manager's asynchronous events.
type Listener interface {
	// OnBound is called for each new or restored binding before it is used.
	OnBound(*Binding)
	// OnUndoFailed is called for a change that could not be undone and was dropped from the undo log.
	OnUndoFailed(root, deviceID string, cause error)
}

// Manager tracks the binding and the wait queue of each device.
type Manager struct {
	Inventory   *inventory.Inventory
	Pool        *pool.Pool
	IdleTimeout time.Duration

	store            *bindingStore
	listener         Listener
	isClientAlive    func(Client) bool
	clientContexts   clientContexts
	changed          syncutil.Signal // broadcast after each change to a slot
	reconcileTrigger syncutil.Trigger
	monitorTrigger   syncutil.Trigger // fired when Monitor gets something to check
	defaultBootLocks sync.Map         // a *syncutil.Mutex per platform; see bootDefaultDevice

	mu    sync.Mutex // guards slots and each slot's binding, queue and isInTransition; never locked during I/O
	slots map[string]*slot
}

// slot is the state of one device ID, which outlives its bindings.
type slot struct {
	locks          deviceLocks
	binding        *Binding
	queue          []*Request
	isInTransition bool // a goroutine is creating or ending the binding

	// pendingCleanup is set while the store still has rows of an ended binding, as on a full disk.
	// Without a retry, the next supervisor would restore that binding.
	pendingCleanup atomic.Pointer[devices.Device]
	// undoneChanges are undone on the device but possibly still stored. Only the goroutine that set
	// isInTransition accesses them.
	undoneChanges []changeRow
}

// OpenManager restores the bindings from the machine's store, and the created devices from home. Call Resume, then Monitor.
func OpenManager(home workspace.Home, machineDB *store.DB, deviceInventory *inventory.Inventory, listener Listener, idleTimeout time.Duration) (*Manager, error) {
	m := &Manager{
		Inventory:        deviceInventory,
		IdleTimeout:      idleTimeout,
		store:            &bindingStore{db: machineDB},
		listener:         listener,
		isClientAlive:    Client.isConnected,
		reconcileTrigger: syncutil.NewTrigger(), monitorTrigger: syncutil.NewTrigger(),
		slots: map[string]*slot{},
	}
	m.Pool = pool.Open(home, deviceInventory, poolBindings{m})
	rows, err := m.store.listBindings()
	if err != nil {
		return nil, store.ErrUnreadable.New("cannot read the bindings: %w", err).WithNext("rename machine.db in rnws's state directory")
	}
	for _, row := range rows {
		slot := m.getOrCreateSlot(row.DeviceID)
		slot.binding = m.newBinding(slot, row.Record)
	}
	return m, nil
}

func (m *Manager) getOrCreateSlot(deviceID string) *slot {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.slots[deviceID] == nil {
		m.slots[deviceID] = &slot{}
	}
	return m.slots[deviceID]
}

func (m *Manager) newBinding(slot *slot, record bindingRecord) *Binding {
	ctx, cancel := context.WithCancelCause(context.Background())
	return &Binding{
		Info:           record.Info,
		Driver:         m.Inventory.GetDriver(record.Device.Platform),
		store:          m.store,
		locks:          &slot.locks,
		ctx:            ctx,
		cancel:         cancel,
		session:        record.Session,
		app:            record.App,
		lastActiveTime: time.Now(),
	}
}

// updateSlots calls mutate under m.mu, then wakes the goroutines that wait on m.changed.
func (m *Manager) updateSlots(mutate func()) {
	m.mu.Lock()
	mutate()
	m.mu.Unlock()
	m.changed.Broadcast()
}

// ListAll returns all bindings, sorted by device ID.
func (m *Manager) ListAll() (bindings []*Binding) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, slot := range m.slots {
		if slot.binding != nil {
			bindings = append(bindings, slot.binding)
		}
	}
	slices.SortFunc(bindings, func(a, b *Binding) int { return cmp.Compare(a.Device.ID, b.Device.ID) })
	return bindings
}

// ListByProject returns the bindings of the project at root.
func (m *Manager) ListByProject(root string) []*Binding {
	return slices.DeleteFunc(m.ListAll(), func(binding *Binding) bool { return binding.Root != root })
}

// FindByDevice returns the binding of deviceID, or nil.
func (m *Manager) FindByDevice(deviceID string) *Binding {
	m.mu.Lock()
	defer m.mu.Unlock()
	slot := m.slots[deviceID]
	if slot == nil {
		return nil
	}
	return slot.binding
}

func (m *Manager) isBound(deviceID string) bool { return m.FindByDevice(deviceID) != nil }

// NewLocator returns a Locator over m.Inventory that prefers the device IDs that m has bound.
func (m *Manager) NewLocator() *inventory.Locator {
	return &inventory.Locator{Inventory: m.Inventory, IsBound: m.isBound}
}

// ListWaiters returns the names of the sessions that wait for deviceID, in queue order.
func (m *Manager) ListWaiters(deviceID string) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	names := []string{}
	slot := m.slots[deviceID]
	if slot == nil {
		return names
	}
	for _, request := range slot.queue {
		if request.Wait {
			names = append(names, request.Session.Name)
		}
	}
	return names
}

// FindNextWaiter returns the first session that waits for the device and project of binding.
func (m *Manager) FindNextWaiter(binding *Binding) (Session, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, request := range m.slots[binding.Device.ID].queue {
		if request.Wait && request.Project.Root == binding.Root {
			return request.Session, true
		}
	}
	return Session{}, false
}

// IsActive reports whether the owner has used binding within the idle timeout.
func (m *Manager) IsActive(binding *Binding) bool { return !binding.isIdle(m.IdleTimeout) }

// SaveAll stores every binding again. Call it after the database has been replaced.
func (m *Manager) SaveAll() {
	for _, binding := range m.ListAll() {
		_ = binding.save() // on failure, the next supervisor does not restore this binding
	}
}
