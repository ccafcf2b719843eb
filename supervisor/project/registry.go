package project

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"rnws/devices/binding"
	"rnws/devices/build/buildcache"
	"rnws/devices/web"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/observe/timeline"
	"rnws/workspace"
	"rnws/workspace/budget"
	"rnws/workspace/store"
)

// Registry is the set of open projects.
type Registry struct {
	Bindings    *binding.Manager
	BuildSlots  *budget.BuildSlots
	SizeLimiter *budget.SizeLimiter
	BuildCache  *buildcache.Cache

	home          workspace.Home
	machineStore  *store.DB
	ports         *ports.Allocator
	memorySampler budget.MemorySampler

	isMemoryLow func() bool

	machineGap    atomic.Pointer[timeline.Event] // set once the machine store has been quarantined
	recoveryTasks panics.Group

	browserDriver  *web.Driver
	stopDevices    func()
	deviceMonitors panics.Group

	mu        sync.Mutex // guards the maps; never held while a project opens
	projects  map[string]*Project
	rootLocks map[string]*sync.Mutex
}

// OpenRegistry opens the machine store, and every project for which a previous supervisor left a Metro, a suspension or a binding.
func OpenRegistry(home workspace.Home) (*Registry, error) {
	machineStore, err := store.Open(home.Path("machine.db"), store.Machine)
	if err != nil {
		return nil, err
	}
	r := &Registry{
		home: home, machineStore: machineStore, ports: ports.NewAllocator(machineStore),
		isMemoryLow: budget.IsMemoryLow,
		projects:    map[string]*Project{}, rootLocks: map[string]*sync.Mutex{},
		BuildCache: buildcache.New(home), BuildSlots: budget.NewBuildSlots(home), SizeLimiter: budget.NewSizeLimiter(home),
		memorySampler: budget.MemorySampler{SharedPrograms: process.ListSharedPrograms(nil)},
	}
	if err := r.openDevices(); err != nil {
		return nil, errors.Join(err, machineStore.Close())
	}
	_ = machineStore.SetCorruptionHandler(r.handleMachineStoreCorruption) // the handler always returns nil
	r.migrateLetterCase()
	var adoptions panics.Group
	for _, dir := range r.ListStateDirs() {
		if root, ok := readActiveRoot(dir); ok {
			adoptions.Go(func() { r.adoptProject(root) })
		}
	}
	adoptions.Wait()
	r.startDeviceMonitors()
	return r, nil
}

// loadProject returns only a name and a root if the project's directory is missing or invalid, since rnws still owns its Metro.
func loadProject(root string) workspace.Project {
	info, err := workspace.Load(root)
	if err != nil {
		return workspace.Project{Name: filepath.Base(root), Root: root}
	}
	return info
}

func (r *Registry) adoptProject(root string) {
	if _, err := r.Open(loadProject(root)); err != nil {
		slog.Error("cannot adopt Metro", "root", root, "error", err)
	}
}

// Open returns the project, and opens it first if necessary.
func (r *Registry) Open(info workspace.Project) (*Project, error) {
	defer r.lockRoot(info.Root)()
	p := r.findProject(info.Root)
	if p != nil {
		p.stopIfReplaced(context.Background())
		p.updateInfo(info)
		p.syncRuntimeManager()
		return p, nil
	}
	if err := workspace.RecordOrigin(r.home.ProjectDir(info.Root), info); err != nil {
		slog.Error("cannot record the origin of the state directory", "root", info.Root, "error", err)
	}
	p, err := r.newProject(info)
	if err != nil {
		return nil, err
	}
	r.mu.Lock()
	r.projects[info.Root] = p
	r.mu.Unlock()
	p.recordMachineGap()
	return p, nil
}

// NewStoppedCheck returns a function that reports, without opening a project, whether it is known to be stopped.
func (r *Registry) NewStoppedCheck(ctx context.Context) func(workspace.Project) bool {
	return func(info workspace.Project) bool {
		_, hasMetro := lifecycle.ReadRecordedRoot(r.home.ProjectDir(info.Root))
		return !hasMetro && r.findProject(info.Root) == nil && lifecycle.HasNoListeners(ctx, r.ports, info)
	}
}

// lockRoot serializes opening and closing the project at root.
func (r *Registry) lockRoot(root string) (unlock func()) {
	r.mu.Lock()
	lock := r.rootLocks[root]
	if lock == nil {
		lock = &sync.Mutex{}
		r.rootLocks[root] = lock
	}
	r.mu.Unlock()
	lock.Lock()
	return lock.Unlock
}

// ListProjects returns the open projects, ordered by root.
func (r *Registry) ListProjects() []*Project {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.projects), func(a, b *Project) int { return cmp.Compare(a.Info().Root, b.Info().Root) })
}

// Close closes every project, and leaves their Metros running.
func (r *Registry) Close() error {
	r.closeDevices()
	var errs []error
	for _, p := range r.ListProjects() {
		errs = append(errs, r.closeProject(p.Info().Root))
	}
	defer r.recoveryTasks.Wait()
	return errors.Join(append(errs, r.machineStore.Close())...)
}
