//go:build bench && linux

package bench

import "testing"

func init() {
	registerPeerRow(20, "logs", func(t *testing.T, s *peerFixture) {
		const lastLine = "fetched page 199"
		s.phone.Eval("for (let i = 0; i < 200; i++) console.log('fetched page ' + i)")
		for _, srv := range s.servers {
			srv.waitForResponse(t, srv.logs(50), "fetched page")
		}
		s.WaitForLog(s.dir, lastLine)
		reportComparison("Read 50 log lines, over MCP", newSpeedupTarget(2), s.measureServers(201, func(srv *server) {
			assertContains(t, srv.name, srv.mustCall(t, srv.logs(50)), "fetched page")
		}))
	})
}
