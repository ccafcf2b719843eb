package jsruntime

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/inventory"
	"rnws/internal/apierror"
	"rnws/observe/inject"
)

const (
	// listingDelay is how long after a build an empty target list is polled again. Metro lists an app
	// up to two seconds after it has served the app's bundle.
	listingDelay = 3 * time.Second
	// runWaitTimeout limits the wait for an attach before device verification.
	runWaitTimeout = 2 * heartbeatTimeout
)

// resolver selects the runtime for a call. Its exported methods are part of Manager's API.
type resolver struct{ connector *connector }

// ListApps returns the connected apps as of the last poll.
func (r resolver) ListApps() []App {
	apps := []App{}
	for _, state := range r.connector.targets.listApps() {
		apps = append(apps, state.describeApp())
	}
	return apps
}

// WaitForListing polls Metro's targets, and waits for an app that has just fetched its bundle. If Metro
// does not respond, the previous list is retained.
func (r resolver) WaitForListing(ctx context.Context) {
	if r.connector.pollTargets(ctx) == nil {
		_, _ = r.waitForTargets(ctx, r.connector.targets.listApps)
	}
}

// ResolveOnlyRuntime returns a Client for Metro's only app. That app's device must be in selection.
func (r resolver) ResolveOnlyRuntime(ctx context.Context, selection devices.Selection) (*Client, error) {
	states, err := r.waitForTargets(ctx, r.connector.targets.listApps)
	if err != nil {
		return nil, err
	}
	isSelected := func(state targetState) bool { return selection.Includes(state.getDevice()) }
	selectedIndex := slices.IndexFunc(states, isSelected)
	if len(states) == 1 && r.completeVerification(ctx, states[0]) {
		states = r.connector.targets.listApps()
		if selectedIndex < 0 || len(states) != 1 { // otherwise selection matched the remote device id, which stays valid
			selectedIndex = slices.IndexFunc(states, isSelected)
		}
	}
	switch {
	case len(states) == 0:
		return nil, ErrNoRuntime.New("no app is connected to this project's Metro at %s", r.connector.server.Client.Addr).
			WithNext("rnws bind, or rnws up --web; a phone on Wi-Fi needs rnws restart --lan")
	case selectedIndex < 0:
		return nil, ErrNoRuntime.New("no app is connected on a device named %q, only on: %s", selection.Name, joinDeviceLabels(states)).WithNext("rnws status")
	case len(states) > 1:
		return nil, ErrAmbiguous.New("apps on several devices are connected, so a device must be bound, even with --device: %s", joinDeviceLabels(states)).
			WithNext("rnws bind %s", apierror.QuoteShellArg(states[selectedIndex].getDevice().ID))
	default:
		return r.connector.acquireClient(ctx, states[0])
	}
}

// ResolveRuntimeOnDevice returns a Client for the app that is verified to be on device. If there are
// several, it selects the one with appID.
func (r resolver) ResolveRuntimeOnDevice(ctx context.Context, device devices.Device, appID string) (*Client, error) {
	states, err := r.waitForTargets(ctx, func() []targetState { return r.findOrVerifyOnDevice(ctx, device) })
	appStates := slices.DeleteFunc(slices.Clone(states), func(state targetState) bool { return state.target.AppID != appID })
	if len(appStates) > 0 {
		states = appStates
	}
	switch {
	case err != nil:
		return nil, err
	case len(states) == 0:
		return nil, cmp.Or(r.CheckIDCollision(device),
			error(ErrNoRuntime.New("no app on %s is connected to this project's Metro", device.Label()).WithNext("rnws app launch")))
	case len(states) > 1:
		return nil, ErrAmbiguous.New("several apps on %s are connected to this project's Metro", device.Label()).WithNext("close all of those apps except one")
	default:
		return r.connector.acquireClient(ctx, states[0])
	}
}

// IsAppResponding reports whether an app on device currently runs a bundle of this Metro. A page that shows
// a dialog or has redirected counts as responding, because the app's code caused that.
func (r resolver) IsAppResponding(ctx context.Context, device devices.Device) bool {
	_ = r.connector.pollTargets(ctx) // on failure, the previous list is used
	return slices.ContainsFunc(r.findOrVerifyOnDevice(ctx, device), func(state targetState) bool {
		client, err := r.connector.acquireClient(ctx, state)
		if err == nil {
			ctx, cancel := context.WithTimeout(ctx, time.Second)
			defer cancel()
			_, err = inject.Evaluate(ctx, client, "0")
		}
		return err == nil || IsPageBlocked(err)
	})
}

// CheckIDCollision returns ErrIDCollision if an app on another device has the same inspector id as the app on device.
func (r resolver) CheckIDCollision(device devices.Device) error {
	for _, state := range r.connector.targets.listApps() {
		session := state.session
		if session == nil || !session.collisions.getDeviceMarker(device).IsSet() {
			continue
		}
		currentDevice := session.Device()
		if currentDevice.Platform != devices.Remote && currentDevice.ID != device.ID && !r.connector.hooks.Locator.AreAliases(currentDevice, device) {
			return newIDCollisionError("the apps on %s and %s report the same id to Metro, which cannot distinguish them", device.Label(), currentDevice.Label())
		}
		if _, err := session.runs.getStatus(); errors.Is(err, ErrIDCollision) {
			return err
		}
	}
	return nil
}

func (r resolver) findOnDevice(device devices.Device) []targetState {
	return slices.DeleteFunc(r.connector.targets.listApps(), func(state targetState) bool { return state.getDevice().ID != device.ID })
}

// findOrVerifyOnDevice returns the apps on device. If there are none, it first verifies each runtime that could
// be there: its device log was slow, it was evicted before verification, or it was verified under an alias of device.
func (r resolver) findOrVerifyOnDevice(ctx context.Context, device devices.Device) []targetState {
	states := r.findOnDevice(device)
	if len(states) > 0 || device.Platform == devices.Web || device.Platform == devices.Remote {
		return states
	}
	isCandidate := func(currentDevice devices.Device) bool {
		return currentDevice.Platform == devices.Remote || r.connector.hooks.Locator.AreAliases(currentDevice, device)
	}
	for _, state := range r.connector.targets.listApps() {
		if !isCandidate(state.getDevice()) {
			continue
		}
		session, run := r.waitForAttach(ctx, state)
		if run != nil && isCandidate(session.Device()) {
			session.verifier.locateRun(ctx, run.id, []devices.Device{device}, inventory.NonceTimeout)
		}
	}
	return r.findOnDevice(device)
}

// completeVerification ensures that a runtime is not treated as remote only because its verification is in
// progress or its device is new. It reports whether state may be outdated afterwards.
func (r resolver) completeVerification(ctx context.Context, state targetState) bool {
	if state.getDevice().Platform != devices.Remote || r.connector.hooks.Locator == nil {
		return false
	}
	if session, run := r.waitForAttach(ctx, state); run != nil { // otherwise the call itself reports the failure
		session.verifier.tryNewDevices(ctx, run.id)
	}
	return true
}

// waitForAttach connects if necessary, and waits up to runWaitTimeout for a bundle run. The run is nil on failure.
func (r resolver) waitForAttach(ctx context.Context, state targetState) (*Session, *bundleRun) {
	client, err := r.connector.acquireClient(ctx, state)
	if err != nil {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(ctx, runWaitTimeout)
	defer cancel()
	run, _ := client.session.waitForRun(ctx)
	return client.session, run
}

// waitForTargets returns the result of findTargets. It polls Metro first, unless that result is already one running app.
func (r resolver) waitForTargets(ctx context.Context, findTargets func() []targetState) ([]targetState, error) {
	states := findTargets()
	if len(states) == 1 && states[0].getCurrentRun() != nil {
		return states, nil
	}
	for {
		if err := r.connector.pollTargets(ctx); err != nil && !errors.Is(err, ctx.Err()) {
			return nil, ErrNoRuntime.New("cannot list the apps connected to Metro: %w", err).WithNext("rnws status")
		}
		states = findTargets()
		if len(states) > 0 || time.Since(r.connector.builds.getLastEndTime()) > listingDelay || ctx.Err() != nil {
			return states, nil
		}
		time.Sleep(minPollInterval)
	}
}

func joinDeviceLabels(states []targetState) string {
	labels := make([]string, len(states))
	for i, state := range states {
		labels[i] = state.getDevice().Label()
	}
	return strings.Join(labels, ", ")
}
