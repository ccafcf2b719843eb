//go:build bench && linux

package bench

import "testing"

func init() {
	registerPeerRow(30, "tree", func(t *testing.T, s *peerFixture) {
		var sizes []measurement
		for _, srv := range s.servers {
			sizes = append(sizes, measurement{srv.name, float64(len(srv.mustCall(t, srv.tree))), "bytes"})
		}
		reportComparison("Component tree, over MCP", newSpeedupTarget(2), s.measureServers(51, func(srv *server) {
			assertContains(t, srv.name, srv.mustCall(t, srv.tree), "ProductRow")
		}))
		reportComparison("That tree's reply", ratioTarget{"no larger", 1}, sizes)
	})
}
