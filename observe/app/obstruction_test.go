package app

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
)

func TestLaunchNamesWindowInFront(t *testing.T) {
	for frontApp, expectedDelay := range map[string]time.Duration{"com.google.android.permissioncontroller": obstructionTimeout, systemUIApp: LaunchTimeout} {
		synctest.Test(t, func(t *testing.T) {
			phone := NewBoundPhone(t)
			phone.frontWindow = &devices.Window{App: frontApp, Title: "SomeWindow"}
			startTime := time.Now()
			err := phone.RunOperation(t.Context(), Launch, nil)
			elapsed := time.Since(startTime)
			if !errors.Is(err, ErrLaunchNotVerified) || !strings.Contains(err.Error(), frontApp+" is in front: SomeWindow") {
				t.Errorf("expected an error that names %s, got %v", frontApp, err)
			}
			if elapsed < expectedDelay || elapsed > expectedDelay+10*time.Second {
				t.Errorf("%s: expected a failure after %s, got a failure after %s", frontApp, expectedDelay, elapsed)
			}
		})
	}
}
