package build

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/locks"
	"rnws/workspace/budget"
)

func TestDerivedDataIsNotMovedDuringBuild(t *testing.T) {
	stateDir, destination := t.TempDir(), filepath.Join(t.TempDir(), "moved")
	if err := os.MkdirAll(GetDerivedDataDir(stateDir), 0o700); err != nil {
		t.Fatal(err)
	}
	unlock, err := Request{Manager: NewManager(stateDir, nil), Device: devices.Device{Platform: devices.IOS}}.lockProject()
	if err != nil {
		t.Fatal(err)
	}
	if err := MoveDerivedData(stateDir, destination); !errors.Is(err, budget.ErrInUse) {
		t.Errorf("MoveDerivedData during a build = %v, expected %v", err, budget.ErrInUse)
	}
	unlock()
	if err := MoveDerivedData(stateDir, destination); err != nil || !locks.FileExists(destination) {
		t.Errorf("MoveDerivedData after the build = %v, expected the directory at %s", err, destination)
	}
}
