package project

import (
	"context"

	"rnws/devices"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline"
)

// newHooks connects the runtime manager to the project's features and devices.
func (p *Project) newHooks() jsruntime.Hooks {
	return jsruntime.Hooks{
		Builds:           p.Builds,
		Locator:          p.registry.Bindings.NewLocator(),
		OnDeviceVerified: func(device devices.Device) { p.registry.reportForeignRuntime(p, device) },
		GetPage:          p.findPage,
		ProcessEvent:     p.processEvent,
		RunHandlers: []func(context.Context, *jsruntime.Client){
			p.Sources.HandleRun,
			p.Freshness.HandleRun,
			p.Coverage.HandleRun,
			p.Network.HandleRun,
			p.Perf.HandleRun,
			p.Debugger.HandleRun,
		},
	}
}

// findPage returns the bound browser, its page and the page's debugger URL, or zero values.
func (p *Project) findPage(ctx context.Context) (devices.Device, devices.Page, string) {
	for _, binding := range p.Bindings() {
		if driver, ok := binding.Driver.(devices.PageDriver); ok {
			socketURL, _ := driver.GetPageSocketURL(ctx, binding.Device.ID) // empty if no page is open
			return binding.Device, driver.GetPage(binding.Device.ID), socketURL
		}
	}
	return devices.Device{}, nil, ""
}

// processEvent passes a runtime's event to each feature before the event is stored.
func (p *Project) processEvent(event *timeline.Event) {
	if event.Kind == timeline.Interaction {
		p.markDeviceActive(event.DeviceKey())
	}
	p.Freshness.ProcessEvent(event)
	p.Coverage.ProcessEvent(event)
	p.Builds.RecordRefresh(*event)
	p.Network.ProcessEvent(event)
	p.Errors.ProcessEvent(event)
	p.Tasks.ProcessEvent(event)
}
