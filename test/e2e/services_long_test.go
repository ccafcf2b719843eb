//go:build long && tools

package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/supervisor/commands"
	"rnws/test/adbtest"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

// dataScreen shows the API's data. Its globals send other requests.
const dataScreen = `import { useEffect, useState } from 'react';
import { Text } from 'react-native';

const fetchText = (url: string) => fetch(url).then((response) => response.text(), () => 'unreachable');
Object.assign(globalThis, { fetchText });

export default function Home() {
  const [data, setData] = useState('');
  useEffect(() => void fetchText(process.env.EXPO_PUBLIC_API_URL + '/data').then(setData), []);
  return <Text testID="data">{data}</Text>;
}
`

func TestTwoWorktreesShowTheirOwnData(t *testing.T) {
	env := harness.New(t)
	adbServer := env.StartADB()
	mainDir := env.CopyApp(harness.DemoExpo)
	commitAPI(env, mainDir, monorepo.Files{"app/index.tsx": dataScreen})
	dirs := []string{mainDir, env.AddWorktree(harness.DemoExpo, "other")}
	var reports []commands.ProjectReport
	var phones []*adbtest.Phone
	for index, dir := range dirs {
		env.WriteFile(filepath.Join(dir, "data.txt"), fmt.Sprint("data of worktree ", index))
		phones = append(phones, adbServer.StartPhone("--installed", "host.exp.exponent:expo-go"))
		env.RunUp(dir, "--web")
		reports = append(reports, env.RunUp(dir, "--device", phones[index].Serial))
	}
	fetchFromApp := func(env *harness.Env, device, url string) string {
		env.T.Helper()
		return env.MustRun(mainDir, "eval", "--device", device, fmt.Sprintf("fetchText(%q)", url))
	}

	t.Run("each app shows its own data", func(t *testing.T) {
		env := env.ForTest(t)
		for index, dir := range dirs {
			for _, device := range []string{"web", phones[index].Serial} {
				env.WaitForOutput(fmt.Sprint("data of worktree ", index), dir, "screen", "--device", device)
			}
			assertContains(t, adbServer.RunADB("-s", phones[index].Serial, "reverse", "--list"), fmt.Sprint("tcp:", reports[index].Services[0].Port))
		}
	})

	t.Run("a failed request shows beside the server's error", func(t *testing.T) {
		env := env.ForTest(t)
		fetchFromApp(env, phones[0].Serial, getAPIURL(reports[0])+"/broken")
		env.WaitForOutput("/broken 500", mainDir, "logs", "--level", "warn")
		env.WaitForOutput("[api] Error: no route for /broken", mainDir, "logs", "--level", "warn")
	})

	t.Run("a request to the other worktree's service is reported", func(t *testing.T) {
		env := env.ForTest(t)
		assertContains(t, fetchFromApp(env, "web", getAPIURL(reports[1])+"/data"), "data of worktree 1")
		env.WaitForOutput("another worktree's backend: service api of demo-expo@other", mainDir, "net")
		assertContains(t, env.Run(mainDir, "net").Stderr, "the app sent requests to service api of demo-expo@other")
		assertContains(t, env.Run(mainDir, "diagnose", "--device", "web").Stdout, "high foreign-service: ")
		assertContains(t, fetchFromApp(env, phones[0].Serial, getAPIURL(reports[1])+"/data"), "unreachable")
	})

	t.Run("a listed port is reversed until the release", func(t *testing.T) {
		env := env.ForTest(t)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "data of the user's backend") }))
		defer server.Close()
		assertContains(t, fetchFromApp(env, phones[0].Serial, server.URL), "unreachable")
		env.WaitForLog(mainDir, `list the port in "reversePorts"`)
		env.ReplaceInFile(filepath.Join(mainDir, ".rnws/config.json"), "{", fmt.Sprintf(`{"reversePorts": [%d], `, server.Listener.Addr().(*net.TCPAddr).Port))
		env.WaitUntilContains("data of the user's backend", func() string { return fetchFromApp(env, phones[0].Serial, server.URL) })
		env.MustRun(mainDir, "release", "--device", phones[0].Serial)
		assertEqual(t, len(phones[0].ForTest(t).GetState().Reverses), 0)
	})
}

// The worktrees share one cache directory here, so only the cache keys separate their values.
func TestInliningPluginsNeverServeAnotherWorktreesValue(t *testing.T) {
	env := harness.New(t)
	pluginsDir := t.TempDir()
	install := exec.Command("npm", "install", "--prefix", pluginsDir, "--no-audit", "--ignore-scripts", "--legacy-peer-deps",
		"react-native-dotenv@3.4.11", "babel-plugin-transform-inline-environment-variables@0.4.4")
	if output, err := install.CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, output)
	}
	mainDir := copyMinimalApp(t, env)
	commitAPI(env, mainDir, monorepo.Files{
		"main.js":   `require("./dotenv"); require("./inline");`,
		"dotenv.js": `import {DOTENV_URL} from "@env"; export default "dotenv " + DOTENV_URL;`,
		"inline.js": `module.exports = "inline " + process.env.INLINE_URL;`,
		".env":      "DOTENV_URL=http://from-env-file",
		"babel.config.js": fmt.Sprintf(`const plugin = (name) => require.resolve(name, {paths: [%q]});
			module.exports = {presets: [require.resolve("expo/internal/babel-preset")], plugins: [
				plugin("react-native-dotenv"), [plugin("babel-plugin-transform-inline-environment-variables"), {include: ["INLINE_URL"]}]]};`, pluginsDir),
		".rnws/config.json": `{"services": {"api": {"start": "node api.js"}}, "env": {"DOTENV_URL": "${services.api.url}/dotenv", "INLINE_URL": "${services.api.url}/inline"}}`,
	})
	sharedCacheDir := t.TempDir()
	otherURL := "from-env-file"
	for _, dir := range []string{mainDir, addMinimalWorktree(env, "other")} {
		tempDir := launch.GetTempDir(env.Home.ProjectDir(dir))
		env.RequireNoError(errors.Join(os.MkdirAll(tempDir, 0o700), os.Symlink(sharedCacheDir, filepath.Join(tempDir, "metro-cache"))))
		report := env.RunUp(dir)
		for _, code := range []string{env.FetchBundle(report.Port, "android"), fetchProductionBundle(env, report.Port)} {
			assertBundleContainsOnly(t, code, getAPIURL(report)+"/dotenv", otherURL)
			assertBundleContainsOnly(t, code, getAPIURL(report)+"/inline", otherURL)
		}
		otherURL = getAPIURL(report)
		env.MustRun(dir, "down")
	}
}
