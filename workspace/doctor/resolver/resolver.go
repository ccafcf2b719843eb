// Package resolver resolves imports with a project's own Metro and Metro config, in a Node process.
package resolver

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/envlist"
	"rnws/internal/textfmt"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/doctor/importgraph"
)

//go:embed resolver.cjs
var script []byte

const (
	// ConfigTimeout is the default for Options.ConfigTimeout.
	ConfigTimeout = 30 * time.Second
	// batchTimeout includes, for the first batch, Metro's crawl of the watch folders.
	batchTimeout = 2 * time.Minute
	pollInterval = 2 * time.Millisecond

	maxMessageLength = 600
)

// Options configure the Node process.
type Options struct {
	Environ       []string      // the caller's environment
	ConfigTimeout time.Duration // the timeout for loading the Metro config
}

// A Process is a running resolver. It implements importgraph.Resolver.
type Process struct {
	dir   string // temporary directory for the script, its output and Metro's file map
	stdin io.WriteCloser
	tree  *locks.Tree
}

type response struct {
	Results [][]importgraph.Resolution `json:"results"`
	Error   string                     `json:"error"`
}

// Start returns once the project's Metro config is loaded. The caller must Close the process.
func Start(ctx context.Context, project workspace.Project, options Options) (*Process, error) {
	nodePath := envlist.LookPath(options.Environ, "node")
	if nodePath == "" {
		return nil, errors.New("node is not on the PATH")
	}
	dir, err := os.MkdirTemp("", "rnws-doctor-")
	if err != nil {
		return nil, err
	}
	p := &Process{dir: dir}
	if err = p.spawnNode(nodePath, project, options.Environ); err == nil {
		_, err = p.readResponse(ctx, options.ConfigTimeout, "loading the Metro config")
	}
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Process) spawnNode(nodePath string, project workspace.Project, environ []string) error {
	scriptPath := filepath.Join(p.dir, "resolver.cjs")
	command := importgraph.ParseStartCommand(project)
	options, err := json.Marshal(map[string]any{
		"expo": project.Kind == workspace.Expo, "config": command.Config, "watchFolders": project.Config.WatchFolders,
	})
	if err := cmp.Or(err, os.WriteFile(scriptPath, script, 0o600)); err != nil {
		return err
	}
	cmd := exec.Command(nodePath, scriptPath, string(options))
	cmd.Dir = project.Root
	cmd.Env = append(slices.Clone(environ), "NODE_ENV=development", "NO_COLOR=1", "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1")
	if project.PackageManager == workspace.PNPM {
		cmd.Env = append(cmd.Env, "NODE_PATH="+getPnpmNodePath(project, environ))
	}
	for name, value := range project.Config.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Env = append(cmd.Env, command.Variables...)
	p.stdin, err = cmd.StdinPipe()
	if err != nil {
		return err
	}
	p.tree, err = locks.Spawn(cmd, locks.Spec{
		Stdout: filepath.Join(p.dir, "stdout"), Stderr: filepath.Join(p.dir, "stderr"),
		SharedPrograms: []string{"watchman", "adb"}, SaveClaim: func(locks.Claim) error { return nil },
	})
	return err
}

// getPnpmNodePath returns the NODE_PATH that pnpm's shim sets for Metro's CLI. With it, a config can load
// packages that the app does not declare.
func getPnpmNodePath(project workspace.Project, environ []string) string {
	cliPackage := "react-native"
	if project.Kind == workspace.Expo {
		cliPackage = "expo"
	}
	dirs := []string{filepath.Join(project.InstallRoot, "node_modules", ".pnpm", "node_modules"), envlist.Get(environ, "NODE_PATH")}
	if cliDir, err := filepath.EvalSymlinks(filepath.Join(project.Root, "node_modules", cliPackage)); err == nil {
		dirs = slices.Insert(dirs, 0, filepath.Dir(cliDir))
	}
	return strings.Join(dirs, string(filepath.ListSeparator)) // Node ignores an empty element
}

// Resolve returns the imports of each requested file.
func (p *Process) Resolve(ctx context.Context, requests []importgraph.Request) ([][]importgraph.Resolution, error) {
	// A process that has stopped reading blocks the write until Close. readResponse reports that.
	go func() { _ = json.NewEncoder(p.stdin).Encode(requests) }()
	reply, err := p.readResponse(ctx, batchTimeout, "resolving imports with the Metro config")
	if err == nil && len(reply.Results) != len(requests) {
		err = fmt.Errorf("expected the imports of %d files from Metro, got %d", len(requests), len(reply.Results))
	}
	return reply.Results, err
}

func (p *Process) readResponse(ctx context.Context, timeout time.Duration, action string) (response, error) {
	path := filepath.Join(p.dir, "response.json")
	deadline := time.After(timeout)
	for {
		exitStatus := p.tree.ExitState() // checked before the read, so that a last response is not missed
		reply, err := locks.ReadRecord[response](path)
		switch {
		case reply.Error != "":
			return reply, fmt.Errorf("%s failed: %s", action, formatMessage(reply.Error))
		case !errors.Is(err, fs.ErrNotExist):
			return reply, cmp.Or(err, os.Remove(path))
		case exitStatus != nil:
			stderr, _ := os.ReadFile(filepath.Join(p.dir, "stderr")) // if the output is unreadable, the error has only the exit status
			return reply, errors.New(strings.TrimSuffix(fmt.Sprintf("%s: Node exited (%s): %s", action, exitStatus, formatMessage(string(stderr))), ": "))
		}
		select {
		case <-time.After(pollInterval):
		case <-deadline:
			return reply, fmt.Errorf("%s did not finish within %s", action, timeout)
		case <-ctx.Done():
			return reply, ctx.Err()
		}
	}
}

// formatMessage returns Node's output as one line of bounded length, without terminal escapes.
func formatMessage(text string) string {
	return fmt.Sprintf("%.*s", maxMessageLength, strings.Join(strings.Fields(textfmt.StripEscapes(text)), " "))
}

// Close kills the process and any children that the config has started, and removes its files.
func (p *Process) Close() error {
	var err error
	if p.tree != nil {
		err = p.tree.Stop(locks.StopOptions{Kill: true})
	}
	return errors.Join(err, os.RemoveAll(p.dir))
}
