package project

import (
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"time"

	"rnws/lifecycle"
	"rnws/workspace"
)

// migrateLetterCase moves the state of each project whose stored root differs in letter case from the path on disk.
// Calls resolve only to the path on disk.
func (r *Registry) migrateLetterCase() {
	for _, directory := range r.ListStateDirs() {
		origin, err := workspace.ReadOrigin(directory)
		if err != nil || r.home.ProjectDir(origin.Root) != directory {
			continue
		}
		root, err := workspace.ResolvePath(origin.Root)
		if err != nil || root == origin.Root || !workspace.IsSameIgnoringCase(root, origin.Root) {
			continue
		}
		if err := r.moveState(origin.Root, root); err != nil {
			slog.Error("cannot move a project's state", "from", origin.Root, "to", root, "error", err)
		}
	}
}

// moveState first stops the Metro and ends the bindings of oldRoot, since they use paths in its state
// directory. If newRoot already has state, both directories stay as they are.
func (r *Registry) moveState(oldRoot, newRoot string) error {
	const stopTimeout = 20 * time.Second
	ctx, cancel := context.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	info := loadProject(newRoot) // loads the retention setting, which applies as soon as the store is open
	oldInfo := info
	oldInfo.Root = oldRoot
	p, err := r.Open(oldInfo)
	if err != nil {
		return err
	}
	if _, err := p.Stop(ctx, lifecycle.StopOptions{}); err != nil {
		return err // the project stays open, so that its Metro still has an owner
	}
	if err := r.closeProject(oldRoot); err != nil {
		return err
	}
	destination := r.home.ProjectDir(newRoot)
	if _, err := os.Stat(destination); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := r.ports.Reassign(oldRoot, newRoot); err != nil {
		return err
	}
	if err := os.Rename(r.home.ProjectDir(oldRoot), destination); err != nil {
		return err
	}
	return workspace.RecordOrigin(destination, info)
}
