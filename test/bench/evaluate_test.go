//go:build bench && linux

package bench

import (
	"encoding/json"
	"strconv"
	"testing"

	"rnws/internal/cdp"
	"rnws/lifecycle/metro"
	"rnws/test/require"
)

func init() {
	registerPeerRow(10, "evaluate", func(t *testing.T, s *peerFixture) {
		reportComparison("Evaluate, over MCP", newSpeedupTarget(2), s.measureServers(201, func(srv *server) {
			assertContains(t, srv.name, srv.mustCall(t, srv.evaluate(testExpression)), testExpressionValue)
		}))
		// The lower bound for any server, measured in rnws's position among the peers.
		client := metro.Client{Addr: "127.0.0.1:" + strconv.Itoa(metroPort)}
		targets, err := client.ListTargets(t.Context())
		require.NoError(t, err)
		socket, err := client.Dial(t.Context(), targets[0].Path)
		require.NoError(t, err)
		rawClient := cdp.Open(socket, func(string, json.RawMessage) {})
		defer rawClient.Close()
		measureInPlaceOfRnws := func(workload func(*server)) measurement {
			return s.measureServers(101, func(srv *server) {
				if srv == s.servers[0] {
					workload(srv)
				} else {
					srv.mustCall(t, srv.evaluate(testExpression))
				}
			})[0]
		}
		evaluateTime := measureInPlaceOfRnws(func(*server) {
			var value json.Number
			require.NoError(t, rawClient.Evaluate(t.Context(), testExpression, &value))
			assertContains(t, "the raw client", value.String(), testExpressionValue)
		})
		pingTime := measureInPlaceOfRnws(func(srv *server) { require.NoError(t, srv.agent.Session.Ping(t.Context(), nil)) })
		reportRows = append(reportRows, []string{"The floor under that", "", "a raw CDP client " + evaluateTime.formatWithUnit() + ", an MCP ping " + pingTime.formatWithUnit(), "", "", ""})
	})
}
