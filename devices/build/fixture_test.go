//go:build unix

package build

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/internal/op"
	"rnws/test/monorepo"
	"rnws/test/require"
	"rnws/workspace"
)

// fakeGradlew logs its start, blocks while the file "block" exists, and writes an APK that contains the native project's
// settings.
const fakeGradlew = `#!/bin/sh
echo $$ >>"$CONTROL_DIR/builds"
while [ -e "$CONTROL_DIR/block" ]; do sleep 0.05; done
out=app/build/outputs/apk/debug
variant=${1#app:assemble}
mkdir -p $out && cat settings.gradle >$out/app.apk
echo '{"applicationId":"com.example.app","variantName":"'$variant'","elements":[{"outputFile":"app.apk"}]}' >$out/output-metadata.json
`

const appDir = "apps/mobile/"

// fakeExpoFiles stand in for the Expo packages, which take seconds to run. The long tests use the real ones.
var fakeExpoFiles = monorepo.Files{
	".gitignore":               "/apps/mobile/android\n",
	"package.json":             `{"workspaces":["apps/*"]}`,
	appDir + "package.json":    `{"name":"mobile","dependencies":{"expo":"*","camera":"*"}}`,
	appDir + "app.json":        `{"expo":{"name":"First","icon":"./icon.png","plugins":["./plugins/a.js","./plugins/b.js"]}}`,
	appDir + "icon.png":        "icon",
	appDir + "src/App.tsx":     "export default 1",
	appDir + "plugins/a.js":    "// expo/config-plugins\nmodule.exports = () => [require('../lib/lazy'), process.env.MAPS_KEY]",
	appDir + "plugins/b.js":    "",
	appDir + "plugins/res.xml": "<a/>",
	appDir + "lib/lazy.js":     "",

	"node_modules/camera/package.json":         `{"version":"1.0.0"}`,
	"node_modules/camera/android/build.gradle": "",
	"node_modules/camera/android/Camera.kt":    "class Camera",
	"node_modules/camera/cpp/frame.cpp":        "",
	"node_modules/camera/src/index.ts":         "",
	"node_modules/camera/src/NativeCamera.ts":  "",

	"node_modules/expo/package.json": `{"version":"57.0.0"}`,
	"node_modules/expo/config.js": `exports.getConfig = (root) => {
		const exp = JSON.parse(require('fs').readFileSync(root + '/app.json', 'utf8')).expo;
		for (const plugin of exp.plugins ?? []) require(root + '/' + plugin);
		return { exp: { ...exp, slug: process.env.APP_VARIANT } };
	};`,
	"node_modules/expo/bin/cli": `const fs = require('fs');
		fs.appendFileSync(process.env.CONTROL_DIR + '/prebuilds', process.pid + '\n');
		if (process.argv.includes('--clean')) fs.rmSync('android', { recursive: true, force: true });
		fs.mkdirSync('android');
		if (process.env.PREBUILD_APP_JSON && !fs.readFileSync('app.json', 'utf8').includes(process.env.PREBUILD_APP_JSON)) fs.writeFileSync('app.json', process.env.PREBUILD_APP_JSON);
		fs.writeFileSync('android/gradlew', ` + fmt.Sprintf("%q", fakeGradlew) + `, { mode: 0o755 });
		fs.writeFileSync('android/settings.gradle', require(process.cwd() + '/app.json').expo.name);`,
	"node_modules/@expo/fingerprint/package.json": `{"version":"1.0.0"}`,
	"node_modules/@expo/fingerprint/index.js": `exports.DEFAULT_IGNORE_PATHS = ['**/node_modules/**/node_modules/**', '**/node_modules/camera/cpp/{libs,out}/**/*'];
	exports.createFingerprintAsync = async (root) => {
		require('fs').appendFileSync(process.env.CONTROL_DIR + '/discoveries', process.pid + '\n');
		const ids = process.env.BREAK_AUTOLINKING ? [] : ['expoAutolinkingConfig:android', 'rncoreAutolinkingConfig:android'];
		const sources = ids.map((id) => ({ type: 'contents', id, contents: root, reasons: [id] }));
		return { hash: 'provider-key', sources: [...sources, { type: 'dir', filePath: '../../node_modules/camera/android', reasons: ['a'] }] };
	};`,
}

// machine is a state directory and a repository, whose worktrees share a build cache.
type machine struct {
	t          *testing.T
	home       workspace.Home
	cache      *buildcache.Cache
	mainDir    string
	controlDir string // the fake tools log their runs here
}

func newMachine(t *testing.T, fileSets ...monorepo.Files) *machine {
	m := &machine{t: t, home: workspace.Home(t.TempDir()), controlDir: t.TempDir(), mainDir: monorepo.New(t, fileSets...)}
	m.cache = buildcache.New(m.home)
	monorepo.Commit(t, m.mainDir)
	return m
}

// listRuns returns the process IDs in the log of a fake tool: builds, prebuilds or discoveries.
func (m *machine) listRuns(name string) []string {
	log, _ := os.ReadFile(filepath.Join(m.controlDir, name)) // there is no log before the first run
	return strings.Fields(string(log))
}

func (m *machine) requireRunCount(name string, expected int) {
	m.t.Helper()
	if runCount := len(m.listRuns(name)); runCount != expected {
		m.t.Fatalf("expected %d %s, got %d", expected, name, runCount)
	}
}

// blockBuilds makes each build block until resume is called.
func (m *machine) blockBuilds() (resume func()) {
	monorepo.Add(m.t, m.controlDir, monorepo.Files{"block": ""})
	return func() { require.NoError(m.t, os.Remove(filepath.Join(m.controlDir, "block"))) }
}

type fakeDriver struct {
	devices.Driver
	abi string
}

func (d fakeDriver) ListABIs(context.Context, string) ([]string, error) { return []string{d.abi}, nil }

// checkout is a worktree of a machine. It records what its calls report.
type checkout struct {
	Request
	op.Reporter
	t *testing.T

	mu       sync.Mutex
	messages []string
}

func (m *machine) addWorktree(name string) *checkout {
	dir := filepath.Join(monorepo.New(m.t), name)
	monorepo.RunGit(m.t, m.mainDir, "worktree", "add", "--detach", dir)
	return m.openCheckout(dir)
}

func (m *machine) openCheckout(dir string) *checkout {
	project, err := workspace.Load(filepath.Join(dir, appDir))
	require.NoError(m.t, err)
	return &checkout{t: m.t, Request: Request{
		Manager: NewManager(m.home.ProjectDir(project.Root), m.cache), Project: project,
		Device: devices.Device{ID: "phone", Platform: devices.Android}, Driver: fakeDriver{abi: "x86_64"},
		Environ:  []string{"PATH=" + os.Getenv("PATH"), "HOME=" + m.controlDir, "CONTROL_DIR=" + m.controlDir, "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1"},
		OnOutput: func(string, []string) {},
	}}
}

func (c *checkout) Progress(message string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.messages = append(c.messages, message)
}

func (c *checkout) Warn(message string) { c.Progress(message) }

func (c *checkout) getMessages() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return strings.Join(c.messages, "\n")
}

func (c *checkout) writeFiles(files monorepo.Files) {
	for name := range files {
		require.NoError(c.t, os.RemoveAll(filepath.Join(c.Project.Worktree, name))) // the file may be a hard link
	}
	monorepo.Add(c.t, c.Project.Worktree, files)
}

// obtainedApp is an Artifact whose file has been read and released.
type obtainedApp struct {
	Artifact
	content string
	err     error
}

func (c *checkout) obtainApp(ctx context.Context) obtainedApp {
	artifact, err := c.Obtain(op.WithReporter(ctx, c))
	if err != nil {
		return obtainedApp{err: err}
	}
	defer artifact.Release()
	content, err := os.ReadFile(artifact.Path)
	return obtainedApp{artifact, string(content), err}
}

func (c *checkout) obtainAsync(ctx context.Context) <-chan obtainedApp {
	results := make(chan obtainedApp, 1)
	go func() { results <- c.obtainApp(ctx) }()
	return results
}

// requireApp obtains the app, which must come from origin and have content.
func (c *checkout) requireApp(origin Origin, content string) obtainedApp {
	c.t.Helper()
	app := c.obtainApp(c.t.Context())
	if app.err != nil || app.Origin != origin || app.content != content {
		c.t.Fatalf("Obtain() = %.80q from %q, %v; expected %.80q from %q\n%s", app.content, app.Origin, app.err, content, origin, c.getMessages())
	}
	return app
}
