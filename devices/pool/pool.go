// Package pool owns the emulators and simulators that rnws creates: at most one per project and platform. It records
// each device before the driver creates it, and stops or deletes only what a record names.
package pool

import (
	"cmp"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/internal/syncutil"
	"rnws/locks"
	"rnws/workspace"
)

// Bindings is the part of the binding manager that a Pool needs.
type Bindings interface {
	// GetBoundRoot returns the root of the project for which deviceID is bound, or "".
	GetBoundRoot(deviceID string) string
	// ReleaseDevice ends the binding of deviceID, if it has one.
	ReleaseDevice(deviceID, reason string) error
	// DiscardChanges deletes the undo log of a device that no longer exists.
	DiscardChanges(deviceID string) error
}

// Record describes one created device. Its JSON form is stored.
type Record struct {
	Platform  devices.Platform `json:"platform"`
	Root      string           `json:"root"`     // the project's root
	Worktree  workspace.Origin `json:"worktree"` // the project's full name, and its worktree's directory and disk
	Instance  devices.Instance `json:"instance"`
	IsStarted bool             `json:"started"` // set before a start, and cleared after a verified stop
}

func (r Record) hasInstance() bool { return r.Instance.Name != "" }

// FormatLabel returns the device's name, with its ID if that is known.
func (r Record) FormatLabel() string {
	if r.Instance.DeviceID == "" {
		return r.Instance.Name
	}
	return devices.Device{ID: r.Instance.DeviceID, Name: r.Instance.Name}.Label()
}

type entryKey struct {
	root     string
	platform devices.Platform
}

// entry is the state of one project's device of one platform. It outlives the device.
type entry struct {
	entryKey
	operationMu   syncutil.Mutex // serializes starting, stopping and deleting
	stopRequested syncutil.Signal

	// These fields are guarded by Pool.mu.
	record     Record
	isStopping bool      // the device still has its ID and counts towards the limit, even if its root process has exited
	userCount  int       // the number of running calls of Use
	retryTime  time.Time // Sweep skips the entry until then, after a failure
}

// Pool is the set of created devices.
type Pool struct {
	home      workspace.Home
	inventory *inventory.Inventory
	bindings  Bindings

	mu      sync.Mutex // guards entries, their fields, and queue
	entries map[entryKey]*entry
	queue   []*entry // the projects that wait for capacity, in order of arrival
}

// Open restores the records that earlier supervisors stored in home.
func Open(home workspace.Home, deviceInventory *inventory.Inventory, bindings Bindings) *Pool {
	p := &Pool{home: home, inventory: deviceInventory, bindings: bindings, entries: map[entryKey]*entry{}}
	files, _ := os.ReadDir(home.Path("devices")) // the directory does not exist before the first device
	for _, file := range files {
		if filepath.Ext(file.Name()) != ".json" {
			continue
		}
		record, err := locks.ReadRecord[Record](home.Path("devices", file.Name()))
		if err != nil {
			slog.Error("cannot read the record of a created device", "error", err)
			continue
		}
		p.getOrCreateEntry(record.Root, record.Platform).record = record
	}
	return p
}

func (p *Pool) getOrCreateEntry(root string, platform devices.Platform) *entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := entryKey{root, platform}
	if p.entries[key] == nil {
		p.entries[key] = &entry{entryKey: key}
	}
	return p.entries[key]
}

// listEntries returns the entries that have a device or a user, sorted by root and platform.
func (p *Pool) listEntries() []*entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	entries := slices.DeleteFunc(slices.Collect(maps.Values(p.entries)), func(e *entry) bool { return !e.record.hasInstance() && e.userCount == 0 })
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Or(cmp.Compare(a.root, b.root), cmp.Compare(a.platform, b.platform)) })
	return entries
}

func (p *Pool) getPath(e *entry, extension string) string {
	return p.home.Path("devices", workspace.ShortHash(e.root)+"-"+string(e.platform)+extension)
}

func (p *Pool) getRecord(e *entry) Record {
	p.mu.Lock()
	defer p.mu.Unlock()
	return e.record
}

// saveRecord stores record, or deletes the entry's files if record has no instance. It requires e.operationMu.
func (p *Pool) saveRecord(e *entry, record Record) (err error) {
	if record.hasInstance() {
		err = locks.WriteRecord(p.getPath(e, ".json"), record)
	} else {
		_ = locks.RemoveFile(p.getPath(e, ".log")) // the next start truncates a remaining file
		err = locks.RemoveFile(p.getPath(e, ".json"))
	}
	if err == nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		e.record = record
	}
	return err
}

// ListRecords returns the records of all created devices, running or not.
func (p *Pool) ListRecords() (records []Record) {
	for _, e := range p.listEntries() {
		record := p.getRecord(e)
		if record.hasInstance() {
			records = append(records, record)
		}
	}
	return records
}

// FindByProject returns the record of the project at root for platform.
func (p *Pool) FindByProject(root string, platform devices.Platform) (Record, bool) {
	record := p.getRecord(p.getOrCreateEntry(root, platform))
	return record, record.hasInstance()
}

// FindByDevice returns the record of deviceID if rnws has created that device. The record of an emulator that has
// exited does not match, because another emulator may have its serial.
func (p *Pool) FindByDevice(deviceID string) (Record, bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, e := range p.entries {
		instance := e.record.Instance
		if deviceID != "" && instance.DeviceID == deviceID && (!instance.IsEphemeral || e.isStopping || instance.HasRunningProcess()) {
			return e.record, true
		}
	}
	return Record{}, false
}

// ListRootProcesses returns the root process of each running device of the project at root. It runs no tool.
func (p *Pool) ListRootProcesses(root string) (processes []locks.Identity) {
	for _, record := range p.ListRecords() {
		process := record.Instance.GetRootProcess()
		if record.Root == root && process.IsAlive() {
			processes = append(processes, process)
		}
	}
	return processes
}

// findListed returns the inventory's entry with the ID of the record's device.
func (p *Pool) findListed(record Record) (devices.Device, bool) {
	for _, device := range p.inventory.ListManaged() {
		if device.ID == record.Instance.DeviceID {
			return device, true
		}
	}
	return devices.Device{}, false
}

func (p *Pool) isRunning(record Record) bool {
	if record.Instance.IsEphemeral {
		return record.Instance.HasRunningProcess()
	}
	device, isListed := p.findListed(record)
	return isListed && device.State != devices.Shutdown
}

func (p *Pool) getDriver(platform devices.Platform) (devices.InstanceDriver, error) {
	driver, ok := p.inventory.GetDriver(platform).(devices.InstanceDriver)
	if !ok {
		return nil, devices.ErrUnsupported.New("rnws cannot create a device of platform %s", platform).WithNext("rnws devices")
	}
	return driver, nil
}
