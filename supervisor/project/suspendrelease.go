package project

import (
	"context"
	"slices"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/observe/app"
	"rnws/observe/timeline"
)

// isSelected matches android:new and ios:new by platform, because the pool has no record of a stopped emulator.
func (d suspendedDevice) isSelected(selection devices.Selection) bool {
	platform, isInstance := devices.ParsePlatformName(selection.Name)
	return isInstance && platform == d.Device.Platform || selection.Includes(d.Device)
}

// ReleaseSuspendedDevices removes session's created devices in selection from the suspension record, so that the next
// wake does not boot them, and returns their IDs. With isForced, it also removes those of other sessions. It fails
// if a running wake is restoring one of those devices.
func (p *Project) ReleaseSuspendedDevices(ctx context.Context, session binding.Session, selection devices.Selection, isForced bool) (deviceIDs []string, err error) {
	s := &p.suspension
	if !p.NeedsWake() {
		return nil, nil
	}
	if err := s.transitionMu.Lock(ctx); err != nil {
		return nil, err
	}
	defer s.transitionMu.Unlock()
	state := s.getState()
	isReleased := func(entry suspendedDevice) bool {
		return entry.IsCreated && entry.isSelected(selection) && (isForced || entry.Session.Key == session.Key)
	}
	if state.wake != nil {
		if index := slices.IndexFunc(state.wake.devices, isReleased); index >= 0 {
			name := p.Info().FullName()
			return nil, devices.ErrNotReady.New("%s is waking, and is still restoring %s", name, state.wake.devices[index].Device.Label()).
				WithNext("rnws up %s, which waits for the wake; then rnws release again", apierror.QuoteShellArg(name))
		}
		return nil, nil
	}
	if state.record == nil {
		return nil, nil
	}
	record := *state.record // a copy, because other goroutines read state.record without a lock
	record.Devices = nil
	var events []timeline.Event
	for _, entry := range state.record.Devices {
		switch {
		case isReleased(entry):
			deviceIDs = append(deviceIDs, entry.Device.ID)
			events = append(events, app.NewBindingEvent(entry.Device, timeline.Info, "session %s released %s, so a wake does not boot it", session.Name, entry.Device.ID))
		case selection.Name != "" && entry.IsCreated && entry.isSelected(selection):
			return nil, devices.ErrHeld.New("%s is held by session %s while %s is suspended", entry.Device.ID, entry.Session.Name, p.Info().FullName()).
				WithNext("rnws release %s --force", apierror.QuoteShellArg(selection.Name)).WithDetail("device", entry.Device.ID).WithDetail("holder", entry.Session.Name)
		default:
			record.Devices = append(record.Devices, entry)
		}
	}
	if len(deviceIDs) == 0 {
		return nil, nil
	}
	if err := locks.WriteRecord(getSuspensionPath(p.stateDir), record); err != nil {
		return nil, err
	}
	s.updateState(func(state *suspensionState) { state.record = &record })
	p.Timeline.Append(events...)
	return deviceIDs, nil
}
