package app

import (
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/op"
	"rnws/workspace"
)

// BindEnv is the part of a call's environment that BindAndLaunch needs.
type BindEnv interface {
	Caller() op.Caller
	Bindings() *binding.Manager
	Project() workspace.Project
	// Launcher returns a Launcher whose Runtimes is nil while Metro is not ready.
	Launcher() Launcher
	// WakeProject does nothing unless the project is suspended.
	WakeProject(ctx context.Context) error
}

// AcquireOptions selects the behavior when another session owns the device.
type AcquireOptions struct {
	Wait  bool `json:"wait" help:"queue for the device if another session owns it" hint:"queue for the device"`
	Force bool `json:"force" help:"acquire the device immediately, even if another session owns it" op:"cli"`
}

// QueueTimeout is how long a caller waits for a device. It exceeds the idle timeout of the current owner.
const QueueTimeout = 30 * time.Minute

// BindInput is the input of `rnws bind`.
type BindInput struct {
	devices.DeviceArgument
	AcquireOptions
	NoLaunch bool `json:"noLaunch" help:"do not launch the app" op:"cli"`
	op.TimeoutInput
}

// GetTimeout adds QueueTimeout if the caller waits for the device.
func (in BindInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	if in.Wait {
		defaultTimeout += QueueTimeout
	}
	return in.TimeoutInput.GetTimeout(defaultTimeout)
}

// BindResult is the output of `rnws bind`.
type BindResult struct {
	Device  devices.Device `json:"device"`
	Holder  string         `json:"holder"`
	Project string         `json:"project"`
	Launch  *LaunchResult  `json:"launched,omitempty"`
	Note    string         `json:"note,omitempty"` // why the app was not launched
}

// Text describes the binding and the launch.
func (b BindResult) Text() string {
	text := b.Device.Label() + " is bound to session " + b.Holder + " for " + b.Project
	if b.Launch != nil {
		return text + "\n" + b.Launch.Text()
	}
	if b.Note != "" {
		text += "\n" + b.Note
	}
	return text
}

// AcquireDevice binds the device that name selects to the caller's session, and first boots or creates it if necessary.
// It needs neither Metro nor node_modules.
func (o AcquireOptions) AcquireDevice(ctx context.Context, bindings *binding.Manager, caller op.Caller, project workspace.Project, name string) (*binding.Binding, error) {
	return bindings.Acquire(ctx, o.NewRequest(caller, project), name, caller.Environ)
}

// NewRequest returns the caller's request for a device for project.
func (o AcquireOptions) NewRequest(caller op.Caller, project workspace.Project) binding.Request {
	return binding.Request{Session: binding.GetCallerSession(caller, project), Project: project, Wait: o.Wait, Force: o.Force}
}

// BindAndLaunch implements `rnws bind`. It launches the app only if it is installed and Metro is ready or suspended.
func BindAndLaunch(ctx context.Context, env BindEnv, in BindInput) (BindResult, error) {
	// The wake comes first, because the device name may refer to a created device that the wake starts.
	if err := env.WakeProject(ctx); err != nil {
		return BindResult{}, err
	}
	binding, err := in.AcquireDevice(ctx, env.Bindings(), env.Caller(), env.Project(), in.GetDeviceName(env.Caller()))
	if err != nil {
		return BindResult{}, err
	}
	result := BindResult{Device: binding.Device, Holder: binding.Session().Name, Project: binding.Project}
	launcher := env.Launcher()
	launcher.Binding = binding
	switch {
	case in.NoLaunch || binding.Driver == nil:
	case launcher.Runtimes == nil:
		result.Note = "Metro is not up; rnws up starts it and the app"
	default:
		launchResult, err := launcher.LockAndEnsureRunning(ctx)
		if errors.Is(err, devices.ErrNotInstalled) {
			result.Note = err.Error()
			return result, nil
		}
		if err != nil {
			return BindResult{}, err
		}
		result.Launch = &launchResult
	}
	return result, nil
}
