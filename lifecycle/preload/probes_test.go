package preload

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// probeReport is the output of testdata/instrument.cjs for one variant, as line numbers of functions.
type probeReport struct{ Executed, Unprobed, Worklets []int }

func listMarkedLines(t *testing.T, suffix string) (lineNumbers []int) {
	t.Helper()
	source, err := os.ReadFile("testdata/functions.tsx")
	if err != nil {
		t.Fatal(err)
	}
	for index, line := range strings.Split(string(source), "\n") {
		if strings.HasSuffix(strings.TrimSpace(line), suffix) {
			lineNumbers = append(lineNumbers, index+1)
		}
	}
	return lineNumbers
}

// The script also checks that the probes change neither the module's results nor the target of any mapping.
func TestProbesReportExactlyTheExecutedFunctions(t *testing.T) {
	script, err := filepath.Abs("testdata/instrument.cjs")
	if err != nil {
		t.Fatal(err)
	}
	for app, variants := range map[string][]string{"demo-expo": {"android", "android+compiler", "web"}, "test/bare-app": {"ios"}} {
		cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, variants...)...)
		cmd.Dir = filepath.Join("../..", app)
		cmd.Env = append(os.Environ(), "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1")
		cmd.Stderr = t.Output()
		output, err := cmd.Output()
		var reports map[string]probeReport
		if err != nil || json.Unmarshal(output, &reports) != nil {
			t.Fatalf("%s: expected a report, got %q and error %v", app, output, err)
		}
		for _, variant := range variants {
			expected := probeReport{Executed: listMarkedLines(t, "// runs")}
			if app == "demo-expo" {
				expected.Worklets = listMarkedLines(t, "// worklet")
			}
			if strings.HasSuffix(variant, "+compiler") {
				expected.Unprobed = listMarkedLines(t, "onFocus={() => {}}") // regenerated without any source position
			}
			actual := reports[variant]
			if !slices.Equal(actual.Executed, expected.Executed) || !slices.Equal(actual.Unprobed, expected.Unprobed) || !slices.Equal(actual.Worklets, expected.Worklets) {
				t.Errorf("%s for %s: expected %+v, got %+v", app, variant, expected, actual)
			}
		}
	}
}
