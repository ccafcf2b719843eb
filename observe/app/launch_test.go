package app

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
	"rnws/observe/network"
)

// stalledBrowser never receives the app's page.
type stalledBrowser struct{ *FakePhone }

func (stalledBrowser) LaunchApp(ctx context.Context, _ string, _ devices.LaunchRequest) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestPageLoadTimeoutHasNextStep(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		phone := NewBoundPhone(t)
		phone.launcher.Binding.Device.Platform = devices.Web
		phone.launcher.Binding.Driver = stalledBrowser{phone}
		err := phone.RunOperation(t.Context(), Launch, nil)
		if !errors.Is(err, apierror.Timeout) || !strings.Contains(apierror.From(err).Next, "rnws logs --source metro") {
			t.Errorf("expected a timeout error whose next step is Metro's log, got %v", err)
		}
	})
}

// exitedMetroEnv is a call whose Metro has exited since it was resolved.
type exitedMetroEnv struct{ *FakePhone }

func (exitedMetroEnv) Network() *network.Monitor { return nil }

func (exitedMetroEnv) ResolveRuntime(context.Context) (*jsruntime.Client, error) {
	return nil, jsruntime.ErrDisconnected.New("the connection has closed")
}

func TestLaunchAndReloadFailIfMetroExitsDuringTheCall(t *testing.T) {
	phone := NewBoundPhone(t)
	phone.launcher.Runtimes = nil
	launcher := phone.launcher
	for i, launch := range []launchFunc{launcher.Relaunch, launcher.EnsureRunning, launcher.LockAndRelaunch} {
		if _, err := launch(t.Context()); !errors.Is(err, ErrLaunchNotVerified) {
			t.Errorf("launch function %d: error = %v, expected %v", i, err, ErrLaunchNotVerified)
		}
	}
	if _, err := runReload(t.Context(), exitedMetroEnv{phone}, op.TimeoutInput{}); !errors.Is(err, jsruntime.ErrDisconnected) {
		t.Errorf("runReload() error = %v, expected %v", err, jsruntime.ErrDisconnected)
	}
}
