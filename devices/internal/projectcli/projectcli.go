// Package projectcli runs the Expo or React Native CLI that a project has installed.
package projectcli

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"rnws/devices"
	"rnws/internal/envlist"
	"rnws/workspace"
)

// BuildArgv returns the command line that runs the project's installed CLI with args. It avoids npx, which would
// download a missing CLI.
func BuildArgv(project workspace.Project, args ...string) ([]string, error) {
	packageName := "react-native"
	scriptPath := "cli.js"
	if project.Kind == workspace.Expo {
		packageName = "expo"
		scriptPath = "bin/cli"
	}
	path := ResolvePackageFile(project, filepath.Join(packageName, scriptPath))
	if path == "" {
		return nil, devices.ErrToolMissing.New("%s is not installed for %s", packageName, project.Root).WithNext("rnws up --install")
	}
	return append([]string{"node", path}, args...), nil
}

// ResolvePackageFile returns the path of relativePath in the nearest node_modules that has it, as Node does, or "".
func ResolvePackageFile(project workspace.Project, relativePath string) string {
	for dir := project.Root; ; dir = filepath.Dir(dir) {
		path := filepath.Join(dir, "node_modules", relativePath)
		if _, err := os.Stat(path); err == nil {
			return path
		}
		if dir == filepath.Dir(dir) {
			return ""
		}
	}
}

// MergeEnviron returns callerEnviron with the project's configured variables overriding it.
func MergeEnviron(project workspace.Project, callerEnviron []string) []string {
	environ := slices.Clone(callerEnviron)
	for key, value := range project.Config.Env {
		environ = append(environ, key+"="+value)
	}
	return environ
}

// NewCommand returns a command that runs argv in dir. It looks up the program in the PATH of environ.
func NewCommand(ctx context.Context, dir string, environ, argv []string) (*exec.Cmd, error) {
	program := envlist.LookPath(environ, argv[0])
	if program == "" {
		return nil, devices.ErrToolMissing.New("%s is not on the PATH of the caller", argv[0]).
			WithNext("install %s, or add its directory to PATH", argv[0])
	}
	cmd := exec.CommandContext(ctx, program, argv[1:]...)
	cmd.Dir = dir
	cmd.Env = environ
	return cmd, nil
}
