package e2e

import (
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"rnws/lifecycle/cache"
	"rnws/lifecycle/launch"
	"rnws/locks"
	"rnws/supervisor/commands"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/workspace/budget"
)

func TestStatusShowsMemoryAndStateStaysWithinLimit(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	app := fakemetro.New(t, fakemetro.Options{NoScript: true})
	app.Write("api.js", []byte(`globalThis.data = Buffer.alloc(150 << 20, 1); require('http').createServer().listen(process.env.PORT, '127.0.0.1');`))
	app.Write(".rnws/config.json", []byte(`{"services": {"api": {"start": "node api.js"}}}`))
	env.RunUp(app.Root)
	memory := harness.RunJSON[commands.StatusResult](env, app.Root, "status").Projects[0].Memory
	if memory == nil || memory.Metro < 10 || memory.Metro >= 150 || memory.Services < 150 || memory.Total != memory.Metro+memory.Services {
		t.Errorf("expected 10 to 150 MB for Metro, at least 150 MB for the service, and their sum, got %+v", memory)
	}
	assertContains(t, env.MustRun(app.Root, "status"), "memory: ", " MB (Metro ", " MB, services ")

	// The limit leaves 10 MB beside the supervisor's copy of the executable, and the cache has 20 MB.
	limitMegabytes := budget.MeasurePath(string(env.Home)).DiskBytes/1e6 + 10
	cacheDir := cache.GetEntriesDir(launch.GetTempDir(env.Home.ProjectDir(app.Root)))
	entry := make([]byte, 20e6)
	rand.Read(entry)
	monorepo.Add(t, cacheDir, monorepo.Files{"ab/cd": string(entry)})
	monorepo.Add(t, string(env.Home), monorepo.Files{"config.json": fmt.Sprintf(`{"budgets": {"stateMegabytes": %d}}`, limitMegabytes)})
	assertEqual(t, env.MustRun(app.Root, "gc"), "nothing to free")
	assertContains(t, env.Run(app.Root, "status").Stderr, "over its limit")

	env.MustRun(app.Root, "suspend")
	env.WaitUntil("the supervisor has evicted the suspended project's cache", func() (any, bool) {
		logs := env.MustRun(app.Root, "logs")
		return logs, strings.Contains(logs, "rnws removed the Metro cache of app@")
	})
	status := env.Run(app.Root, "status")
	if locks.FileExists(cacheDir) || strings.Contains(status.Stdout+status.Stderr, "memory: ") || strings.Contains(status.Stderr, "over its limit") {
		t.Errorf("expected no cache, no memory line and no warning, got %s", status)
	}
}
