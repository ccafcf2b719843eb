package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
	"rnws/workspace"
)

// A service's state is in the directory serviceDirPrefix + name of the project's state directory.
const (
	serviceDirPrefix  = "service-"
	serviceRecordFile = "service.json"
)

// Services runs the backends of one project. Lock order: operationMu, then the locks of one service or mu.
type Services struct {
	root, stateDir string
	allocator      *ports.Allocator
	newRecorder    func(name string) Recorder

	operationMu syncutil.Mutex // serializes port assignments, the beginning of starts, and stops
	isClosed    bool           // guarded by operationMu

	mu     sync.Mutex // guards byName
	byName map[string]*service
}

// OpenServices returns the services of the project at root, with their state in stateDir. It adopts or cleans up the
// processes that an earlier supervisor recorded there.
func OpenServices(root, stateDir string, allocator *ports.Allocator, newRecorder func(name string) Recorder) *Services {
	s := &Services{root: root, stateDir: stateDir, allocator: allocator, newRecorder: newRecorder, byName: map[string]*service{}}
	for name := range listServiceRecords(stateDir) {
		s.getOrOpenService(name)
	}
	return s
}

// listServiceRecords returns the path of each service's ownership record in stateDir, keyed by the service's name.
func listServiceRecords(stateDir string) map[string]string {
	matches, _ := fs.Glob(os.DirFS(stateDir), serviceDirPrefix+"*/"+serviceRecordFile) // the pattern is valid
	recordPaths := map[string]string{}
	for _, match := range matches {
		recordPaths[strings.TrimPrefix(filepath.Dir(match), serviceDirPrefix)] = filepath.Join(stateDir, match)
	}
	return recordPaths
}

// getOrOpenService requires operationMu.
func (s *Services) getOrOpenService(name string) *service {
	backend := s.findService(name)
	if backend == nil {
		backend = openService(s.root, s.stateDir, name, s.allocator, s.newRecorder(name))
		s.mu.Lock()
		defer s.mu.Unlock()
		s.byName[name] = backend
	}
	return backend
}

func (s *Services) findService(name string) *service {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byName[name]
}

func (s *Services) listServices() []*service {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.byName), func(a, b *service) int { return cmp.Compare(a.name, b.name) })
}

func (s *Services) beginOperation(ctx context.Context) error {
	return lockUnlessClosed(ctx, &s.operationMu, &s.isClosed)
}

// Stop stops every service, each before its dependencies, and returns the steps.
func (s *Services) Stop(ctx context.Context, options StopOptions) (steps []string, err error) {
	if len(s.listServices()) == 0 {
		return nil, nil
	}
	if err := s.beginOperation(ctx); err != nil {
		return nil, err
	}
	defer s.operationMu.Unlock()
	ctx = context.WithoutCancel(ctx) // canceling would leave some of the services running
	for remaining := s.listServices(); len(remaining) > 0; {
		var batch []*service
		batch, remaining = partitionByDependents(remaining)
		results := make([]StopResult, len(batch))
		errs := make([]error, len(batch))
		var stops panics.FanOut
		for i, backend := range batch {
			stops.Go(func() { results[i], errs[i] = backend.stop(ctx, options) })
		}
		stops.Wait()
		for i, result := range results {
			for _, step := range result.Steps {
				steps = append(steps, batch[i].label+": "+step)
			}
			err = cmp.Or(err, errs[i])
		}
	}
	return steps, err
}

// partitionByDependents separates the services on which no other depends. Records of different configs can form a cycle,
// in which case batch has all services.
func partitionByDependents(services []*service) (batch, dependencies []*service) {
	var dependencyNames []string
	for _, backend := range services {
		dependencyNames = append(dependencyNames, backend.getRecord().Service.DependsOn...)
	}
	for _, backend := range services {
		if slices.Contains(dependencyNames, backend.name) {
			dependencies = append(dependencies, backend)
		} else {
			batch = append(batch, backend)
		}
	}
	if len(batch) == 0 {
		return dependencies, nil
	}
	return batch, dependencies
}

// Close stops all goroutines. The services continue to run, so that the next supervisor can adopt them.
func (s *Services) Close() {
	if s.beginOperation(context.Background()) != nil {
		return
	}
	defer s.operationMu.Unlock()
	s.isClosed = true
	for _, backend := range s.listServices() {
		backend.Close()
	}
}

// ownsPorts reports whether the service is active, or has processes that survived a failed stop.
func (s *service) ownsPorts() bool {
	return !s.Status().State.isInactive() || s.getRecord().Instance != ""
}

// IsActive reports whether any service has a process or is about to start one.
func (s *Services) IsActive() bool {
	return slices.ContainsFunc(s.listServices(), (*service).ownsPorts)
}

// IsRootReplaced reports whether the project root was replaced by another directory after a service started.
func (s *Services) IsRootReplaced() bool {
	return slices.ContainsFunc(s.listServices(), (*service).IsRootReplaced)
}

// MapPorts returns the name of the active service of each port, without any I/O.
func (s *Services) MapPorts() map[int]string {
	namesByPort := map[int]string{}
	for _, backend := range s.listServices() {
		if backend.ownsPorts() {
			for _, port := range backend.getRecord().Service.Ports {
				namesByPort[port] = backend.name
			}
		}
	}
	return namesByPort
}

// ServiceStatus is a snapshot of the state of one service.
type ServiceStatus struct {
	Name         string         `json:"name"`
	State        State          `json:"state"`
	Port         int            `json:"port"` // 0 if the service is not running
	PID          int            `json:"pid"`  // 0 also if the service runs outside its process tree, as in a container
	NamedPorts   map[string]int `json:"ports,omitempty"`
	Reason       string         `json:"reason,omitempty"`
	RestartCount int            `json:"restarts,omitempty"`
}

// String formats the status as one line, followed by the lines of Reason.
func (s ServiceStatus) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "service %s: %s", s.Name, s.State)
	if s.Port != 0 {
		fmt.Fprintf(&text, " on port %d", s.Port)
	}
	for _, name := range slices.Sorted(maps.Keys(s.NamedPorts)) {
		fmt.Fprintf(&text, ", %s port %d", name, s.NamedPorts[name])
	}
	if s.PID != 0 {
		fmt.Fprintf(&text, ", pid %d", s.PID)
	}
	return strings.TrimSuffix(text.String()+"\n"+s.Reason, "\n")
}

// ListStoppedServices returns the status of each configured service of a project that is not open.
func ListStoppedServices(project workspace.Project) []ServiceStatus {
	statuses := []ServiceStatus{}
	for _, name := range slices.Sorted(maps.Keys(project.Config.Services)) {
		statuses = append(statuses, ServiceStatus{Name: name, State: StateStopped})
	}
	return statuses
}

// ListStatuses returns the status of each service that project configures, and of each other one that still runs.
func (s *Services) ListStatuses(project workspace.Project) []ServiceStatus {
	statuses := ListStoppedServices(project)
	for _, backend := range s.listServices() {
		index := slices.IndexFunc(statuses, func(status ServiceStatus) bool { return status.Name == backend.name })
		if index >= 0 {
			statuses[index] = backend.getServiceStatus()
		} else if backend.ownsPorts() {
			statuses = append(statuses, backend.getServiceStatus())
		}
	}
	return statuses
}

func (s *service) getServiceStatus() ServiceStatus {
	status := s.Status()
	result := ServiceStatus{Name: s.name, State: status.State, Port: status.Port, Reason: status.Reason, RestartCount: status.Restarts}
	if status.State.isInactive() {
		return result
	}
	record := s.getRecord()
	result.NamedPorts = maps.Clone(record.Service.Ports)
	delete(result.NamedPorts, workspace.MainPort)
	if record.Server.IsAlive() {
		result.PID = record.Server.PID
	} else if record.Claim.Leader.IsAlive() {
		result.PID = record.Claim.Leader.PID
		if status.State == StateReady && record.Addr != "" && ports.FindListeningAddr(record.Port) == "" {
			result.Reason = "its start command is running, but nothing listens on its port: rnws logs --source service"
		}
	}
	return result
}
