package devices

import (
	"context"
	"strings"

	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/workspace"
)

// ErrCannotCreate is returned if the machine has no template from which a device can be created.
var ErrCannotCreate = apierror.Define("DEVICE_NOT_CREATED", "rnws cannot create a device: no usable Android virtual device or iOS runtime exists.", "create an Android virtual device or install an iOS runtime, then try again")

const instanceSuffix = ":new"

// FormatInstanceName returns the device name that selects a project's own device of platform, such as "android:new".
func FormatInstanceName(platform Platform) string { return string(platform) + instanceSuffix }

// ParsePlatformName parses "android", "ios", "android:new" and "ios:new", case-insensitively. For any other name,
// platform is empty.
func ParsePlatformName(name string) (platform Platform, isInstance bool) {
	prefix, isInstance := strings.CutSuffix(strings.ToLower(strings.TrimSpace(name)), instanceSuffix)
	platform = Platform(prefix)
	if platform != Android && platform != IOS {
		return "", false
	}
	return platform, isInstance
}

// Instance identifies an emulator or a simulator that rnws has created. Its JSON form is stored.
type Instance struct {
	Name        string `json:"name"`                  // the AVD's name, or the simulator's unique name
	DeviceID    string `json:"deviceId,omitempty"`    // empty until a simulator has been created
	IsEphemeral bool   `json:"ephemeral,omitempty"`   // nothing remains of the device once it has stopped
	ConsolePort int    `json:"consolePort,omitempty"` // of an emulator

	Claim   *locks.Claim   `json:"claim,omitempty"`  // an emulator's process tree
	Launchd locks.Identity `json:"launchd,omitzero"` // a simulator's root process, as of the last start
}

// GetRootProcess returns the ancestor of the device's processes. It may have exited.
func (i Instance) GetRootProcess() locks.Identity {
	if i.Claim != nil {
		return i.Claim.Leader
	}
	return i.Launchd
}

// HasRunningProcess reports whether the instance is an emulator whose process is running.
func (i Instance) HasRunningProcess() bool {
	switch {
	case i.Claim == nil:
		return false
	case i.Claim.Leader != locks.Identity{}:
		return i.Claim.Leader.IsAlive()
	default: // the supervisor exited before it had recorded the leader
		members, _ := locks.Adopt(*i.Claim).ListMembers() // Stop reports a failed scan
		return len(members) > 0
	}
}

// InstanceRequest is the input of InstanceDriver.StartInstance.
type InstanceRequest struct {
	Instance Instance // the zero value requests a new device
	Project  workspace.Project
	Settings workspace.DeviceSettings
	Environ  []string
	LogPath  string // the file for an emulator's output

	// BoundNames are the names of the devices that are bound for Project.
	BoundNames []string
	// Save durably records the instance. The driver calls it before it creates or starts anything.
	Save func(Instance) error
	// ListInstances returns all saved instances, including those that are still starting.
	ListInstances func() []Instance
}

// InstanceDriver is a Driver that can create devices. Its methods accept an Instance that an earlier process saved at
// any step, and affect no other device.
type InstanceDriver interface {
	// StartInstance creates the device if it does not exist, starts it if it is not running, and returns it in the Ready state.
	StartInstance(ctx context.Context, request InstanceRequest) (Device, error)
	// StopInstance returns once the device is not running.
	StopInstance(ctx context.Context, instance Instance) error
	// DeleteInstance stops the device and deletes its data.
	DeleteInstance(ctx context.Context, instance Instance) error
}
