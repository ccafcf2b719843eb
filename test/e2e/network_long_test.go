//go:build long

package e2e

import (
	"testing"

	"rnws/observe/network"
	"rnws/test/harness"
)

// In this Expo version, fetch is React Native's implementation, and the Resource Timing API is missing.
func TestNetworkOnLegacyExpo(t *testing.T) {
	env, dir, _ := startApp(t, harness.LegacyExpo, "--legacy-hermes")
	f := newNetworkFixture(t, env, dir)
	assertEqual(t, len(harness.RunJSON[network.ListResult](env, dir, "net").Gaps), 0)
	f.checkNetworkCommands(t)
}
