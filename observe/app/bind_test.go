package app_test

import (
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/app"
	"rnws/supervisor/commands" //nolint:depguard // the timeout under test is in the command's declaration, and the fake phone is in this package
)

func TestBindWithWaitFailsAfterQueueAndLaunchTimeouts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		phone := app.NewBoundPhone(t)
		app.AssertFailsAfter(t, devices.ErrHeld, 35*time.Minute, func() error {
			return phone.RunOperation(t.Context(), commands.Bind, op.Args{"wait": []byte("true")})
		})
	})
}
