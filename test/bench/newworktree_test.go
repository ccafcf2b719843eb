//go:build bench && linux

package bench

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"rnws/test/fakemetro"
	"rnws/test/harness"
)

// newWorktreeCase measures the time from `git worktree add` to a bundle or a screen.
type newWorktreeCase struct {
	workload       string
	createRepo     func(*harness.Env) (mainDir string) // its dependencies are installed
	appDirectory   string                              // relative to the worktree
	installCommand string
	floorCommand   string // the fastest way to get node_modules without any check; $MAIN is the main checkout
	startCommand   string
	bundlePath     string
	isWeb          bool
}

const (
	expoBundlePath = "/.expo/.virtual-metro-entry.bundle?dev=true&minify=false&lazy=true&platform="
	// The benchmark has no network, so npm reads its cache, which `make modules` has filled.
	npmInstallCommand   = "npm ci --offline --no-audit --no-fund"
	parallelCopyCommand = `mkdir node_modules && cd "$MAIN/node_modules" && ls -A | xargs -P 8 -n 4 cp -R -t "$OLDPWD/node_modules"`
)

func init() {
	demo := newWorktreeCase{
		workload: "the first Android bundle", createRepo: func(env *harness.Env) string { return env.CopyApp(harness.DemoExpo) },
		installCommand: npmInstallCommand, floorCommand: parallelCopyCommand, startCommand: "npm start -- --localhost", bundlePath: expoBundlePath + "android",
	}
	registerRow(21, "new-android", demo.measureRow)

	web := demo
	web.workload = "the first web screen"
	web.bundlePath = expoBundlePath + "web&transform.engine=hermes&unstable_transformProfile=hermes-stable"
	web.isWeb = true
	registerRow(22, "new-web", web.measureRow)

	registerRow(23, "new-pnpm", newWorktreeCase{
		workload: "the first Android bundle, pnpm monorepo", createRepo: createPNPMMonorepo, appDirectory: "apps/mobile",
		installCommand: pnpmInstallCommand, floorCommand: pnpmInstallCommand, startCommand: "pnpm start --localhost", bundlePath: demo.bundlePath,
	}.measureRow)

	registerRow(24, "new-bare", newWorktreeCase{
		workload: "the first Android bundle, bare app", createRepo: func(env *harness.Env) string { return env.CopyApp(harness.BareApp) },
		installCommand: npmInstallCommand, floorCommand: parallelCopyCommand, startCommand: "npm start -- --host 127.0.0.1",
		bundlePath: "/index.bundle?platform=android&dev=true&minify=false&lazy=true",
	}.measureRow)
}

// newWorktreeFixture creates each worktree at the same path and with the same port, which both occur in a bundle.
type newWorktreeFixture struct {
	*harness.Env
	newWorktreeCase
	mainDir, worktreeDir, appDir string
	port                         int
	metroTempDir                 string            // contains the cache of the Metros that rnws does not start
	modules                      map[string]string // each runner's last bundle
}

func (c newWorktreeCase) measureRow(t *testing.T) {
	env := harness.New(t)
	f := &newWorktreeFixture{Env: env, newWorktreeCase: c, mainDir: c.createRepo(env), port: fakemetro.ReservePortRange(), metroTempDir: t.TempDir(), modules: map[string]string{}}
	f.worktreeDir = filepath.Join(t.TempDir(), "feature")
	f.appDir = filepath.Join(f.worktreeDir, c.appDirectory)

	mainAppDir := filepath.Join(f.mainDir, c.appDirectory)
	env.RemoveMetroCache(mainAppDir)
	f.loadApp(mainAppDir, f.runUp(mainAppDir, f.port+1))
	env.MustRun(mainAppDir, "down")

	rounds := 3
	if testing.Short() {
		rounds = 1
	}
	baselineName := "`" + strings.Split(c.installCommand, " --")[0] + "`, `" + strings.Split(c.startCommand, " --")[0] + "`, a cold build"
	// The first round runs the baseline before the floor, which needs its cache.
	measurements := measureMedians(rounds,
		f.newRunner("rnws", func() func() {
			f.runUp(f.appDir, f.port)
			return func() {}
		}),
		f.newRunner(baselineName, func() func() { return f.startManually(c.installCommand) }),
		f.newRunner("floor", func() func() { return f.startManually(c.floorCommand) }),
	)
	if f.modules["rnws"] != f.modules[baselineName] {
		t.Fatalf("the modules of rnws's bundle (%d bytes) differ from those of the cold bundle (%d bytes)", len(f.modules["rnws"]), len(f.modules[baselineName]))
	}
	reportComparison("`git worktree add` to "+c.workload+", same bytes", newSpeedupTarget(7), measurements[:2])
	reportComparison("Its floor without rnws: an unchecked copy or install, the start script, a warm cache", newSpeedupTarget(7), []measurement{measurements[2], measurements[1]})
}

// newRunner returns a runner that adds the worktree, calls startMetro and loads the app.
func (f *newWorktreeFixture) newRunner(name string, startMetro func() (stopMetro func())) runner {
	return runner{name, func() time.Duration {
		if name != "floor" && name != "rnws" {
			f.RequireNoError(os.RemoveAll(f.metroTempDir))
		}
		f.RequireNoError(os.MkdirAll(f.metroTempDir, 0o700))
		f.RemoveMetroCache(f.appDir)
		syscall.Sync() // the previous run's writes must not slow this one

		startTime := time.Now()
		f.RunGit(f.mainDir, "worktree", "add", "--detach", f.worktreeDir)
		stopMetro := startMetro()
		f.loadApp(f.appDir, f.port)
		elapsed := time.Since(startTime)

		// rnws adds a stamp before the first module, and its script after the last.
		bundle := harness.RemoveSnapshotID(f.fetchBundle(f.port))
		f.modules[name] = sortCSSModuleLines(bundle[:strings.LastIndex(bundle, "\n__d(")])
		f.MustRun(f.appDir, "down")
		stopMetro()
		f.RunGit(f.mainDir, "worktree", "remove", "--force", f.worktreeDir)
		return elapsed
	}}
}

// sortCSSModuleLines sorts the lines of each CSS module in bundle. Expo writes their class names in a random order, so
// that even two cold web bundles differ.
func sortCSSModuleLines(bundle string) string {
	modules := strings.Split(bundle, "\n__d(")
	for index, module := range modules {
		if strings.HasSuffix(module, `.module.css");`) {
			lines := strings.Split(strings.ReplaceAll(module, ",\n", "\n"), "\n")
			slices.Sort(lines)
			modules[index] = strings.Join(lines, "\n")
		}
	}
	return strings.Join(modules, "\n__d(")
}

func (f *newWorktreeFixture) runUp(dir string, port int) int {
	args := []string{"--port", strconv.Itoa(port)}
	if f.isWeb {
		args = append(args, "--web")
	}
	f.T.Log(dir, f.RunUp(dir, args...).Stages)
	return port
}

// loadApp fetches the bundle or, on the web, waits for the first render. rnws opens the browser for every runner.
func (f *newWorktreeFixture) loadApp(dir string, port int) {
	if !f.isWeb {
		f.fetchBundle(port)
	} else if len(f.GetStatus(dir).Bindings) == 0 {
		f.runUp(dir, port)
	}
}

func (f *newWorktreeFixture) fetchBundle(port int) string {
	response, err := http.Get("http://127.0.0.1:" + strconv.Itoa(port) + f.bundlePath)
	f.RequireNoError(err)
	defer response.Body.Close()
	code, err := io.ReadAll(response.Body)
	f.RequireNoError(err)
	assertContains(f.T, "the bundle", string(code), "\n__d(")
	return string(code)
}

// startManually runs installCommand and the start script in the worktree, and waits until Metro is ready.
func (f *newWorktreeFixture) startManually(installCommand string) (stopMetro func()) {
	environ := slices.Concat(f.Environ, []string{"TMPDIR=" + f.metroTempDir, "MAIN=" + f.mainDir})
	runShellCommand(f.T, f.worktreeDir, environ, installCommand)
	cmd := exec.Command("sh", "-c", f.startCommand+" --port "+strconv.Itoa(f.port))
	cmd.Dir, cmd.Env = f.appDir, environ
	return startAndWaitUntilReady(f.Env, cmd, f.port)
}

func runShellCommand(t testing.TB, dir string, environ []string, command string) {
	t.Helper()
	cmd := exec.Command("sh", "-c", command)
	cmd.Dir, cmd.Env = dir, environ
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s failed: %v\n%s", command, err, output)
	}
}
