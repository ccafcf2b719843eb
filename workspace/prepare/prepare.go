// Package prepare adds to a new checkout the files that git does not check out: node_modules, and ignored files such
// as .env. It takes them from other checkouts of the same repository, and never overwrites a file.
package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/syncutil"
	"rnws/locks"
	"rnws/workspace"
)

// Timeout bounds the preparation of one checkout.
const Timeout = 15 * time.Minute

// Sources are the real paths of the checkouts from which another checkout is prepared.
type Sources struct {
	Main      string   // provides the ignored files; "" copies none
	Checkouts []string // may provide node_modules, in order of preference
}

// FindSources returns the other worktrees of the repository of project.
func FindSources(project workspace.Project) Sources {
	mainCheckout, checkouts := workspace.ListOtherWorktrees(project)
	return Sources{Main: mainCheckout, Checkouts: checkouts}
}

// Request is the input of Run.
type Request struct {
	// Project is the app in the target checkout. Project.Worktree must be that checkout's root, and need not be a
	// worktree of the sources' repository.
	Project workspace.Project
	Sources Sources
	Environ []string       // the caller's environment, for git, Node and the package manager
	Home    workspace.Home // contains the lock files

	// RunInstall runs the project's package manager with args in the install root. If it is nil, node_modules is only
	// copied.
	RunInstall func(ctx context.Context, args ...string) error
}

func (r Request) getInstallRoot() string { return cmp.Or(r.Project.InstallRoot, r.Project.Root) }

// ErrPrepareFailed reports a file that could not be copied into a checkout.
var ErrPrepareFailed = apierror.Define("PREPARE_FAILED", "node_modules or an ignored file could not be copied into a new worktree.", "fix the cause in the message, or rnws up --install")

// Run copies the missing ignored files, as the stage files, and creates a missing node_modules, as the stage
// dependencies. If no source has a matching install, it only warns: the Metro start reports the missing packages.
func Run(ctx context.Context, request Request) (result Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, Timeout)
	defer cancel()
	settings := request.getSettings()
	if request.Sources.Main != "" && workspace.IsEnabled(settings.IgnoredFiles) {
		err = op.RunStage(ctx, "files", func(ctx context.Context) (detail string, err error) {
			result.Files, err = request.copyIgnoredFiles(ctx)
			if result.Files != nil {
				detail = result.Files.String()
			}
			return detail, wrapError(ctx, err, "ignoredFiles")
		})
	}
	if err == nil && workspace.IsEnabled(settings.Dependencies) {
		err = op.RunStage(ctx, "dependencies", func(ctx context.Context) (detail string, err error) {
			result.Dependencies, err = request.provideDependencies(ctx)
			if result.Dependencies != nil {
				detail = result.Dependencies.String()
			}
			return detail, wrapError(ctx, err, "dependencies")
		})
	}
	return result, err
}

// getSettings returns the project's settings. If the target lacks a config file that the main checkout has, which may be
// an ignored file, the main checkout's settings are the defaults.
func (r Request) getSettings() workspace.Preparation {
	settings := r.Project.Config.Prepare
	toMain := relocation{r.Project.Worktree, r.Sources.Main}
	for _, directory := range []string{r.Project.Root, r.Project.Worktree} {
		configPath := filepath.Join(directory, ".rnws", "config.json")
		if r.Sources.Main != "" && !entryExists(configPath) && entryExists(toMain.getTargetPath(configPath)) {
			mainProject, _ := workspace.Load(toMain.getTargetPath(r.Project.Root)) // without a valid config, it has no settings
			return settings.WithFallback(mainProject.Config.Prepare)
		}
	}
	return settings
}

// wrapError returns err with a code and a next step. configKey is the key under "prepare" that turns the failed part off.
func wrapError(ctx context.Context, err error, configKey string) error {
	if err == nil || ctx.Err() != nil || apierror.From(err).Code != apierror.Internal {
		return err
	}
	return ErrPrepareFailed.New("cannot prepare the worktree: %w", err).
		WithNext(`fix the cause, or set {"prepare": {%q: false}} in .rnws/config.json; then run rnws up`, configKey)
}

// Result lists what Run added to a checkout.
type Result struct {
	Files        *FilesResult        `json:"files,omitempty"`
	Dependencies *DependenciesResult `json:"dependencies,omitempty"`
}

// FilesResult lists the ignored files that were copied.
type FilesResult struct {
	Source string   `json:"source" redact:"-"`
	Paths  []string `json:"paths" redact:"-"` // relative to the checkout; a directory ends with a slash
}

// String returns the result as one line.
func (r FilesResult) String() string {
	return fmt.Sprintf("copied %s from %s", formatPaths(r.Paths), r.Source)
}

// FormatLines returns one line for each part of the result.
func (r Result) FormatLines() (lines []string) {
	if r.Files != nil {
		lines = append(lines, r.Files.String())
	}
	if r.Dependencies != nil {
		lines = append(lines, r.Dependencies.String())
	}
	return lines
}

func formatPaths(paths []string) string {
	const maxListedPaths = 12
	if len(paths) > maxListedPaths {
		return fmt.Sprintf("%s and %d more", strings.Join(paths[:maxListedPaths], ", "), len(paths)-maxListedPaths)
	}
	return strings.Join(paths, ", ")
}

// GetLockPath returns the lock file that serializes changes to the installed packages of a checkout or an install
// root. projectsDirectory is the parent of the projects' state directories.
func GetLockPath(projectsDirectory, root string) string {
	return filepath.Join(projectsDirectory, "install-"+workspace.ShortHash(root)+".lock")
}

// AcquireLock waits for the lock file at path until ctx ends.
func AcquireLock(ctx context.Context, path string) (*locks.Lock, error) {
	const pollInterval = 20 * time.Millisecond
	for {
		lock, err := locks.TryLock(path)
		if !errors.Is(err, locks.ErrLocked) {
			return lock, err
		}
		if syncutil.Sleep(ctx, pollInterval) != nil {
			return nil, context.Cause(ctx)
		}
	}
}
