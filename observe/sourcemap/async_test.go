package sourcemap

import (
	"testing"

	"rnws/test/require"
)

func TestProbePatternMatchesThePreloadsStatement(t *testing.T) {
	statement := string(require.RunProgram(t, "../../lifecycle/preload", nil,
		"node", "--eval", "process.stdout.write(require('./probes.cjs').createProbeStatement(12))"))
	if match := probePattern().FindString(statement); match == "" || match != statement {
		t.Errorf("expected probePattern to match all of %q, got %q", statement, match)
	}
}
