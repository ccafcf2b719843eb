//go:build unix

package android

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/locks"
)

func TestStopInstanceFindsProcessWhoseLeaderWasNotRecorded(t *testing.T) {
	var claims []locks.Claim
	logPath := filepath.Join(t.TempDir(), "emulator.log")
	tree, err := locks.Spawn(exec.Command("sleep", "60"), locks.Spec{Stdout: logPath, Stderr: logPath, SaveClaim: func(claim locks.Claim) error {
		claims = append(claims, claim)
		return nil
	}})
	if err != nil {
		t.Fatal(err)
	}
	instance := devices.Instance{Name: "Pixel", Claim: &claims[0]}
	if !instance.HasRunningProcess() {
		t.Error("HasRunningProcess = false after the spawn, expected true")
	}
	if err := new(driver).StopInstance(t.Context(), instance); err != nil || claims[1].Leader.IsAlive() {
		t.Fatal(errors.Join(errors.New("expected the process to have exited after StopInstance"), err, tree.Stop(locks.StopOptions{Kill: true})))
	}
}

func TestRankAVDsPrefersPhonesThatTheUserIsNotRunning(t *testing.T) {
	attachedDevices := []attachedDevice{{Device: devices.Device{ID: "emulator-5554"}, avd: "Medium_Phone"}, {Device: devices.Device{ID: "emulator-5560"}, avd: "Pixel_8"}}
	instances := []devices.Instance{{Name: "Pixel_8", DeviceID: "emulator-5560"}}
	for _, test := range []struct{ avds, expected []string }{
		{[]string{"Tablet", "Medium_Phone", "Automotive_1024p", "Pixel_8", "Wear_OS"}, []string{"Pixel_8", "Tablet", "Medium_Phone"}},
		{[]string{"Wear_OS", "Android_TV"}, []string{"Android_TV", "Wear_OS"}},
	} {
		actual := rankAVDs(test.avds, attachedDevices, instances)
		if !slices.Equal(actual, test.expected) {
			t.Errorf("rankAVDs(%q) = %q, expected %q", test.avds, actual, test.expected)
		}
	}
}
