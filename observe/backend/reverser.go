// Package backend lets an app on an Android device reach the backends on the host, at the address that reaches Metro.
package backend

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/lifecycle/ports"
	"rnws/observe/app"
	"rnws/observe/timeline"
)

// Host provides the ports of a project's backends.
type Host interface {
	// ListConfiguredPorts returns the ports of the project's services and of its reversePorts, without any I/O.
	ListConfiguredPorts() []int
	// ListWorktreePorts returns the ports on which the user's programs in the worktree are open to the network.
	ListWorktreePorts(ctx context.Context) []int
	// GetExposure classifies the listener on port.
	GetExposure(ctx context.Context, port int) ports.Exposure
}

// maxFailedPorts bounds the ports that an app's failed requests can queue for one device.
const maxFailedPorts = 50

// Reverser reverses backend ports to a project's devices. Without configuration it reverses only a port that is open to
// the network, which the app would also reach if it had loaded from the host's network address.
type Reverser struct {
	host    Host
	log     *timeline.Log
	changed syncutil.Signal

	mu          sync.Mutex // guards failedPorts
	failedPorts map[devices.DeviceKey][]int
}

// NewReverser returns a Reverser that records its changes in log.
func NewReverser(host Host, log *timeline.Log) *Reverser {
	return &Reverser{host: host, log: log, failedPorts: map[devices.DeviceKey][]int{}}
}

// ReverseBeforeLaunch reverses every known backend port. A failure is a warning, since the app may not need that port.
// The caller must hold the device lock.
func (r *Reverser) ReverseBeforeLaunch(ctx context.Context, deviceBinding *binding.Binding) {
	if !deviceBinding.CanReversePorts() {
		return
	}
	backendPorts := slices.Concat(r.host.ListConfiguredPorts(), r.host.ListWorktreePorts(ctx))
	slices.Sort(backendPorts)
	for _, port := range slices.Compact(backendPorts) {
		if err := deviceBinding.ReversePort(ctx, port); err != nil && ctx.Err() == nil {
			op.Warn(ctx, "%s", describeFailure(deviceBinding, port, err))
		}
	}
}

func describeFailure(deviceBinding *binding.Binding, port int, err error) string {
	return fmt.Sprintf("the app on %s cannot reach port %d on the host: %v", deviceBinding.Device.ID, port, err)
}

// Refresh makes Maintain read the configured ports again.
func (r *Reverser) Refresh() { r.changed.Broadcast() }

// HandleFailedRequest records that an app on device received no response from port on its loopback address.
func (r *Reverser) HandleFailedRequest(device devices.DeviceKey, port int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if device.Platform == devices.Android && len(r.failedPorts[device]) < maxFailedPorts && !slices.Contains(r.failedPorts[device], port) {
		r.failedPorts[device] = append(r.failedPorts[device], port)
		r.changed.Broadcast()
	}
}

func (r *Reverser) takeFailedPorts(device devices.DeviceKey) []int {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer delete(r.failedPorts, device)
	return r.failedPorts[device]
}

// Maintain reverses each port that is configured or requested, until the binding ends.
func (r *Reverser) Maintain(deviceBinding *binding.Binding) {
	ctx := deviceBinding.Context()
	configuredPorts := map[int]bool{}
	checkedPorts := map[int]bool{}
	for deviceBinding.CanReversePorts() && ctx.Err() == nil {
		changed := r.changed.Next()
		for _, port := range r.host.ListConfiguredPorts() {
			if !configuredPorts[port] {
				configuredPorts[port] = true
				r.lockAndReverse(ctx, deviceBinding, port)
			}
		}
		for _, port := range r.takeFailedPorts(deviceBinding.Device.Key()) {
			if !configuredPorts[port] && !checkedPorts[port] {
				checkedPorts[port] = r.reverseRequestedPort(ctx, deviceBinding, port)
			}
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// reverseRequestedPort reverses port if its listener is open to the network. It returns false if there is no listener yet.
func (r *Reverser) reverseRequestedPort(ctx context.Context, deviceBinding *binding.Binding, port int) (hasListener bool) {
	exposure := r.host.GetExposure(ctx, port)
	switch {
	case exposure == ports.OpenToNetwork && r.lockAndReverse(ctx, deviceBinding, port):
		r.log.Append(app.NewBindingEvent(deviceBinding.Device, timeline.Warn,
			`a request to port %d failed, so rnws reversed that port to %s: retry the request. List it in "reversePorts" of .rnws/config.json to reverse it at launch`,
			port, deviceBinding.Device.ID))
	case exposure == ports.LoopbackOnly:
		r.log.Append(app.NewBindingEvent(deviceBinding.Device, timeline.Warn,
			`a request to port %d failed, because on %s that address is the device itself. To reach this computer, list the port in "reversePorts" of .rnws/config.json`,
			port, deviceBinding.Device.ID))
	}
	return exposure != ports.NotListening
}

func (r *Reverser) lockAndReverse(ctx context.Context, deviceBinding *binding.Binding, port int) (isReversed bool) {
	const reverseTimeout = 10 * time.Second
	unlock, err := deviceBinding.LockActions(ctx)
	if err != nil {
		return false // the binding has ended
	}
	defer unlock()
	reverseCtx, cancel := context.WithTimeout(ctx, reverseTimeout)
	defer cancel()
	err = deviceBinding.ReversePort(reverseCtx, port)
	if err != nil && ctx.Err() == nil {
		r.log.Append(app.NewBindingEvent(deviceBinding.Device, timeline.Warn, "%s", describeFailure(deviceBinding, port, err)))
	}
	return err == nil
}
