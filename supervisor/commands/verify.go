package commands

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/devices/build"
	"rnws/lifecycle"
	"rnws/observe/jsruntime"
	"rnws/supervisor/project"
)

// BindingReport is a binding with the results of its checks.
type BindingReport struct {
	Device     string           `json:"device"`
	Name       string           `json:"name"`
	Platform   devices.Platform `json:"platform"`
	Owner      string           `json:"holder"`
	Waiters    []string         `json:"waiters"`
	App        string           `json:"app,omitempty"`
	IsVerified bool             `json:"proved"`
	Checks     []BindingCheck   `json:"proof"`

	// Native is set only by Status, and only for an app that has the project's native code.
	Native *build.NativeStatus `json:"native,omitempty"`

	ownerDescription string
}

// BindingCheck is one of the checks that a device runs the project's code.
type BindingCheck struct {
	Name   string `json:"link"` // process, root, boot or runtime
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func newBindingCheck(name, successDetail string, err error) BindingCheck {
	if err != nil {
		return BindingCheck{Name: name, Detail: err.Error()}
	}
	return BindingCheck{Name: name, OK: true, Detail: successDetail}
}

// VerifyBindings runs every check for each of the project's bindings.
func VerifyBindings(ctx context.Context, registry *project.Registry, p *project.Project) []BindingReport {
	reports := []BindingReport{}
	var metroChecks []BindingCheck
	for _, binding := range p.Bindings() {
		if metroChecks == nil {
			metroChecks = checkMetro(ctx, p)
		}
		report := BindingReport{
			Device: binding.Device.ID, Name: binding.Device.Name, Platform: binding.Device.Platform, App: binding.App().ID, IsVerified: true,
			Owner: binding.Session().Name, Waiters: registry.Bindings.ListWaiters(binding.Device.ID), ownerDescription: binding.DescribeOwner(),
			Checks: []BindingCheck{metroChecks[0], metroChecks[1], checkBoot(ctx, binding), checkRuntime(registry, p, binding)},
		}
		for _, check := range report.Checks {
			report.IsVerified = report.IsVerified && check.OK
		}
		reports = append(reports, report)
	}
	return reports
}

func checkMetro(ctx context.Context, p *project.Project) []BindingCheck {
	status := p.Metro.Status()
	err := p.Metro.Verify(ctx)
	if p.Status().State == lifecycle.StateSuspended {
		err = lifecycle.ErrNotRunning.New("the project is suspended")
	}
	processErr := err
	if !errors.Is(err, lifecycle.ErrNotRunning) {
		processErr = nil
	}
	return []BindingCheck{
		newBindingCheck("process", fmt.Sprintf("Metro is pid %d, as recorded", status.PID), processErr),
		newBindingCheck("root", fmt.Sprintf("port %d serves this project", status.Port), err),
	}
}

func checkBoot(ctx context.Context, binding *binding.Binding) BindingCheck {
	if binding.Driver == nil {
		return newBindingCheck("boot", "", errors.New("rnws cannot drive this device"))
	}
	return newBindingCheck("boot", "the device has not rebooted", binding.CheckBoot(ctx))
}

func checkRuntime(registry *project.Registry, p *project.Project, binding *binding.Binding) BindingCheck {
	reason := cmp.Or(registry.FindForeignMetro(binding), "no app on the device is connected") + "; rnws app launch"
	manager := p.RuntimeManager()
	if manager != nil {
		if err := manager.CheckIDCollision(binding.Device); err != nil {
			reason = err.Error()
		}
		for _, app := range manager.ListApps() {
			switch {
			case app.Device.ID != binding.Device.ID:
			case app.State != jsruntime.StateAttached:
				reason = cmp.Or(app.Reason, "the app is "+app.State)
			case binding.Device.Platform == devices.Web:
				return newBindingCheck("runtime", "the page runs in this browser, from this Metro", nil)
			case binding.Driver == nil:
				return newBindingCheck("runtime", "the runtime is the one that was bound", nil)
			default:
				return newBindingCheck("runtime", "a nonce from the runtime appeared in the device's log", nil)
			}
		}
	}
	return newBindingCheck("runtime", "", errors.New(reason))
}

func (b BindingReport) formatLines(state lifecycle.State) []string {
	lines := []string{b.Name + " (" + b.Device + "): held by " + b.ownerDescription}
	if len(b.Waiters) > 0 {
		lines[0] += "; waiting: " + strings.Join(b.Waiters, ", ")
	}
	if state == lifecycle.StateSuspended { // the checks fail as expected, and need no action
		return lines
	}
	var passedChecks []string
	for _, check := range b.Checks {
		if check.OK {
			passedChecks = append(passedChecks, check.Name)
		} else {
			lines = append(lines, "  NOT proved, "+check.Name+": "+check.Detail)
		}
	}
	if len(passedChecks) > 0 {
		lines = append(lines, "  proved: "+strings.Join(passedChecks, ", "))
	}
	if b.Native != nil && b.Native.FormatWarning() != "" {
		lines = append(lines, "  "+b.Native.FormatWarning())
	}
	return lines
}
