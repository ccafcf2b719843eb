// Package fakemetro writes projects whose Metro is a small Node program that starts quickly and simulates configurable
// failures.
//
// Like the real CLIs, it listens on every interface by default, and exits with status 0 when its port is in use. It
// serves /status, an empty /json/list, a no-op /reload, and the project's index.map if there is one.
package fakemetro

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"rnws/test/require"
	"rnws/workspace"
)

//go:embed metro.cjs
var program []byte

// Behavior configures the Metro from its next start. The zero value is a healthy Metro.
type Behavior struct {
	Fail            string   `json:"fail"`            // an error to throw before listening
	Status          string   `json:"status"`          // the /status response: "web" is an HTML page, "500" an error, "silent" no response
	Header          string   `json:"header"`          // the project root header: "cut" in the community CLI's truncated form, or "absent"
	Root            string   `json:"root"`            // the project root to report
	WaitsForRelease bool     `json:"waitsForRelease"` // does not listen until Release
	IgnoresSignals  bool     `json:"ignoresSignals"`  // ignores SIGTERM and SIGINT
	Children        []string `json:"children"`        // Node executables to start, each in a separate session

	// Inspector is the directory of an installed app. If set, the Metro runs that app's real inspector proxy, and
	// serves a minimal bundle whose global PROJECT is the name of the project's directory, and whose global API_URL is
	// that environment variable.
	Inspector string `json:"inspector"`
}

// Options describe a project. The zero value is a bare app in a temporary directory.
type Options struct {
	Behavior
	Dir      string // created if it does not exist
	Name     string // default: "app"
	Expo     bool
	Script   string // the start script; default: Command
	NoScript bool
}

// Command starts the fake from a project's directory, as a custom start script would.
const Command = "node metro.cjs"

// Project is a project on disk.
type Project struct {
	workspace.Project
	t testing.TB
}

// New writes a project with a minimal node_modules, in which the fake is also the CLI.
func New(t testing.TB, options Options) *Project {
	t.Helper()
	name := cmp.Or(options.Name, "app")
	dir := options.Dir
	if dir == "" {
		dir = filepath.Join(t.TempDir(), name)
	}
	require.NoError(t, os.MkdirAll(dir, 0o755))
	root, err := filepath.EvalSymlinks(dir)
	require.NoError(t, err)
	p := &Project{t: t, Project: workspace.Project{
		Name: name, Root: root, Kind: workspace.Bare, PackageManager: workspace.NPM, Worktree: root, InstallRoot: root,
	}}

	dependencies := map[string]string{"react": "19.2.3", "react-native": "0.86.3"}
	app := map[string]any{"name": name, "displayName": name}
	if options.Expo {
		p.Kind = workspace.Expo
		dependencies["expo"] = "57.0.0"
		app = map[string]any{"expo": map[string]string{"name": name, "slug": name}}
		p.Write("node_modules/expo/bin/cli", program)
	}
	scripts := map[string]string{}
	if !options.NoScript {
		p.StartScript = cmp.Or(options.Script, Command)
		scripts["start"] = p.StartScript
	}
	for name, version := range dependencies {
		p.writeJSON("node_modules/"+name+"/package.json", map[string]string{"name": name, "version": version})
	}
	p.writeJSON("package.json", map[string]any{"name": name, "version": "1.0.0", "private": true, "scripts": scripts, "dependencies": dependencies})
	p.writeJSON("app.json", app)
	p.Write("index.js", []byte("require('react-native').AppRegistry.registerComponent('app', () => () => null);\n"))
	p.Write("metro.config.js", []byte("module.exports = {};\n"))
	p.Write("metro.cjs", program)
	p.Write("node_modules/react-native/cli.js", program)
	p.SetBehavior(options.Behavior)
	return p
}

// SetBehavior configures the Metro from its next start.
func (p *Project) SetBehavior(b Behavior) { p.writeJSON("fakemetro.json", b) }

// Release lets a Metro with WaitsForRelease start listening.
func (p *Project) Release() { p.Write("fakemetro.release", nil) }

// Write adds an executable file to the project.
func (p *Project) Write(name string, content []byte) {
	p.t.Helper()
	path := filepath.Join(p.Root, filepath.FromSlash(name))
	require.NoError(p.t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(p.t, os.WriteFile(path, content, 0o755))
}

func (p *Project) writeJSON(name string, value any) {
	p.t.Helper()
	data, err := json.Marshal(value)
	require.NoError(p.t, err)
	p.Write(name, data)
}

// Start is the arguments, environment and children of one process of the fake.
type Start struct {
	PID      int
	Args     []string
	Env      map[string]string
	Children []int
}

// ListStarts returns every start of the project's Metro so far.
func (p *Project) ListStarts() []Start {
	data, _ := os.ReadFile(filepath.Join(p.Root, "fakemetro.starts")) // the file does not exist before the first start
	var starts []Start
	for line := range bytes.Lines(data) {
		var start Start
		if json.Unmarshal(line, &start) == nil { // the last line can be incomplete
			starts = append(starts, start)
		}
	}
	return starts
}
