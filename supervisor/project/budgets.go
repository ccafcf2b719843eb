package project

import (
	"rnws/lifecycle"
	"rnws/workspace"
)

// GetHome returns the state directory.
func (r *Registry) GetHome() workspace.Home { return r.home }

// GetMetroState returns the state of the project at root, without opening it.
func (r *Registry) GetMetroState(root string) lifecycle.State {
	p := r.findProject(root)
	if p == nil {
		return lifecycle.StateStopped
	}
	return p.Status().State
}

// EnsureOpen opens the project at root, unless it is open. It logs a failure.
func (r *Registry) EnsureOpen(root string) { r.findOrOpenProject(root) }
