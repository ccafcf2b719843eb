package project

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"rnws/lifecycle"
	"rnws/workspace"
)

// ListStateDirs returns the state directory of every project, open or not.
func (r *Registry) ListStateDirs() []string {
	entries, _ := os.ReadDir(r.home.Path("projects")) // the directory may not exist yet
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, r.home.Path("projects", entry.Name()))
		}
	}
	return dirs
}

// GetReservedPort returns the port reserved for the project at root, or 0.
func (r *Registry) GetReservedPort(root string) int { return r.ports.GetAssignedPort(root) }

// RemoveProject stops the Metro of a project whose directory has been deleted, and removes all its state.
func (r *Registry) RemoveProject(ctx context.Context, root string) error {
	defer r.lockRoot(root)()
	if !IsDeleted(root) {
		return fmt.Errorf("the project directory %s exists again", root)
	}
	p := r.findProject(root)
	if p != nil {
		if _, err := p.Stop(ctx, lifecycle.StopOptions{}); err != nil {
			return err
		}
		if err := r.closeProject(root); err != nil {
			return err
		}
	}
	dir := r.home.ProjectDir(root)
	_, hasOwnedMetro := lifecycle.ReadRecordedRoot(dir)
	if hasOwnedMetro {
		return fmt.Errorf("the Metro of %s could not be adopted, and may still be running", root)
	}
	if err := r.ports.Unassign(root); err != nil {
		return err
	}
	return workspace.RemoveState(dir)
}

// closeDeletedProjects closes the stopped projects whose directories have been deleted.
func (r *Registry) closeDeletedProjects() {
	for _, p := range r.ListProjects() {
		root := p.Info().Root
		if IsDeleted(root) {
			unlock := r.lockRoot(root)
			if !p.HasProcesses() && len(p.Bindings()) == 0 && r.findProject(root) == p {
				if err := r.closeProject(root); err != nil {
					slog.Error("cannot close a deleted project", "root", root, "error", err)
				}
			}
			unlock()
		}
	}
}

func (r *Registry) findProject(root string) *Project {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.projects[root]
}

// closeProject closes the project at root, if it is open.
func (r *Registry) closeProject(root string) error {
	r.mu.Lock()
	p := r.projects[root]
	delete(r.projects, root)
	r.mu.Unlock()
	if p == nil {
		return nil
	}
	return p.close()
}
