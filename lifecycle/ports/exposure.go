package ports

import (
	"context"
	"slices"
)

// Exposure classifies the listener on a port.
type Exposure int

// Values of Exposure.
const (
	NotListening      Exposure = iota
	AssignedToProject          // the port of a project's Metro or service
	LoopbackOnly
	OpenToNetwork
)

// GetExposure classifies the listener that accepts connections to port on the loopback address.
func (a *Allocator) GetExposure(ctx context.Context, port int) Exposure {
	switch {
	case a.IsAssigned(port):
		return AssignedToProject
	case FindListeningAddr(port) == "":
		return NotListening
	case slices.ContainsFunc(ListListeners(ctx, 0), func(listener Listener) bool { return listener.Port == port && listener.IsExposed }):
		return OpenToNetwork
	default:
		return LoopbackOnly
	}
}
