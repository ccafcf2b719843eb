//go:build long

package e2e

import "testing"

// Errors and the debugger are covered by TestErrorsAndDebuggerOnLegacyHermes.
func TestRuntimeFeaturesOnLegacyHermes(t *testing.T) {
	const legacyHermesFlag = "--legacy-hermes"
	t.Run("components, state and routes", func(t *testing.T) { checkInspectionOnPhone(t, legacyHermesFlag) })
	t.Run("requests and secrets", func(t *testing.T) { checkNetworkOnPhone(t, legacyHermesFlag) })
	t.Run("freshness", func(t *testing.T) { checkFreshnessOnPhone(t, legacyHermesFlag) })
}

func TestInspectOnPhone(t *testing.T) {
	t.Parallel()
	checkInspectionOnPhone(t)
}
