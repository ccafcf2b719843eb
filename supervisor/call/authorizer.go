package call

import (
	"strings"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle"
	"rnws/workspace"
)

// ErrMetroChanged means that the Metro which a call resolved did not last until the call finished.
var ErrMetroChanged = apierror.Define("METRO_CHANGED", "The project's Metro stopped or was replaced during the call.", "rnws status, then try again")

// authorizer decides which project, device and runtime a call may use, and whether its result is
// still valid afterwards. It changes no state.
type authorizer struct {
	spec     op.Spec
	frontend op.Frontend
	session  binding.Session
	bindings *binding.Manager
}

// authorizeSelector rejects an MCP action that names a project of the main checkout without its worktree
// while the same app runs in another worktree. Agents in several worktrees can share one MCP server,
// so the server's directory does not identify the caller's worktree.
func (a authorizer) authorizeSelector(selector string, info workspace.Project, listRunningProjects func() []workspace.Project) error {
	isQualified := strings.ContainsAny(strings.TrimPrefix(selector, "@"), `@/\`)
	if a.frontend != op.MCP || a.spec.Effect == op.Read || info.IsLinked || isQualified {
		return nil
	}
	choices := []string{info.FullName()}
	for _, sibling := range listRunningProjects() {
		if sibling.Root != info.Root && sibling.IsSameApp(info) {
			choices = append(choices, sibling.FullName())
		}
	}
	if len(choices) == 1 {
		return nil
	}
	return workspace.ErrProjectAmbiguous.New("%s is also running in another worktree, so an action requires its full name: %s", info.Name, strings.Join(choices, " or ")).
		WithNext("call again with project set to the one in your worktree").WithDetail("choices", choices)
}

// selectBinding returns the project's binding that selection names, or nil if the project has
// none. Any session may read from a bound device, but only its owner may act on it.
func (a authorizer) selectBinding(info workspace.Project, selection devices.Selection) (*binding.Binding, error) {
	binding, err := a.bindings.SelectBinding(info.Root, a.session, selection)
	if binding == nil {
		return nil, err
	}
	if a.spec.Effect != op.Read {
		if err := binding.Authorize(a.session); err != nil {
			return nil, err
		}
	}
	return binding, nil
}

// authorizeUnboundRuntime applies to a project without bindings. It allows a runtime only on a remote
// device that no project has bound, because another session could claim any other device.
func (a authorizer) authorizeUnboundRuntime(info workspace.Project, device devices.Device) error {
	if device.Platform != devices.Remote || a.bindings.FindByDevice(device.ID) != nil {
		return a.bindings.NewNotBoundError(device, info.FullName())
	}
	return nil
}

// checkMetroUnchanged compares the Metro that the call resolved with the current one.
func (a authorizer) checkMetroUnchanged(initialStatus, currentStatus lifecycle.Status) error {
	isUnchanged := currentStatus.Instance == initialStatus.Instance && currentStatus.State == lifecycle.StateReady
	if isUnchanged || a.spec.Replaces == op.Metro {
		return nil
	}
	return ErrMetroChanged.New("Metro stopped or was replaced during the call, and is now %s", currentStatus.State).WithNext("rnws status")
}

// checkRuntimeUnchanged returns the result of checkRuntime, unless the operation replaces the runtime or Metro itself.
func (a authorizer) checkRuntimeUnchanged(checkRuntime func() error) error {
	if a.spec.Replaces != op.Nothing {
		return nil
	}
	return checkRuntime()
}
