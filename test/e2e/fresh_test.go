package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/observe/freshness"
	"rnws/observe/wait"
	"rnws/test/harness"
)

func getFreshness(env *harness.Env, dir string) freshness.CheckResult {
	env.T.Helper()
	runtimes := env.GetStatus(dir).Runtimes
	if len(runtimes) == 1 {
		return runtimes[0].Code
	}
	return freshness.CheckResult{}
}

// waitForWarning waits until `rnws eval` succeeds with a warning that contains all of parts.
func waitForWarning(t *testing.T, env *harness.Env, dir string, parts ...string) {
	t.Helper()
	var result harness.Result
	env.WaitUntil(fmt.Sprintf("the stderr of eval contains %q", parts), func() (any, bool) {
		result = env.Run(dir, "eval", "1")
		return result, result.ExitCode == 0 && containsAll(result.Stderr, parts...)
	})
	assertEqual(t, result.Stdout, "1\n")
}

const cardFile = "src/Card.tsx"

// cardEditor edits cardFile while the demo is running.
type cardEditor struct {
	fixture
	originalSource string
}

// newCardEditor waits until the app is fresh. When t ends, it restores cardFile and otherFiles.
func newCardEditor(t *testing.T, env *harness.Env, dir string, otherFiles ...string) cardEditor {
	t.Helper()
	editor := cardEditor{fixture: fixture{env.ForTest(t), dir}}
	source, err := os.ReadFile(filepath.Join(dir, cardFile))
	editor.RequireNoError(err)
	editor.originalSource = string(source)
	editor.waitUntilFresh()
	editor.restoreSourceOnCleanup(append(otherFiles, cardFile)...)
	return editor
}

// saveWith writes the original source of cardFile, followed by code.
func (e cardEditor) saveWith(code string) { e.writeFile(cardFile, e.originalSource+code+"\n") }

// checkFreshness tests freshness tracking on any platform.
func checkFreshness(t *testing.T, env *harness.Env, dir string) {

	t.Run("a newly loaded app is fresh, and commands print no warning", func(t *testing.T) {
		env := env.ForTest(t)
		fixture{env, dir}.waitUntilFresh()
		assertContains(t, env.MustRun(dir, "status"), "code is fresh")
		assertEqual(t, containsAll(env.Run(dir, "eval", "1").Stderr, "warning"), false)
	})
	t.Run("the app is fresh only after the last of several saves", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		for round := range 4 {
			for supersededSave := range round {
				editor.saveWith(fmt.Sprintf("globalThis.saved = 'soon replaced %d';", supersededSave))
			}
			editor.saveWith(fmt.Sprintf("globalThis.saved = %d;", round))
			editor.waitUntilFresh()
			assertEqual(t, env.MustRun(dir, "eval", "saved"), strconv.Itoa(round))
		}
		assertEqual(t, env.WaitForLog(dir, "Fast Refresh: src/Card.tsx")[0].Source, "rnws")
	})
	t.Run("unimported and unchanged files are ignored", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir, "src/unused.ts", "app/notes.md")
		const envAccessCode = "globalThis.saved = process.env.EXPO_PUBLIC_NAME;" // makes Expo add a require.context on the project root
		editor.saveWith(envAccessCode)
		editor.waitUntilFresh()
		editor.writeFile("src/unused.ts", "not even code")
		editor.writeFile("app/notes.md", "")
		editor.saveWith(envAccessCode)
		assertEqual(t, getFreshness(env, dir).State, freshness.Fresh)
	})
	t.Run("a file is tracked while it is imported", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir, "src/extra.ts")
		editor.writeFile("src/extra.ts", "globalThis.extra = 1;")
		editor.saveWith("import './extra';")
		editor.waitUntilFresh()
		editor.writeFile("src/extra.ts", "globalThis.extra = 2;")
		editor.waitUntilFresh()
		assertEqual(t, env.MustRun(dir, "eval", "extra"), "2")
		editor.saveWith("")
		editor.waitUntilFresh()
		editor.writeFile("src/extra.ts", "globalThis.extra = 3;")
		assertEqual(t, getFreshness(env, dir).State, freshness.Fresh)
	})
	t.Run("a rename from an older file is detected", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		editor.writeFile("older", editor.originalSource+"globalThis.saved = 'older';\n")
		olderPath := filepath.Join(dir, "older")
		oldModTime := time.Now().AddDate(-1, 0, 0)
		assertEqual(t, os.Chtimes(olderPath, oldModTime, oldModTime), nil)
		assertEqual(t, os.Rename(olderPath, filepath.Join(dir, cardFile)), nil)
		editor.waitUntilFresh()
		assertEqual(t, env.MustRun(dir, "eval", "saved"), `"older"`)
	})
	t.Run("a build error is reported until it is fixed", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		editor.saveWith("const = ;")
		waitForWarning(t, env, dir, "code is stale: the app does not build", "Card.tsx")
		assertContains(t, env.MustFail(wait.ErrNotMet, dir, "wait", "--fresh", "--timeout", "60s").Message, "does not build")
		assertContains(t, env.MustRun(dir, "errors"), "build: ", "Card.tsx")
		editor.saveWith("")
		editor.waitUntilFresh()
		assertEqual(t, strings.Contains(env.MustRun(dir, "errors"), "uncaught: TransformError"), false)
	})
	t.Run("an update that throws is not fresh", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		env.MustRun(dir, "eval", "globalThis.saved = true")
		editor.saveWith("if (globalThis.saved) throw new Error('on purpose');")
		waitForWarning(t, env, dir, "the new code of src/Card.tsx threw")
		editor.saveWith("")
		editor.waitUntilFresh()
	})
	t.Run("a new route is tracked", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir, "app/added.tsx")
		editor.writeFile("app/added.tsx", "export default function Added() { return null; }")
		editor.waitUntilFresh()
		assertEqual(t, env.MustRun(dir, "eval", "[...__r.getModules().values()].some((m) => m.verboseName === 'app/added.tsx')"), "true")
	})
	t.Run("an edit is deferred while Fast Refresh is disabled", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		const hmrClient = "[...__r.getModules().values()].find((m) => /async-require.hmr.ts$/.test(m.verboseName)).publicModule.exports.default"
		env.MustRun(dir, "eval", hmrClient+".disable()")
		editor.saveWith("globalThis.saved = 'held';")
		waitForWarning(t, env, dir, "code is stale: Fast Refresh is off")
		env.MustRun(dir, "eval", hmrClient+".enable()")
		editor.waitUntilFresh()
		assertEqual(t, env.MustRun(dir, "eval", "saved"), `"held"`)
	})
}

func TestFreshnessOnPhone(t *testing.T) {
	t.Parallel()
	checkFreshnessOnPhone(t)
}

func checkFreshnessOnPhone(t *testing.T, phoneFlags ...string) {
	env, dir, _ := startApp(t, harness.DemoExpo, phoneFlags...)
	checkFreshness(t, env, dir)
	t.Run("after a Metro restart, an edit requires a reload", func(t *testing.T) {
		env := env.ForTest(t)
		editor := newCardEditor(t, env, dir)
		editor.saveWith("globalThis.saved = 'held';")
		editor.waitUntilFresh()
		env.MustRun(dir, "restart")
		waitForWarning(t, env, dir, "the next edit will not arrive", "rnws reload")
		env.ReplaceInFile(filepath.Join(dir, "src", "Card.tsx"), "'held'", "'reloaded'")
		status := getFreshness(env, dir)
		assertEqual(t, status.State, freshness.Stale)
		assertEqual(t, strings.Join(status.Files, " "), "src/Card.tsx")
		assertEqual(t, env.MustRun(dir, "eval", "saved"), `"held"`)
		assertContains(t, env.MustRun(dir, "wait", "--fresh", "--timeout", "120s"), "the app was reloaded")
		assertEqual(t, env.MustRun(dir, "eval", "saved"), `"reloaded"`)
	})
}
