package binding

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/store"
)

var (
	deviceA = devices.Device{ID: "a", Name: "Pixel", Platform: devices.Android, State: devices.Ready}
	deviceB = devices.Device{ID: "b", Name: "Pixel", Platform: devices.Android, State: devices.Ready}

	testProject = workspace.Project{Root: "/app"}
)

// fakeDriver has deviceA and deviceB. Its maps are indexed by device ID.
type fakeDriver struct {
	devices.Driver

	mu               sync.Mutex // guards the fields below
	bootCounts       map[string]int
	isDisconnected   map[string]bool
	hardwareIDs      map[string]string
	appliedChanges   map[string]string // identifies the binding whose change has not been undone
	isListingFailing bool
}

func (d *fakeDriver) withLock(callback func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	callback()
}

func (d *fakeDriver) getAppliedChanges() map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.appliedChanges)
}

func (d *fakeDriver) Platform() devices.Platform { return devices.Android }

func (d *fakeDriver) ListDevices(context.Context) ([]devices.Device, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isListingFailing {
		return nil, errors.New("the list command failed")
	}
	return slices.DeleteFunc([]devices.Device{deviceA, deviceB}, func(device devices.Device) bool { return d.isDisconnected[device.ID] }), nil
}

// WatchDevices never reports a change.
func (d *fakeDriver) WatchDevices(ctx context.Context, _ func()) { <-ctx.Done() }

func (d *fakeDriver) GetHardwareIDs() map[string]string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return maps.Clone(d.hardwareIDs)
}

func (d *fakeDriver) GetBootID(_ context.Context, id string) (string, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isDisconnected[id] {
		return "", devices.ErrNotReady.New("%s is disconnected", id)
	}
	return fmt.Sprint(d.bootCounts[id]), nil
}

func (d *fakeDriver) UndoChange(_ context.Context, id string, _ devices.Change) error {
	time.Sleep(50 * time.Millisecond)
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isDisconnected[id] {
		return devices.ErrNotReady.New("%s is disconnected", id)
	}
	delete(d.appliedChanges, id)
	return nil
}

// WatchForNonce reports the nonce at once for deviceB, and after 100 ms for deviceA.
func (d *fakeDriver) WatchForNonce(_ context.Context, id, _ string) (<-chan struct{}, error) {
	var delay time.Duration
	if id == deviceA.ID {
		delay = 100 * time.Millisecond
	}
	nonceLogged := make(chan struct{})
	time.AfterFunc(delay, func() { close(nonceLogged) })
	return nonceLogged, nil
}

// fixture is a running Manager over a fakeDriver. It requires a synctest bubble.
type fixture struct {
	t             *testing.T
	driver        *fakeDriver
	listedDriver  devices.Driver // the inventory's driver, which is or embeds driver
	manager       *Manager
	db            *store.DB
	home          workspace.Home
	stopManager   func()
	remoteDevices map[string][]devices.Device // indexed by project root
	exitedClients sync.Map                    // the keys are the PIDs of MCP clients
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(filepath.Join(t.TempDir(), "machine.db"), store.Machine)
	if err != nil {
		t.Fatal(err)
	}
	driver := &fakeDriver{bootCounts: map[string]int{}, isDisconnected: map[string]bool{}, appliedChanges: map[string]string{}}
	f := &fixture{t: t, db: db, home: workspace.Home(t.TempDir()), driver: driver, listedDriver: driver}
	f.startManager()
	t.Cleanup(func() {
		f.stopManager()
		db.Close()
	})
	return f
}

func (f *fixture) startManager() {
	deviceInventory := inventory.New(func(root string) []devices.Device { return f.remoteDevices[root] }, f.listedDriver)
	manager, err := OpenManager(f.home, f.db, deviceInventory, f, DefaultIdleTimeout)
	if err != nil {
		f.t.Fatal(err)
	}
	manager.isClientAlive = func(client Client) bool {
		_, hasExited := f.exitedClients.Load(client.PID)
		return !hasExited
	}
	f.manager = manager
	ctx, cancel := context.WithCancel(context.Background())
	manager.Resume(ctx)
	var tasks sync.WaitGroup
	tasks.Go(func() { manager.Monitor(ctx) })
	tasks.Go(func() { deviceInventory.Watch(ctx, func() {}) })
	f.stopManager = func() {
		cancel()
		tasks.Wait()
	}
	f.updateDevices(func() {})
}

// restartManager simulates a new supervisor on the same database.
func (f *fixture) restartManager() {
	f.stopManager()
	f.startManager()
}

// updateDevices calls mutate under the driver's lock, refreshes the inventory, and waits for the Manager to react.
func (f *fixture) updateDevices(mutate func()) {
	f.driver.withLock(mutate)
	_ = f.manager.Inventory.Refresh(context.Background()) // fails only while isListingFailing is set
	synctest.Wait()
}

func (f *fixture) setConnected(device devices.Device, isConnected bool) {
	f.updateDevices(func() { f.driver.isDisconnected[device.ID] = !isConnected })
}

// makeAliases makes deviceA and deviceB two IDs of one phone.
func (f *fixture) makeAliases() {
	f.updateDevices(func() { f.driver.hardwareIDs = map[string]string{"a": "phone-1", "b": "phone-1"} })
}

func (f *fixture) setStoreReadOnly(isReadOnly bool) {
	f.db.Writer.Exec(fmt.Sprintf("PRAGMA query_only = %t", isReadOnly))
}

func (f *fixture) OnBound(*Binding) {}

func (f *fixture) OnUndoFailed(_, deviceID string, cause error) {
	f.t.Errorf("the undo on device %s failed: %v", deviceID, cause)
}

// newSession returns a session without an MCP client if clientPID is 0.
func newSession(name string, clientPID int) Session {
	return Session{Key: name, Name: name, Client: Client{Identity: locks.Identity{PID: clientPID}}}
}

func (f *fixture) bindDevice(ctx context.Context, device devices.Device, session Session, shouldWait bool) (*Binding, error) {
	return f.manager.Bind(ctx, Request{Device: device, Session: session, Project: testProject, Wait: shouldWait})
}

// mustBind binds deviceA.
func (f *fixture) mustBind(session Session) *Binding {
	f.t.Helper()
	binding, err := f.bindDevice(f.t.Context(), deviceA, session, false)
	if err != nil {
		f.t.Fatalf("Bind(a) for session %s: %v", session.Name, err)
	}
	return binding
}

// applyChange journals and applies a change for 20 ms. It fails the test if the device has another binding's change.
func (f *fixture) applyChange(binding *Binding) {
	unlock, err := binding.LockActions(context.Background())
	if err != nil {
		return
	}
	defer unlock()
	if err := binding.JournalChange(devices.Change{Kind: "marker", Data: []byte("{}")}); err != nil {
		f.t.Errorf("JournalChange error = %v, expected nil", err)
	}
	marker := fmt.Sprint(binding.Since.UnixNano())
	for range 2 {
		f.driver.withLock(func() {
			if existingMarker, ok := f.driver.appliedChanges[binding.Device.ID]; ok && existingMarker != marker {
				f.t.Errorf("device %s has the change of binding %s, expected none or %s", binding.Device.ID, existingMarker, marker)
			}
			f.driver.appliedChanges[binding.Device.ID] = marker
		})
		time.Sleep(10 * time.Millisecond)
	}
}

func (f *fixture) assertAllChangesUndone() {
	f.t.Helper()
	changes := f.driver.getAppliedChanges()
	if len(changes) > 0 {
		f.t.Errorf("applied changes = %v, expected none", changes)
	}
}
