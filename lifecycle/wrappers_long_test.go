//go:build long && unix

package lifecycle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/test/fakemetro"
)

func TestPreloadLoadsThroughRealTaskRunners(t *testing.T) {
	toolsDir := t.TempDir()
	installCmd := exec.Command("npm", "install", "--prefix", toolsDir, "--no-audit", "turbo@2", "nx", "cross-env", "dotenv-cli", "concurrently")
	if output, err := installCmd.CombinedOutput(); err != nil {
		t.Fatalf("npm install failed: %v; output: %s", err, output)
	}
	const metroCommand = "node " + expoCLI + " start --android --port 1"
	for name, script := range map[string]string{
		"turbo":        "turbo run dev --env-mode=strict",
		"nx":           "nx run app:dev",
		"make":         "make dev",
		"cross-env":    "cross-env NODE_OPTIONS=--no-warnings " + metroCommand,
		"dotenv-cli":   "dotenv -o -e options.env -- " + metroCommand,
		"concurrently": "concurrently 'sleep 600' npm:dev",
	} {
		t.Run(name, func(t *testing.T) {
			app := newTestEnv(t).newApp(fakemetro.Options{Expo: true, Script: script})
			app.Write("package.json", fmt.Appendf(nil, `{"name":"app","packageManager":"npm@10.8.2","nx":{},"scripts":{"start":%q,"dev":%q}}`, script, metroCommand))
			app.Write("package-lock.json", []byte(`{"lockfileVersion":3,"packages":{}}`))
			app.Write("turbo.json", []byte(`{"tasks":{"dev":{"cache":false,"persistent":true}}}`))
			app.Write("nx.json", []byte(`{}`))
			app.Write("Makefile", []byte("dev:\n\tNODE_OPTIONS=--no-warnings "+metroCommand+"\n"))
			app.Write("options.env", []byte("NODE_OPTIONS=--no-warnings\n"))
			app.assertNoError(os.Symlink(filepath.Join(toolsDir, "node_modules", "nx"), filepath.Join(app.Root, "node_modules", "nx")))
			app.mustUp(launch.Options{Environ: []string{
				"PATH=" + filepath.Join(toolsDir, "node_modules", ".bin") + ":" + os.Getenv("PATH"),
				"TURBO_TELEMETRY_DISABLED=1", "TURBO_NO_UPDATE_NOTIFIER=1", "NX_NO_CLOUD=true", "NX_DAEMON=true", "npm_config_offline=true",
			}})
			args := app.ListStarts()[0].Args
			app.assertTrue(slices.Equal(args, []string{"start", "--port", strconv.Itoa(app.firstPort), "--localhost"}), "Metro arguments = %q, expected start with the assigned port and --localhost", args)

			members, err := app.metro.child.Tree.ListMembers()
			app.assertNoError(err)
			app.mustDown()
			for _, member := range members {
				app.assertTrue(!member.IsAlive(), "%s (pid %d) is still running", member.Name, member.PID)
			}
			app.assertCleanedUp()
		})
	}
}
