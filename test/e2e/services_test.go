package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"rnws/supervisor/commands"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
)

// apiProgram serves data.txt, and fails every other request.
const apiProgram = `require("http").createServer((request, response) => {
	response.setHeader("Access-Control-Allow-Origin", "*");
	if (request.url === "/data") return response.end(require("fs").readFileSync("data.txt"));
	console.error(new Error("no route for " + request.url).stack);
	response.writeHead(500).end();
}).listen(process.env.PORT, "127.0.0.1");`

const apiConfig = `{"services": {"api": {"start": "node api.js"}}, "env": {"EXPO_PUBLIC_API_URL": "${services.api.url}"}}`

// commitAPI adds a service and files to the app in dir.
func commitAPI(env *harness.Env, dir string, files monorepo.Files) {
	env.WriteFile(filepath.Join(dir, "api.js"), apiProgram)
	env.WriteFile(filepath.Join(dir, ".rnws/config.json"), apiConfig)
	for name, content := range files {
		env.WriteFile(filepath.Join(dir, name), content)
	}
	env.RunGit(dir, "add", "--all")
	env.RunGit(dir, "commit", "--message=Add an API")
}

func getAPIURL(report commands.ProjectReport) string {
	return fmt.Sprint("http://127.0.0.1:", report.Services[0].Port)
}

func fetchProductionBundle(env *harness.Env, port int) string {
	env.T.Helper()
	return env.FetchURL(fmt.Sprintf("http://127.0.0.1:%d/main.bundle?platform=android&dev=false&minify=true", port))
}

func TestServicesOfTwoWorktrees(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	mainDir := copyMinimalApp(t, env)
	commitAPI(env, mainDir, monorepo.Files{
		// The minifier folds the second expression, so that its cache entry no longer contains the URL.
		"main.js":       `require("./shared"); module.exports = [process.env.EXPO_PUBLIC_API_URL, "api-port-" + process.env.EXPO_PUBLIC_API_URL.slice(17)];`,
		"shared.js":     `module.exports = "shared as built";`,
		"main.web.js":   `module.exports = [process.env.APP_MANIFEST];`,
		"app.config.js": `module.exports = ({config}) => ({...config, extra: {api: "manifest " + process.env.EXPO_PUBLIC_API_URL}});`,
		".env.local":    "EXPO_PUBLIC_API_URL=http://from-env-file\nEXPO_PUBLIC_OTHER=other-from-env-file",
	})
	mainReport := env.RunUp(mainDir)
	mainURL := getAPIURL(mainReport)
	assertBundleContainsOnly(t, env.FetchBundle(mainReport.Port, "web"), "manifest "+mainURL, "127.0.0.1:0")
	assertBundleContainsOnly(t, fetchProductionBundle(env, mainReport.Port), mainURL, "from-env-file")
	assertBundleContainsOnly(t, env.FetchBundle(mainReport.Port, "android"), "other-from-env-file", "http://from-env-file")
	replaceInCacheEntries(env, mainDir, "shared as built", "shared as taken")
	worktreeDir := addMinimalWorktree(env, "seeded")
	report := env.RunUp(worktreeDir)
	worktreeURL := getAPIURL(report)

	t.Run("the cache is seeded, and each bundle has only its own URL", func(t *testing.T) {
		env := env.ForTest(t)
		for _, code := range []string{env.FetchBundle(report.Port, "android"), fetchProductionBundle(env, report.Port)} {
			assertBundleContainsOnly(t, code, "shared as taken", "shared as built")
			assertBundleContainsOnly(t, code, worktreeURL, mainURL)
			assertEqual(t, strings.Contains(code, fmt.Sprint("api-port-", mainReport.Services[0].Port)), false)
		}
		assertBundleContainsOnly(t, env.FetchBundle(report.Port, "web"), "manifest "+worktreeURL, mainURL)
	})

	t.Run("status and logs show the service", func(t *testing.T) {
		env := env.ForTest(t)
		service := env.GetStatus(mainDir).Services[0]
		assertContains(t, env.MustRun(mainDir, "status", "--json"), fmt.Sprintf(`"services":[{"name":"api","state":"ready","port":%d,"pid":%d}]`, service.Port, service.PID))
		response, err := http.Get(mainURL + "/missing")
		env.RequireNoError(err)
		response.Body.Close()
		events := env.WaitForLog(mainDir, "no route for /missing", "--source", "service", "--level", "error")
		assertContains(t, events[0].Text, "[api] Error: no route", "api.js:4")
	})

	t.Run("a suspension stops the service, and a wake starts it on the same port", func(t *testing.T) {
		env := env.ForTest(t)
		env.MustRun(worktreeDir, "suspend")
		assertEqual(t, fakemetro.IsListening(report.Services[0].Port), false)
		assertBundleContainsOnly(t, env.FetchBundle(report.Port, "android"), worktreeURL, mainURL)
		assertEqual(t, fakemetro.IsListening(report.Services[0].Port), true)
	})

	t.Run("the next supervisor adopts the service, and down stops it", func(t *testing.T) {
		env := env.ForTest(t)
		env.KillProcess(env.GetSupervisorPID())
		assertEqual(t, env.GetStatus(mainDir).Services[0].PID, mainReport.Services[0].PID)
		assertContains(t, env.MustRun(mainDir, "down"), fmt.Sprintf("service api: every process has ended, and port %d is free", mainReport.Services[0].Port))
	})
}
