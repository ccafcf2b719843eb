package project

import (
	"context"

	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/metro"
	"rnws/observe/jsruntime"
)

// ErrMetroDown means that a call requires a Metro that is not ready.
var ErrMetroDown = apierror.Define("METRO_NOT_RUNNING", "The call needs the project's Metro, which is not ready.", "rnws up")

// IsUp reports whether the project has a Metro process, ready or not, or is suspended.
func (p *Project) IsUp() bool { return isMetroActive(p.Status()) }

func isMetroActive(status lifecycle.Status) bool {
	return status.State != lifecycle.StateStopped && status.State != lifecycle.StateCrashed
}

// StartMetro starts or adopts the project's Metro and services, and then its runtime manager.
// It wakes a suspended project.
func (p *Project) StartMetro(ctx context.Context, options launch.Options) (lifecycle.StartResult, error) {
	return p.startOrWake(ctx, options, p.startProcesses)
}

func (p *Project) startProcesses(ctx context.Context, options launch.Options) (lifecycle.StartResult, error) {
	defer p.syncRuntimeManager()
	return p.Services.UpWithMetro(ctx, p.Metro, p.Info(), options)
}

// RestartMetro restarts the project's Metro and services, and replaces its runtime manager.
// It wakes a suspended project.
func (p *Project) RestartMetro(ctx context.Context, options launch.Options) (lifecycle.StartResult, error) {
	return p.startOrWake(ctx, options, p.restartProcesses)
}

func (p *Project) restartProcesses(ctx context.Context, options launch.Options) (lifecycle.StartResult, error) {
	defer p.syncRuntimeManager()
	return p.Services.RestartWithMetro(ctx, p.Metro, p.Info(), options)
}

// DiscoverMetro adopts an external Metro that serves the project, and starts its runtime manager.
func (p *Project) DiscoverMetro(ctx context.Context) {
	p.Metro.Discover(ctx, p.Info())
	p.endSuspensionIfExternal(ctx)
	p.syncRuntimeManager()
}

// GetReadyMetro returns the status and the runtime manager of the project's Metro, or ErrMetroDown.
// If the project has no Metro, it first searches for an external one.
func (p *Project) GetReadyMetro(ctx context.Context) (lifecycle.Status, *jsruntime.Manager, error) {
	if !p.IsUp() {
		p.Metro.Discover(ctx, p.Info())
	}
	status := p.Status()
	manager := p.syncRuntimeManager()
	if manager == nil || manager.Server().Instance != status.Instance {
		name := p.Info().FullName()
		return status, nil, ErrMetroDown.New("the Metro of %s is %s", name, status.State).WithNext("rnws up %s", apierror.QuoteShellArg(name))
	}
	return status, manager, nil
}

// RuntimeManager returns the runtime manager of the project's Metro, or nil if Metro is not ready.
func (p *Project) RuntimeManager() *jsruntime.Manager {
	manager := p.runtimeManager.Load()
	if manager == nil || manager.Server() != p.getReadyServer() {
		return nil
	}
	return manager
}

// getReadyServer returns the zero Server if Metro is not ready or the project is closing.
func (p *Project) getReadyServer() jsruntime.Server {
	status := p.Metro.Status()
	if status.State != lifecycle.StateReady || p.isClosing() {
		return jsruntime.Server{}
	}
	return jsruntime.Server{
		Client: metro.Client{Addr: status.Addr}, Instance: status.Instance, IsExternal: status.Owner == lifecycle.OwnerExternal,
	}
}

// syncRuntimeManager stops and starts the runtime manager to match Metro's status, and returns it.
func (p *Project) syncRuntimeManager() *jsruntime.Manager {
	p.runtimeManagerMu.Lock()
	defer p.runtimeManagerMu.Unlock()

	server := p.getReadyServer()
	manager := p.runtimeManager.Load()
	if manager != nil && manager.Server() != server {
		manager.Close()
		manager = nil
	}
	if manager == nil && server != (jsruntime.Server{}) {
		manager = jsruntime.StartManager(server, p.Timeline, p.echoRecorder, p.newHooks())
	}
	p.runtimeManager.Store(manager)
	return manager
}

func (p *Project) isClosing() bool {
	select {
	case <-p.closing:
		return true
	default:
		return false
	}
}

// watchMetro calls syncRuntimeManager after each change of Metro's status, until the project closes.
func (p *Project) watchMetro() {
	for !p.isClosing() {
		_ = panics.Catch(func() { p.syncRuntimeManager() })
		if p.Metro.Status().State == lifecycle.StateStarting {
			p.Coverage.RefreshBase()
		}
		select {
		case <-p.metroChanged:
		case <-p.closing:
		}
	}
}

// ListApps returns the apps that are connected to the project's Metro.
func (p *Project) ListApps() []jsruntime.App {
	manager := p.RuntimeManager()
	if manager == nil {
		return nil
	}
	return manager.ListApps()
}
