package app

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/devices/inventory"
	"rnws/internal/op"
	"rnws/lifecycle/metro"
	"rnws/observe/jsruntime"
	"rnws/observe/timeline/timelinetest"
	"rnws/workspace"
	"rnws/workspace/store"
)

// FakePhone is a driver whose app never connects to Metro. It also serves as the call's environment.
type FakePhone struct {
	devices.Driver
	bindings *binding.Manager
	launcher Launcher

	frontWindow *devices.Window
}

func (*FakePhone) Platform() devices.Platform { return devices.Android }

func (*FakePhone) ListDevices(context.Context) ([]devices.Device, error) {
	return []devices.Device{{ID: "a", Platform: devices.Android, State: devices.Ready}}, nil
}

func (*FakePhone) GetBootID(context.Context, string) (string, error) { return "1", nil }

func (*FakePhone) FindApp(context.Context, string, workspace.Project, []string) (devices.App, error) {
	return devices.App{ID: "com.example.app"}, nil
}

func (*FakePhone) LaunchApp(context.Context, string, devices.LaunchRequest) error { return nil }

func (*FakePhone) GetAppState(context.Context, string, devices.App) (devices.AppState, error) {
	return devices.AppState{State: "foreground"}, nil
}

func (p *FakePhone) GetScreen(context.Context, string) (devices.Screen, error) {
	return devices.Screen{FrontWindow: p.frontWindow}, nil
}

func (*FakePhone) OnBound(*binding.Binding)           {}
func (*FakePhone) OnUndoFailed(string, string, error) {}
func (*FakePhone) Caller() op.Caller                  { return op.Caller{Session: "second"} }
func (p *FakePhone) Bindings() *binding.Manager       { return p.bindings }
func (p *FakePhone) Project() workspace.Project       { return p.launcher.Project }
func (p *FakePhone) Launcher() Launcher               { return p.launcher }
func (*FakePhone) WakeProject(context.Context) error  { return nil }

// NewBoundPhone returns a FakePhone that is bound to a session with a permanent activity, so it never becomes idle.
func NewBoundPhone(t *testing.T) *FakePhone {
	phone := &FakePhone{launcher: Launcher{Project: workspace.Project{Root: "/app"}}}
	db, err := store.Open(filepath.Join(t.TempDir(), "machine.db"), store.Machine)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	if phone.bindings, err = binding.OpenManager(workspace.Home(t.TempDir()), db, inventory.New(func(string) []devices.Device { return nil }, phone), phone, binding.DefaultIdleTimeout); err != nil {
		t.Fatal(err)
	}
	if phone.launcher.Binding, err = (AcquireOptions{}).AcquireDevice(t.Context(), phone.bindings, op.Caller{Session: "first"}, phone.Project(), "a"); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(phone.launcher.Binding.BeginActivity(phone.launcher.Binding.Session()))
	phone.launcher.Runtimes = jsruntime.StartManager(jsruntime.Server{Client: metro.Client{Addr: "no address"}}, nil, nil, jsruntime.Hooks{})
	t.Cleanup(phone.launcher.Runtimes.Close)
	phone.launcher.Timeline = timelinetest.Open(t)
	return phone
}

// AssertFailsAfter checks that run returns expected after delay, with a tolerance of 10 s for polling intervals.
func AssertFailsAfter(t *testing.T, expected error, delay time.Duration, run func() error) {
	t.Helper()
	startTime := time.Now()
	if err := run(); !errors.Is(err, expected) || time.Since(startTime) < delay || time.Since(startTime) > delay+10*time.Second {
		t.Errorf("error = %v after %s, expected %v after %s", err, time.Since(startTime), expected, delay)
	}
}

// RunOperation runs operation with its own timeout.
func (p *FakePhone) RunOperation(ctx context.Context, operation *op.Operation, args op.Args) error {
	input, err := operation.Decode(args)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, operation.GetTimeout(input))
	defer cancel()
	_, err = operation.Run(ctx, p, input)
	return err
}

func TestLaunchFailsAfterFiveMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		phone := NewBoundPhone(t)
		AssertFailsAfter(t, ErrLaunchNotVerified, 5*time.Minute, func() error { return phone.RunOperation(t.Context(), Launch, nil) })
		AssertFailsAfter(t, ErrLaunchNotVerified, 5*time.Minute, func() error {
			_, err := phone.launcher.LockAndEnsureRunning(t.Context()) // the context has no deadline
			return err
		})
	})
}
