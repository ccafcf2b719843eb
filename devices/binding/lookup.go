package binding

import (
	"context"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/workspace"
)

// DeviceStatus is a device with its owner and its waiters.
type DeviceStatus struct {
	devices.Device
	Holder  string   `json:"holder"` // the owning session's name, or empty
	Project string   `json:"project,omitempty"`
	Waiters []string `json:"waiters"`

	CreatedFor *DeviceOwner `json:"createdFor,omitempty"` // nil unless rnws has created the device

	ownerDescription string
}

// DeviceOwner is the project for which rnws has created a device.
type DeviceOwner struct {
	Project  string `json:"project" redact:"-"`
	Worktree string `json:"worktree" redact:"-"`
}

// OwnerDescription returns the result of Binding.DescribeOwner, or "" if the device is not bound.
func (s DeviceStatus) OwnerDescription() string { return s.ownerDescription }

// GetDeviceStatus returns device with its owner and its waiters.
func (m *Manager) GetDeviceStatus(device devices.Device) DeviceStatus {
	status := DeviceStatus{Device: device, Waiters: m.ListWaiters(device.ID)}
	if record, ok := m.Pool.FindByDevice(device.ID); ok {
		status.CreatedFor = &DeviceOwner{Project: record.Worktree.Name, Worktree: record.Worktree.Root}
	}
	binding := m.FindByDevice(device.ID)
	if binding != nil {
		status.Holder = binding.Session().Name
		status.Project = binding.Project
		status.ownerDescription = binding.DescribeOwner()
	}
	return status
}

// ListDevices returns the status of each device in the inventory, and of each bound device that is disconnected.
func (m *Manager) ListDevices() []DeviceStatus {
	deviceList := m.Inventory.ListAll()
	for _, binding := range m.ListAll() {
		if !containsID(deviceList, binding.Device.ID) {
			deviceList = append(deviceList, m.Inventory.GetCurrent(binding.Device))
		}
	}
	statuses := make([]DeviceStatus, len(deviceList))
	for i, device := range deviceList {
		statuses[i] = m.GetDeviceStatus(device)
	}
	return statuses
}

func containsID(deviceList []devices.Device, id string) bool {
	return slices.ContainsFunc(deviceList, func(device devices.Device) bool { return device.ID == id })
}

// resolveDevice returns the existing device that name selects for request, and boots it if it was
// named and is shut down. If name is empty or a platform, the session's only matching binding has priority.
func (m *Manager) resolveDevice(ctx context.Context, request Request, name string, environ []string) (devices.Device, error) {
	project := request.Project
	browser, hasBrowser := m.Inventory.GetBrowser(project)
	if hasBrowser && (strings.EqualFold(name, string(devices.Web)) || name == browser.ID) {
		return m.Inventory.EnsureBooted(ctx, browser, environ)
	}
	ownedBindings := filterBindings(m.ListByProject(project.Root), func(binding *Binding) bool {
		return binding.IsOwnedBy(request.Session) && (name == "" || strings.EqualFold(name, string(binding.Device.Platform)))
	})
	if len(ownedBindings) == 1 {
		return ownedBindings[0].Device, nil
	}
	m.Inventory.RefreshOrWarn(ctx)
	var candidates []devices.Device
	for _, status := range m.ListDevices() {
		if status.Platform == devices.Remote && name == "" && !slices.Contains(m.Inventory.ListRemote(project.Root), status.Device) {
			continue // the device runs another project's app, and a binding would block that project
		}
		if status.Platform != devices.Web || status.ID == browser.ID && name != "" {
			candidates = append(candidates, status.Device)
		}
	}
	// Another project's created device is selected only if no other device matches its ID or name.
	preferredCandidates := m.excludeForeignDevices(candidates, project.Root)
	platform, _ := devices.ParsePlatformName(name)
	if name == "" || platform != "" || len(devices.MatchDevices(preferredCandidates, name)) > 0 {
		candidates = preferredCandidates
	}
	device, err := devices.SelectDevice(candidates, name, devices.Ready, "bind")
	if err != nil || device.State != devices.Shutdown || name == "" {
		return device, err
	}
	return m.Inventory.EnsureBooted(ctx, device, environ)
}

// SelectBinding returns the binding of the project at root that matches selection, preferring those
// that session owns. It returns nil and no error if the project has no bindings.
func (m *Manager) SelectBinding(root string, session Session, selection devices.Selection) (*Binding, error) {
	projectBindings := m.ListByProject(root)
	if len(projectBindings) == 0 {
		return nil, nil
	}
	matches := filterBindings(projectBindings, func(binding *Binding) bool { return selection.Includes(binding.Device) })
	if len(matches) == 0 {
		labels := devices.FormatLabels(getDevices(projectBindings))
		return nil, devices.ErrNotBound.New("no device named %q is bound for %s, only: %s", selection.Name, projectBindings[0].Project, labels).
			WithNext("rnws bind %s", apierror.QuoteShellArg(selection.Name))
	}
	ownedMatches := filterBindings(matches, func(binding *Binding) bool { return binding.IsOwnedBy(session) })
	if len(ownedMatches) > 0 {
		matches = ownedMatches
	}
	if len(matches) > 1 {
		return nil, devices.NewAmbiguousError(getDevices(matches)).WithNext("add --device %s", apierror.QuoteShellArg(matches[0].Device.ID))
	}
	return matches[0], nil
}

func filterBindings(bindings []*Binding, predicate func(*Binding) bool) []*Binding {
	return slices.DeleteFunc(slices.Clone(bindings), func(binding *Binding) bool { return !predicate(binding) })
}

func getDevices(bindings []*Binding) []devices.Device {
	boundDevices := make([]devices.Device, len(bindings))
	for i, binding := range bindings {
		boundDevices[i] = binding.Device
	}
	return boundDevices
}

// NewNotBoundError returns the error for a call on a device that is not bound for projectName:
// ErrHeld if it has another binding, and ErrNotBound otherwise.
func (m *Manager) NewNotBoundError(device devices.Device, projectName string) error {
	binding := m.FindByDevice(device.ID)
	if binding != nil {
		return binding.newHeldError()
	}
	return devices.ErrNotBound.New("the app runs on %s, which is not bound for %s", device.Label(), projectName).
		WithNext("rnws bind %s", apierror.QuoteShellArg(device.ID)).WithDetail("device", device.ID)
}

// NewNoBindingError returns the ErrNotBound for a call that requires a device when project has no bindings.
func NewNoBindingError(project workspace.Project) error {
	return devices.ErrNotBound.New("no device is bound for %s", project.FullName()).WithNext("rnws bind; or for a browser: rnws up --web")
}
