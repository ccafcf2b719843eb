package project

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"rnws/devices"
	"rnws/devices/android"
	"rnws/devices/binding"
	"rnws/devices/inventory"
	"rnws/devices/ios"
	"rnws/devices/web"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/lifecycle"
	"rnws/observe/app"
	"rnws/observe/timeline"
)

// openDevices restores the bindings. They are not monitored until startDeviceMonitors.
func (r *Registry) openDevices() (err error) {
	idleTimeout := binding.DefaultIdleTimeout
	text := os.Getenv("RNWS_IDLE_TAKEOVER")
	if text != "" {
		if idleTimeout, err = op.ParseDuration(text); err != nil {
			return apierror.InvalidInput.New("RNWS_IDLE_TAKEOVER: %w", err).WithNext("correct or unset RNWS_IDLE_TAKEOVER")
		}
	}
	r.browserDriver = web.New(r.home)
	inventory := inventory.New(r.listRemoteDevices, android.New(), ios.New(), r.browserDriver)
	r.Bindings, err = binding.OpenManager(r.home, r.machineStore, inventory, bindingListener{r}, idleTimeout)
	return err
}

// startDeviceMonitors monitors the devices and the bindings until closeDevices.
func (r *Registry) startDeviceMonitors() {
	ctx, stop := context.WithCancel(context.Background())
	r.stopDevices = stop
	resumeCtx, cancel := context.WithTimeout(ctx, 20*time.Second)
	defer cancel()
	_ = panics.Catch(func() { r.Bindings.Resume(resumeCtx) })
	r.deviceMonitors.Go(func() { r.Bindings.Monitor(ctx) })
	r.deviceMonitors.Go(func() { r.recoverBaseRuns(ctx) })
	r.deviceMonitors.Go(func() {
		r.Bindings.Inventory.Watch(ctx, func() {
			for _, p := range r.ListProjects() {
				manager := p.RuntimeManager()
				if manager != nil {
					manager.HandleDeviceChange()
				}
			}
		})
	})
}

func (r *Registry) closeDevices() {
	r.stopDevices()
	r.deviceMonitors.Wait()
	r.browserDriver.Close()
}

// sweepCreatedDevices stops or deletes the created devices that no project uses.
func (r *Registry) sweepCreatedDevices(ctx context.Context) {
	r.Bindings.Pool.Sweep(ctx, func(root string) bool {
		p := r.findProject(root)
		return p != nil && p.IsUp() && p.Status().State != lifecycle.StateSuspended
	})
}

func (r *Registry) listRemoteDevices(root string) (remoteDevices []devices.Device) {
	for _, p := range r.ListProjects() {
		manager := p.runtimeManager.Load()
		if manager != nil && (root == "" || root == p.Info().Root) {
			for _, connectedApp := range manager.ListApps() {
				if connectedApp.Device.Platform == devices.Remote && !slices.Contains(remoteDevices, connectedApp.Device) {
					remoteDevices = append(remoteDevices, connectedApp.Device)
				}
			}
		}
	}
	return remoteDevices
}

// FindForeignMetro describes the conflict if an app on the binding's device is connected to another project's Metro.
// Otherwise it returns "".
func (r *Registry) FindForeignMetro(binding *binding.Binding) string {
	for _, p := range r.ListProjects() {
		manager := p.runtimeManager.Load()
		if manager != nil && p.Info().Root != binding.Root {
			for _, connectedApp := range manager.ListApps() {
				if connectedApp.Device.ID == binding.Device.ID {
					return describeForeignMetro(binding, p)
				}
			}
		}
	}
	return ""
}

func describeForeignMetro(binding *binding.Binding, foreignProject *Project) string {
	return fmt.Sprintf("%s is bound for %s, but an app on it runs from the Metro of %s", binding.Device.ID, binding.Project, foreignProject.Info().FullName())
}

// reportForeignRuntime records an error in both projects if a runtime of p was verified on a device that is bound for
// another project.
func (r *Registry) reportForeignRuntime(p *Project, device devices.Device) {
	binding := r.Bindings.FindByDevice(device.ID)
	if binding != nil && binding.GetUserRoot() != p.Info().Root {
		event := app.NewBindingEvent(device, timeline.Error, "%s", describeForeignMetro(binding, p))
		p.Timeline.Append(event)
		owner := r.findOrOpenProject(binding.Root)
		if owner != nil {
			owner.Timeline.Append(event)
		}
	}
}

// findOrOpenProject returns the project at root, or nil if it cannot be opened.
func (r *Registry) findOrOpenProject(root string) *Project {
	if r.findProject(root) == nil {
		r.adoptProject(root)
	}
	return r.findProject(root)
}

// bindingListener records binding events in the timeline of the binding's project.
type bindingListener struct{ *Registry }

func (l bindingListener) OnBound(binding *binding.Binding) {
	p := l.findOrOpenProject(binding.Root)
	if p != nil {
		p.Timeline.Append(app.NewBindingEvent(binding.Device, timeline.Info, "%s is bound to session %s", binding.Device.ID, binding.Session().Name))
		p.bindingRecorders.Go(func() { p.reverser.Maintain(binding) })
		p.bindingRecorders.Go(func() { panics.Restart(binding.Context(), func() { app.RecordBinding(binding, p.Info(), p.Timeline) }) })
	}
}

func (l bindingListener) OnUndoFailed(root, device string, cause error) {
	p := l.findOrOpenProject(root)
	if p != nil {
		p.Timeline.Append(timeline.NewNote(timeline.Error, "a change to %s could not be undone: %v", device, cause))
	}
}
