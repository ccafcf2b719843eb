//go:build bench && linux

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rnws/test/harness"
	"rnws/test/require"
)

// metroPort is the port on which every peer looks for Metro first. The benchmark has its own network namespace.
const metroPort = 8081

type toolCall struct {
	tool string
	args harness.Args
}

// server is an MCP server, with its tool call for each workload.
type server struct {
	name, version string // the npm package's name and version
	program       []string
	connect       toolCall // empty if the server connects automatically
	evaluate      func(expression string) toolCall
	logs          func(lineCount int) toolCall
	tree          toolCall

	command func() *exec.Cmd
	agent   *harness.Agent
}

// argentDevice can be any id: Argent uses the only device that is connected to Metro.
const argentDevice = "emulator-5554"

func listPeers() []*server {
	return []*server{{
		name: "metro-mcp", version: "0.15.0", program: []string{"metro-mcp"},
		evaluate: func(code string) toolCall { return toolCall{"evaluate_js", harness.Args{"expression": code}} },
		logs:     func(lineCount int) toolCall { return toolCall{"get_console_logs", harness.Args{"limit": lineCount}} },
		tree:     toolCall{"get_component_tree", harness.Args{"structureOnly": true}},
	}, {
		name: "@swmansion/argent", version: "0.25.2", program: []string{"argent", "mcp"},
		connect: toolCall{"debugger-connect", harness.Args{"port": metroPort, "device_id": argentDevice}},
		evaluate: func(code string) toolCall {
			return toolCall{"debugger-evaluate", harness.Args{"port": metroPort, "device_id": argentDevice, "expression": code}}
		},
		logs: func(int) toolCall {
			return toolCall{"debugger-log-registry", harness.Args{"port": metroPort, "device_id": argentDevice}}
		},
		tree: toolCall{"debugger-component-tree", harness.Args{"port": metroPort, "device_id": argentDevice}},
	}, {
		name: "react-native-ai-debugger", version: "2.12.3", program: []string{"react-native-ai-devtools"},
		connect:  toolCall{"scan_metro", harness.Args{}},
		evaluate: func(code string) toolCall { return toolCall{"execute_in_app", harness.Args{"expression": code}} },
		logs:     func(lineCount int) toolCall { return toolCall{"get_logs", harness.Args{"maxLogs": lineCount}} },
		tree:     toolCall{"get_component_tree", harness.Args{}},
	}}
}

func getPeersDir() string {
	cache, _ := os.UserCacheDir() // the harness fails the run if there is no cache directory
	return filepath.Join(cache, "rnws-bench-peers")
}

// installPeers installs the missing peers without running their install scripts.
func installPeers() error {
	var missingPackages []string
	for _, peer := range listPeers() {
		manifest, _ := os.ReadFile(filepath.Join(getPeersDir(), "node_modules", peer.name, "package.json"))
		if !strings.Contains(string(manifest), `"version": "`+peer.version+`"`) {
			missingPackages = append(missingPackages, peer.name+"@"+peer.version)
		}
	}
	if len(missingPackages) == 0 {
		return nil
	}
	install := exec.Command("npm", "install", "--prefix", getPeersDir(), "--ignore-scripts", "--save-exact", "--no-audit", "--no-fund")
	install.Args = append(install.Args, missingPackages...)
	if out, err := install.CombinedOutput(); err != nil {
		return fmt.Errorf("install the peers: %w\n%s", err, out)
	}
	return nil
}

// getMarkerVariable returns the environment entry that identifies every process of a peer, including its daemons.
func (srv *server) getMarkerVariable() string { return "BENCH_PEER=" + srv.name }

// prepare creates a separate home directory for a peer, and passes only PATH from the user's environment.
func (srv *server) prepare(t testing.TB, dir string) {
	home, err := os.MkdirTemp("", "peer-")
	require.NoError(t, err)
	t.Cleanup(func() {
		for _, p := range findProcessesByEnv(srv.getMarkerVariable()) {
			_ = p.Kill() // the process may have exited
		}
		_ = os.RemoveAll(home)
	})
	srv.command = func() *exec.Cmd {
		cmd := exec.Command(filepath.Join(getPeersDir(), "node_modules", ".bin", srv.program[0]), srv.program[1:]...)
		cmd.Dir, cmd.Env = dir, []string{
			"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + home, srv.getMarkerVariable(), "ADB_SERVER_SOCKET=tcp:127.0.0.1:1",
			"DO_NOT_TRACK=1", "ARGENT_TELEMETRY=0", "EXECBRO_TELEMETRY=false",
		}
		return cmd
	}
}
