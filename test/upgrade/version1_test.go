package upgrade

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/harness"
	"rnws/test/require"
)

func TestVersion1RepliesAreUnchanged(t *testing.T) {
	for name, command := range map[string]string{
		"logs":         "logs --limit 1000",
		"errors":       "errors --since 1",
		"net":          "net",
		"net-show":     "net show 286",
		"timeline":     "timeline --span checkout",
		"flow-list":    "flow list",
		"flow-history": "flow history",
	} {
		t.Run(name, func(t *testing.T) {
			state := restoreVersion1(t)
			var expected any
			require.NoError(t, json.Unmarshal(state.readFile("replies/"+name+".json"), &expected))
			actual := harness.RunJSON[any](state.env, state.root, strings.Fields(command)...)
			assertContainsJSON(t, name, actual, expected)
		})
	}
}

func TestVersion1MetroIsAdopted(t *testing.T) {
	state := restoreVersion1(t)
	status := state.env.GetStatus(state.root)
	actual := convertToJSONValue(t, status)
	expected := map[string]any{"state": "ready", "owner": "rnws", "port": float64(state.port), "pid": float64(state.metroPID)}
	assertContainsJSON(t, "status", actual, expected)
}

func TestVersion1PortIsReused(t *testing.T) {
	state := restoreVersion1(t)
	state.env.MustRun(state.root, "down")
	if port := state.env.RunUp(state.root).Port; port != state.port {
		t.Errorf("port after down and up = %d, expected the stored port %d", port, state.port)
	}
}

func TestVersion1BindingIsRestored(t *testing.T) {
	state := restoreVersion1(t)
	const binding = "Pixel (127.0.0.1:15555): held by session demo-expo@shop"
	if output := state.env.MustRun(state.root, "status"); !strings.Contains(output, binding) {
		t.Errorf("status = %q, expected it to contain %q", output, binding)
	}
}

func TestVersion1ArtifactsAndProjectFilesAreUnchanged(t *testing.T) {
	state := restoreVersion1(t)
	state.env.MustRun(state.root, "flow", "check")
	for archivePath, path := range map[string]string{
		version1ProjectDir + "/artifacts/20270108-204124-screenshot-2131968817.png": filepath.Join(
			state.env.Home.ProjectDir(state.root), "artifacts", "20270108-204124-screenshot-2131968817.png"),
		"shop/.rnws/baselines/home.android.png": filepath.Join(state.root, ".rnws", "baselines", "home.android.png"),
		"shop/.rnws/e2e/count/lock.json":        filepath.Join(state.root, ".rnws", "e2e", "count", "lock.json"),
	} {
		content, err := os.ReadFile(path)
		if err != nil || string(content) != string(state.readFile(archivePath)) {
			t.Errorf("%s differs from %s in the archive (read error: %v)", path, archivePath, err)
		}
	}
}

func convertToJSONValue(t *testing.T, value any) (converted any) {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(data, &converted))
	return converted
}

// assertContainsJSON allows actual to have additional object members, and additional elements at the end of an array.
func assertContainsJSON(t *testing.T, path string, actual, expected any) {
	t.Helper()
	switch expected := expected.(type) {
	case map[string]any:
		members, _ := actual.(map[string]any)
		for name, value := range expected {
			assertContainsJSON(t, path+"."+name, members[name], value)
		}
	case []any:
		elements, isArray := actual.([]any)
		if !isArray || len(elements) < len(expected) {
			t.Fatalf("%s = %.500s, expected an array of at least %d elements", path, fmt.Sprint(actual), len(expected))
		}
		for index, value := range expected {
			assertContainsJSON(t, fmt.Sprintf("%s[%d]", path, index), elements[index], value)
		}
	default:
		if actual != expected {
			t.Errorf("%s = %v, expected %v", path, actual, expected)
		}
	}
}
