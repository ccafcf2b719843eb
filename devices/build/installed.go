package build

import (
	"context"
	"fmt"
	"time"

	"rnws/devices"
	"rnws/devices/build/buildcache"
	"rnws/devices/build/fingerprint"
	"rnws/internal/apierror"
)

// NativeState is the outcome of comparing an installed app with the checkout.
type NativeState string

// Values of NativeState.
const (
	Fresh   NativeState = "fresh"
	Stale   NativeState = "stale"
	Unknown NativeState = "unknown"
)

// NativeStatus reports whether an installed app was built from the checkout's native code.
type NativeStatus struct {
	State    NativeState `json:"state"`
	Reason   string      `json:"reason,omitempty"`
	NextStep string      `json:"next,omitempty"`
	Inputs   []string    `json:"inputs,omitempty"` // up to maxListedInputs of the inputs that differ

	Variant string `json:"-"` // of the installed app, if it is known
}

const (
	maxListedInputs = 20
	// identifyTimeout prevents an unresponsive device from exhausting the timeout of status.
	identifyTimeout = 10 * time.Second
)

// FormatWarning returns the reason and the next step, or "" if the user need not act.
func (s NativeStatus) FormatWarning() string {
	if s.NextStep == "" {
		return ""
	}
	return s.Reason + "; " + s.NextStep
}

func (r Request) formatRunCommand() string {
	command := "rnws run " + string(r.Device.Platform)
	if r.Variant != "" && r.Variant != "debug" {
		command += " --variant " + apierror.QuoteShellArg(r.Variant)
	}
	return command
}

// GetInstalledApp addresses appID on the request's device.
func (r Request) GetInstalledApp(appID string) buildcache.InstalledApp {
	return buildcache.InstalledApp{Driver: r.Driver.(devices.NativeAppDriver), DeviceID: r.Device.ID, AppID: appID}
}

// CheckInstalled compares the installed app appID with the checkout, in the request's environment. It starts no
// process unless an input has changed.
func (r Request) CheckInstalled(ctx context.Context, appID string) NativeStatus {
	return r.compareInstalled(ctx, appID, func() (fingerprint.Result, error) { return r.getScanner().Update(ctx, r.Project, r.getEnviron()) })
}

// RecheckInstalled is CheckInstalled in the environment of the project's last build or check, for a command that only
// reports.
func (r Request) RecheckInstalled(ctx context.Context, appID string) NativeStatus {
	return r.compareInstalled(ctx, appID, func() (fingerprint.Result, error) { return r.getScanner().Recheck(ctx, r.Project, r.getEnviron()) })
}

func (r Request) compareInstalled(ctx context.Context, appID string, readInputs func() (fingerprint.Result, error)) NativeStatus {
	var installation buildcache.Installation
	if app := r.GetInstalledApp(appID); r.Manager.Cache.CanIdentify(app) {
		ctx, cancel := context.WithTimeout(ctx, identifyTimeout)
		defer cancel()
		var err error
		if installation, err = r.Manager.Cache.Identify(ctx, app); err != nil {
			return NativeStatus{State: Unknown, Reason: fmt.Sprintf("cannot identify the installed app: %v", err)}
		}
	}
	if installation.Provenance == nil {
		return NativeStatus{State: Unknown, Reason: "rnws has no record of how the installed app was built"}
	}
	r.Variant = installation.Provenance.Target.Variant
	inputs, err := readInputs()
	if err != nil && ctx.Err() != nil {
		return NativeStatus{State: Unknown, Reason: "the installed app was not compared with the native code before the timeout", NextStep: "rnws status", Variant: r.Variant}
	}
	if err != nil {
		reason := fmt.Sprintf("cannot compare the installed app with the native code: %v", err)
		return NativeStatus{State: Unknown, Reason: reason, NextStep: "fix the cause, then rnws status", Variant: r.Variant}
	}
	if installation.Provenance.HasSource(inputs.Fingerprint) {
		if inputs.HasUnknownEdits() {
			reason := fmt.Sprintf("the installed app has no edits to the git-ignored %s/, which rnws did not generate from the current config", r.Device.Platform)
			return NativeStatus{State: Unknown, Reason: reason, Variant: r.Variant}
		}
		return NativeStatus{State: Fresh, Variant: r.Variant}
	}
	changes := installation.Provenance.ListSourceChanges(inputs.Fingerprint)
	return NativeStatus{
		State: Stale, Reason: "the installed app was built from other native code: it differs in " + fingerprint.FormatNames(changes),
		NextStep: r.formatRunCommand(), Inputs: changes[:min(len(changes), maxListedInputs)], Variant: r.Variant,
	}
}
