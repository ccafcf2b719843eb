//go:build bench && linux

package bench

import (
	"testing"
	"time"

	"rnws/test/harness"
	"rnws/test/require"
)

// Each server's daemon is running already, which is the peers' best case.
func init() {
	registerPeerRow(50, "startup", func(t *testing.T, s *peerFixture) {
		var runners []runner
		for _, srv := range s.servers {
			runners = append(runners, runner{srv.name, func() time.Duration {
				startTime := time.Now()
				agent := harness.ConnectAgent(t, srv.command())
				toolList, err := agent.Session.ListTools(t.Context(), nil)
				elapsed := time.Since(startTime)
				if err != nil || len(toolList.Tools) == 0 {
					t.Fatalf("%s: ListTools() error = %v, expected nil and at least one tool", srv.name, err)
				}
				require.NoError(t, agent.Server.Process.Kill())
				return elapsed
			}})
		}
		reportComparison("Spawn to `tools/list`", newSpeedupTarget(15), measureMedians(7, runners...))
	})
}
