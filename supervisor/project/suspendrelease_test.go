package project

import (
	"errors"
	"os"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/lifecycle"
	"rnws/lifecycle/launch"
	"rnws/locks"
	"rnws/test/require"
)

func TestReleaseOfAnotherSessionsSuspendedDeviceRequiresForce(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	owner, caller := binding.NewNamedSession("owner"), binding.NewNamedSession("caller")
	f.suspension.updateState(func(state *suspensionState) {
		state.record.Devices = []suspendedDevice{
			{Device: devices.Device{ID: "emulator", Platform: devices.Android}, Session: owner, IsCreated: true},
			{Device: devices.Device{ID: "simulator", Platform: devices.IOS}, Session: owner, IsCreated: true},
			{Device: devices.Device{ID: "phone", Platform: devices.Android}, Session: owner},
		}
	})
	androidSelection := devices.Selection{Name: "android", Platform: devices.Android}
	if _, err := f.ReleaseSuspendedDevices(t.Context(), caller, androidSelection, false); !errors.Is(err, devices.ErrHeld) {
		t.Fatalf("error without isForced = %v, expected ErrHeld", err)
	}

	assertForcedRelease := func(selection devices.Selection, expectedID string, expectedStoredIDs ...string) {
		t.Helper()
		releasedIDs, err := f.ReleaseSuspendedDevices(t.Context(), caller, selection, true)
		require.NoError(t, err)
		record, err := locks.ReadRecord[suspensionRecord](getSuspensionPath(f.stateDir))
		require.NoError(t, err)
		var storedIDs []string
		for _, entry := range record.Devices {
			storedIDs = append(storedIDs, entry.Device.ID)
		}
		if !slices.Equal(releasedIDs, []string{expectedID}) || !slices.Equal(storedIDs, expectedStoredIDs) {
			t.Fatalf("released %v and stored %v, expected [%s] and %v", releasedIDs, storedIDs, expectedID, expectedStoredIDs)
		}
	}
	assertForcedRelease(androidSelection, "emulator", "simulator", "phone")
	assertForcedRelease(devices.Selection{}, "simulator", "phone")
	f.assertState(lifecycle.StateSuspended)
}

func TestReleaseFailsWhileAWakeRestoresTheSessionsDevice(t *testing.T) {
	f := newSuspendFixture(t, openTestRegistry(t, newTestHome(t)), launch.Options{})
	f.mustSuspend()
	owner := binding.NewNamedSession("owner")
	f.suspension.updateState(func(state *suspensionState) {
		state.record.Devices = []suspendedDevice{{Device: devices.Device{ID: "emulator", Platform: devices.Android}, Session: owner, IsCreated: true}}
	})
	f.fake.Write("node_modules/react-native/cli.js", []byte("setInterval(() => {}, 1000)")) // never listens, so the wake does not end
	_, err := f.StartMetro(t.Context(), launch.Options{Environ: os.Environ(), NoWait: true})
	require.NoError(t, err)

	if _, err := f.ReleaseSuspendedDevices(t.Context(), owner, devices.Selection{}, false); !errors.Is(err, devices.ErrNotReady) {
		t.Errorf("error for the owner = %v, expected ErrNotReady", err)
	}
	releasedIDs, err := f.ReleaseSuspendedDevices(t.Context(), binding.NewNamedSession("other"), devices.Selection{}, false)
	if err != nil || len(releasedIDs) > 0 {
		t.Errorf("result for another session = %v, %v; expected no device and no error", releasedIDs, err)
	}
}
