// Package project wires together the components of one project (store, timeline, Metro, runtime manager and features),
// and owns the registry of open projects.
package project

import (
	"context"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle"
	"rnws/observe/backend"
	"rnws/observe/console"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
	"rnws/workspace"
	"rnws/workspace/store"
)

// Project is an open project.
type Project struct {
	Features
	Timeline *timeline.Log
	Metro    *lifecycle.Metro
	Services *lifecycle.Services

	registry         *Registry
	stateDir         string
	db               *store.DB
	reverser         *backend.Reverser
	echoRecorder     *console.EchoRecorder
	metroChanged     syncutil.Trigger
	closing          chan struct{}
	metroWatcher     panics.Group
	bindingRecorders panics.Group // one goroutine per binding, until the binding ends

	mu          sync.Mutex // guards info, lastUseTime, useCount and activities
	info        workspace.Project
	lastUseTime time.Time
	useCount    int                        // see BeginUse
	activities  map[string]sessionActivity // keyed by session key

	suspension    suspension
	stopRetryTime time.Time // only the sweep accesses it

	machineGap atomic.Pointer[timeline.Event] // the last Registry.machineGap appended to Timeline

	runtimeManagerMu sync.Mutex // serializes changes of runtimeManager
	runtimeManager   atomic.Pointer[jsruntime.Manager]
}

func (r *Registry) newProject(info workspace.Project) (*Project, error) {
	stateDir := r.home.ProjectDir(info.Root)
	db, err := store.Open(filepath.Join(stateDir, "project.db"), store.Project)
	if err != nil {
		return nil, err
	}
	log, err := timeline.Open(db, info.Config.Retention)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	p := &Project{
		Timeline: log, stateDir: stateDir, db: db, echoRecorder: console.NewEchoRecorder(log), info: info, lastUseTime: time.Now(),
		metroChanged: syncutil.NewTrigger(), closing: make(chan struct{}), registry: r, activities: map[string]sessionActivity{},
	}
	p.configureRedactor()
	p.openFeatures()
	p.openServices()
	p.Metro = lifecycle.New(info.Root, stateDir, r.ports, metroListener{p})
	if p.Metro.Status().State == lifecycle.StateReady {
		log.Append(timeline.NewGap("no supervisor was watching until now: messages of an app that reloaded or exited meanwhile are missing"))
	}
	p.Network.RestoreRules(func(ownerID string) context.Context {
		p.syncRuntimeManager() // a rule that Metro owns has the lifetime of the runtime manager
		return p.findNetworkOwner(ownerID)
	})
	p.openSuspension()
	p.syncRuntimeManager()
	p.metroWatcher.Go(p.watchMetro)
	return p, nil
}

// close leaves Metro running. The project's bindings must have ended, or their monitor must have stopped.
func (p *Project) close() error {
	p.closeSuspension()
	p.Network.Close()
	close(p.closing)
	p.metroWatcher.Wait()
	p.bindingRecorders.Wait()
	p.Metro.Close()
	p.Services.Close()
	p.syncRuntimeManager() // stops the manager, because p.closing is closed
	p.closeFeatures()
	p.echoRecorder.Close()
	p.Timeline.Close()
	return p.db.Close()
}

// Info returns the project as last read from disk.
func (p *Project) Info() workspace.Project {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.info
}

func (p *Project) updateInfo(info workspace.Project) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.info = info
	p.reverser.Refresh()
	p.Timeline.SetRetention(info.Config.Retention)
	p.configureRedactor()
}

func (p *Project) configureRedactor() {
	p.Timeline.Redactor().Configure(p.info.Config.Redact.Names, p.info.Config.Redact.Allow)
}

// WaitForEchoedErrors returns once the errors that Metro has echoed so far are in the timeline, or when ctx ends.
func (p *Project) WaitForEchoedErrors(ctx context.Context) { p.echoRecorder.WaitForErrors(ctx) }
