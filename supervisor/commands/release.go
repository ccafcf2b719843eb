package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/flow"
	"rnws/supervisor/project"
	"rnws/workspace"
)

// Release is `rnws release`.
var Release = op.Define(op.Spec{
	Name:     "release",
	Summary:  "Free this session's devices, and undo the changes that rnws made on them",
	Examples: []string{"rnws release"},
	Help: "Ends this session's bindings for the project, or the binding of the named device. Reverse ports, the dev-server address, " +
		"breakpoints and mocks are reverted, which stops an app that rnws launched. The first waiter gets the device.",
	Tool: "device", Action: "release", Effect: op.Act, Requires: op.Project, Timeout: 2 * time.Minute, AcceptsDevice: true,
}, runRelease)

// Handoff is `rnws handoff`.
var Handoff = op.Define(op.Spec{
	Name:     "handoff",
	Summary:  "Transfer a device to another session",
	Examples: []string{"rnws handoff fix-login"},
	Help:     "Metro and the app keep running. Breakpoints, mocks and profiles end.",
	Tool:     "device", Action: "handoff", Effect: op.Act, Requires: op.Project, Timeout: 2 * time.Minute, AcceptsDevice: true,
}, runHandoff)

type handoffEnv interface {
	deviceListEnv
	Project() workspace.Project
	Session() binding.Session
	DeviceSelection() devices.Selection
	ResolveProject(selector string) (workspace.Project, error)
}

type releaseEnv interface {
	handoffEnv
	flow.SaveEnv
	ActiveProject() *project.Project
}

type releaseInput struct {
	devices.DeviceArgument
	Force bool `json:"force" help:"also release the devices that other sessions have bound for the project" op:"cli"`
}

// ReleaseResult is the result of Release.
type ReleaseResult struct {
	Devices []string `json:"released"`
	Replays []string `json:"replays,omitempty" redact:"-"`
}

// Text lists the released devices and the saved flows.
func (r ReleaseResult) Text() string {
	if len(r.Devices) == 0 {
		return "this session holds no device for the project"
	}
	return strings.Join(append([]string{"released " + strings.Join(r.Devices, ", ")}, r.Replays...), "\nits steps, as a flow: ")
}

func runRelease(ctx context.Context, env releaseEnv, input releaseInput) (ReleaseResult, error) {
	manager := env.Bindings()
	session := env.Session()
	targets := slices.DeleteFunc(manager.ListByProject(env.Project().Root), func(candidate *binding.Binding) bool {
		return !input.Force && !candidate.IsOwnedBy(session)
	})
	selection := env.DeviceSelection()
	var selectErr error
	if selection.Name != "" {
		var selectedBinding *binding.Binding
		selectedBinding, selectErr = manager.SelectBinding(env.Project().Root, session, selection)
		if selectedBinding != nil {
			selection = devices.Selection{Name: selectedBinding.Device.ID, Devices: []devices.Device{selectedBinding.Device}}
			if !input.Force {
				selectErr = selectedBinding.Authorize(session)
			}
		}
		if selectErr != nil && !errors.Is(selectErr, devices.ErrNotBound) { // a suspended device has no binding
			return ReleaseResult{}, selectErr
		}
		targets = slices.DeleteFunc(targets, func(candidate *binding.Binding) bool { return candidate != selectedBinding })
	}
	suspendedIDs, err := env.ActiveProject().ReleaseSuspendedDevices(ctx, session, selection, input.Force)
	if err != nil || selectErr != nil && len(suspendedIDs) == 0 {
		return ReleaseResult{}, cmp.Or(err, selectErr)
	}
	result := ReleaseResult{Devices: append([]string{}, suspendedIDs...)}
	for _, target := range targets {
		replayPath, err := flow.SaveReplay(ctx, env, target)
		if err != nil {
			op.Warn(ctx, "the steps on %s were not saved: %v", target.Device.ID, err)
		} else if replayPath != "" {
			result.Replays = append(result.Replays, replayPath)
		}
		if err := manager.Release(ctx, target, "it was released by session "+session.Name); err != nil {
			return ReleaseResult{}, err
		}
		if !slices.Contains(suspendedIDs, target.Device.ID) { // an interrupted suspend leaves the device bound
			result.Devices = append(result.Devices, target.Device.ID)
		}
	}
	return result, nil
}

type handoffInput struct {
	Recipient string `json:"to" help:"a session or worktree name; by default the first waiter for this project" hint:"session or worktree" op:"positional"`
}

// HandoffResult is the result of Handoff.
type HandoffResult struct {
	Device string `json:"device"`
	Holder string `json:"holder"`
}

// Text names the new owner.
func (r HandoffResult) Text() string {
	return fmt.Sprintf("%s is now held by session %s", r.Device, r.Holder)
}

func runHandoff(_ context.Context, env handoffEnv, input handoffInput) (HandoffResult, error) {
	manager := env.Bindings()
	target, err := manager.SelectBinding(env.Project().Root, env.Session(), env.DeviceSelection())
	if err != nil {
		return HandoffResult{}, err
	}
	if target == nil {
		return HandoffResult{}, binding.NewNoBindingError(env.Project())
	}
	if err := target.Authorize(env.Session()); err != nil {
		return HandoffResult{}, err
	}
	recipient, hasWaiter := manager.FindNextWaiter(target)
	if input.Recipient != "" {
		recipient, err = resolveRecipient(env, input.Recipient)
		if err != nil {
			return HandoffResult{}, err
		}
	} else if !hasWaiter {
		return HandoffResult{}, apierror.InvalidInput.New("no session waits for %s with this project", target.Device.ID).
			WithNext("specify the recipient: rnws handoff SESSION")
	}
	_, err = manager.Handoff(target, recipient)
	return HandoffResult{Device: target.Device.ID, Holder: recipient.Name}, err
}

// resolveRecipient interprets name as a project selector, then as a worktree name, then as a session name.
func resolveRecipient(env handoffEnv, name string) (binding.Session, error) {
	if strings.ContainsAny(name, `@/\`) {
		project, err := env.ResolveProject(name)
		return binding.NewProjectSession(project), err
	}
	if project, err := env.ResolveProject(env.Project().Name + "@" + name); err == nil {
		return binding.NewProjectSession(project), nil
	}
	return binding.NewNamedSession(name), nil
}
