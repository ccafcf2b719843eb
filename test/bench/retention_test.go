//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
)

// This row runs last among the peer rows, because it fills every server's log store.
func init() {
	registerPeerRow(90, "retention", func(t *testing.T, s *peerFixture) {
		const lineCount = 50_000
		s.phone.Eval(buildBurstCode(lineCount))
		var peerCounts []string
		for _, peer := range s.servers[1:] {
			// A response arrives after every event that was sent before it.
			peer.waitForResponse(t, peer.evaluate(testExpression), testExpressionValue)
			peerCounts = append(peerCounts, fmt.Sprint(peer.name, " ", countReadableLines(peer.mustCall(t, peer.logs(lineCount)))))
		}
		s.WaitForLog(s.dir, formatBurstLine(lineCount-1))
		storedCount := countOrderedLines(s.Env, s.dir, 0)
		reportRow("Lines readable after a burst of 50,000", fmt.Sprint(storedCount), strings.Join(peerCounts, ", "), "", "none lost", storedCount == lineCount)
	})
}

// countReadableLines counts the burst's lines in a response, or in the file that the response names.
func countReadableLines(response string) int {
	var summary struct{ File string }
	if json.NewDecoder(strings.NewReader(response)).Decode(&summary) == nil && summary.File != "" {
		content, _ := os.ReadFile(summary.File)
		response = string(content)
	}
	return strings.Count(response, burstText)
}
