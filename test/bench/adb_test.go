//go:build bench && linux

package bench

import (
	"fmt"
	"testing"

	"rnws/devices/adb"
	"rnws/test/adbtest"
	"rnws/test/require"
)

func init() {
	registerRow(40, "adb", func(t *testing.T) {
		server := adbtest.Start(t)
		server.Setenv()
		serial := server.StartPhone("--name", "Benchphone").Serial
		client := adb.New()
		reportComparison("One adb command, handled by the server", newSpeedupTarget(8), measureMedians(201,
			newTimedRunner("rnws", func() {
				entries, err := client.ListDevices(t.Context())
				require.NoError(t, err)
				assertContains(t, "rnws", fmt.Sprint(entries), serial)
			}),
			newTimedRunner("spawning `adb`", func() { assertContains(t, "adb", server.RunADB("devices", "-l"), serial) }),
		))
		device := client.Device(serial)
		// The phone is JavaScript, so the first few hundred rounds measure its JIT compiler.
		reportComparison("One adb command, handled by the phone", newSpeedupTarget(8), measureMedians(2001,
			newTimedRunner("rnws", func() {
				model, err := device.RunCommand(t.Context(), "getprop", "ro.product.model")
				require.NoError(t, err)
				assertContains(t, "rnws", model, "Benchphone")
			}),
			newTimedRunner("spawning `adb`", func() {
				assertContains(t, "adb", server.RunADB("-s", serial, "shell", "getprop", "ro.product.model"), "Benchphone")
			}),
		))
	})
}
