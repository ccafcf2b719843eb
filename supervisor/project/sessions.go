package project

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/lifecycle"
	"rnws/observe/app"
)

// ErrInUse prevents a session from stopping a Metro that another session uses.
var ErrInUse = apierror.Define("METRO_IN_USE", "Another session is using this Metro. Only --force stops it.", "wait until that session has finished, or pass --force")

// sessionActivity is a session's last action on a project.
type sessionActivity struct {
	sessionName string
	time        time.Time
}

// Bindings lists the project's bindings.
func (p *Project) Bindings() []*binding.Binding {
	return p.registry.Bindings.ListByProject(p.Info().Root)
}

// NewLauncher returns a launcher for the project's app on the binding's device.
func (p *Project) NewLauncher(binding *binding.Binding, environ []string) app.Launcher {
	return app.Launcher{
		Project: p.Info(), Runtimes: p.RuntimeManager(), Timeline: p.Timeline, Port: p.Metro.Status().Port, Binding: binding, Environ: environ,
		ReverseBackendPorts: p.reverser.ReverseBeforeLaunch,
	}
}

// RecordActivity marks the session's bindings as active. If isAction is set, it also marks the session as a user of
// Metro.
func (p *Project) RecordActivity(session binding.Session, isAction bool) {
	for _, binding := range p.Bindings() {
		binding.BeginActivity(session)()
	}
	if isAction {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.activities[session.Key] = sessionActivity{session.Name, time.Now()}
	}
}

// RequireUnused returns ErrInUse if a session other than session is using the project's Metro.
func (p *Project) RequireUnused(session binding.Session) error {
	if !p.IsUp() && len(p.Bindings()) == 0 {
		return nil
	}
	newInUseError := func(sessionName, description string) error {
		return ErrInUse.New("the Metro of %s is in use by %s", p.Info().FullName(), description).
			WithNext("leave Metro running, or add --force on the command line").WithDetail("holder", sessionName)
	}
	for _, binding := range p.Bindings() {
		if !binding.IsOwnedBy(session) && (p.registry.Bindings.IsActive(binding) || binding.Session().AtTerminal) {
			return newInUseError(binding.Session().Name, binding.DescribeOwner()+" on "+binding.Device.ID)
		}
	}
	p.mu.Lock()
	var otherActivities []sessionActivity
	for key, activity := range p.activities {
		if time.Since(activity.time) >= p.registry.Bindings.IdleTimeout {
			delete(p.activities, key)
		} else if key != session.Key {
			otherActivities = append(otherActivities, activity)
		}
	}
	p.mu.Unlock()
	if len(otherActivities) == 0 {
		return nil
	}
	latestActivity := slices.MaxFunc(otherActivities, func(a, b sessionActivity) int { return a.time.Compare(b.time) })
	return newInUseError(latestActivity.sessionName, "session "+latestActivity.sessionName+" (active "+time.Since(latestActivity.time).Round(time.Second).String()+" ago)")
}

// Stop ends the project's bindings, shuts down the devices that rnws has created for it, and then stops its Metro and services.
// It also ends a suspension.
func (p *Project) Stop(ctx context.Context, options lifecycle.StopOptions) (lifecycle.StopResult, error) {
	if err := p.suspension.transitionMu.Lock(ctx); err != nil {
		return lifecycle.StopResult{}, err
	}
	defer p.suspension.transitionMu.Unlock()
	endedSuspension := p.endSuspension()
	p.mu.Lock()
	clear(p.activities)
	p.mu.Unlock()
	var (
		steps []string
		errs  []error
	)
	for _, binding := range p.Bindings() {
		errs = append(errs, p.registry.Bindings.Release(ctx, binding, "the project was brought down"))
		steps = append(steps, "released "+binding.Device.ID)
	}
	deviceSteps, err := p.registry.Bindings.Pool.Stop(ctx, p.Info().Root)
	steps = append(steps, deviceSteps...)
	errs = append(errs, err)
	result, err := p.Metro.Down(ctx, options)
	if endedSuspension != nil && !result.WasStopped {
		result = lifecycle.StopResult{WasStopped: true, Steps: []string{fmt.Sprintf("it was suspended; the supervisor no longer holds port %d", endedSuspension.Port)}}
	}
	serviceSteps, servicesErr := p.Services.Stop(ctx, options)
	result.Steps = slices.Concat(steps, result.Steps, serviceSteps)
	return result, errors.Join(append(errs, err, servicesErr)...)
}

// markDeviceActive marks the project and the binding of the device with key as active, because a user is interacting
// with its app.
func (p *Project) markDeviceActive(key devices.DeviceKey) {
	p.MarkUsed()
	for _, binding := range p.Bindings() {
		if binding.Device.Key() == key {
			binding.MarkActive()
		}
	}
}
