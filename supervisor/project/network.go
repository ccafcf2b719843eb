package project

import (
	"context"
	"fmt"

	"rnws/devices/binding"
	"rnws/observe/network"
)

// GetNetworkOwner returns the owner of the rules that are added under binding. If binding is nil, the owner is the
// project's Metro.
func (p *Project) GetNetworkOwner(binding *binding.Binding) network.Owner {
	if binding != nil {
		return network.Owner{ID: fmt.Sprintf("binding:%s:%d", binding.Device.ID, binding.Since.UnixNano()), Lifetime: binding.Context()}
	}
	manager := p.RuntimeManager()
	if manager != nil {
		return network.Owner{ID: "metro:" + manager.Server().Instance, Lifetime: manager.Context()}
	}
	canceledCtx, cancel := context.WithCancel(context.Background())
	cancel()
	return network.Owner{Lifetime: canceledCtx}
}

// findNetworkOwner returns the lifetime of the owner with this id, or nil if it no longer exists.
func (p *Project) findNetworkOwner(id string) context.Context {
	for _, binding := range append(p.Bindings(), nil) {
		owner := p.GetNetworkOwner(binding)
		if owner.ID == id {
			return owner.Lifetime
		}
	}
	return nil
}
