// Package scripts runs the Node modules that call a project's own Expo packages.
package scripts

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/internal/projectcli"
	"rnws/internal/textfmt"
	"rnws/lifecycle/process"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/workspace"
)

//go:embed *.cjs
var moduleFiles embed.FS

// WriteProviderPreload replaces directory with a copy of the modules, and returns the path of the one that stops Expo
// CLI from querying the project's buildCacheProvider.
func WriteProviderPreload(directory string) (path string, err error) {
	return filepath.Join(directory, "noprovider.cjs"), cmp.Or(os.RemoveAll(directory), os.CopyFS(directory, moduleFiles))
}

// Call is one call of the function that a module exports.
type Call struct {
	Module   string // the file name without its extension
	Project  workspace.Project
	Platform devices.Platform
	Options  any // the function's second argument
	Environ  []string
	WorkDir  string // created and removed by Run; concurrent calls must use different directories
	Timeout  time.Duration
}

// Run executes call in a new Node process tree, and returns the function's result.
func Run[T any](ctx context.Context, call Call) (result T, err error) {
	if err := errors.Join(process.StopOrphanedTask(call.WorkDir), os.RemoveAll(call.WorkDir)); err != nil {
		return result, err
	}
	// The output may contain values of the environment, so it does not stay on disk.
	defer os.RemoveAll(call.WorkDir)
	responsePath := filepath.Join(call.WorkDir, "response.json")
	requestPath := filepath.Join(call.WorkDir, "request.json")
	request := map[string]any{
		"module": call.Module, "options": call.Options, "responsePath": responsePath,
		"project": map[string]any{"root": call.Project.Root, "worktree": call.Project.Worktree, "platform": call.Platform},
	}
	if err := cmp.Or(locks.WriteRecord(requestPath, request), os.CopyFS(call.WorkDir, moduleFiles)); err != nil {
		return result, err
	}
	// On cancellation RunTask stops the entire process tree, so cmd itself must not be cancelable.
	cmd, err := projectcli.NewCommand(context.WithoutCancel(ctx), call.Project.Root, call.Environ, []string{"node", filepath.Join(call.WorkDir, "main.cjs"), requestPath})
	if err != nil {
		return result, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, call.Timeout, fmt.Errorf("no result within %s", call.Timeout))
	defer cancel()
	lastLine := "no output"
	exitState, err := process.RunTask(ctx, call.WorkDir, cmd, func(_ string, lines []tail.Line) {
		if len(lines) > 0 {
			lastLine = lines[len(lines)-1].Text
		}
	})
	if err != nil {
		return result, err
	}
	response, err := locks.ReadRecord[struct {
		Result json.RawMessage
		Error  string
	}](responsePath)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return result, fmt.Errorf("node exited (%s): %.300s", exitState, lastLine)
	case err != nil:
		return result, err
	case response.Error != "":
		return result, fmt.Errorf("%.400s", strings.Join(strings.Fields(textfmt.StripEscapes(response.Error)), " "))
	}
	return result, json.Unmarshal(response.Result, &result)
}
