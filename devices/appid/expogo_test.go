package appid

import (
	"os"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/workspace"
)

func TestCheckExpoGoRequiresMatchingSDK(t *testing.T) {
	for _, testCase := range []struct {
		expoDir, expoGoVersion string
		isCompatible           bool
	}{
		{"57.0.33", "57.0.9", true}, {"53.0.1", "2.33.2", true}, {"57.0.33", "", true},
		{"57.0.33", "54.0.8", false}, {"54.0.1", "2.33.2", false}, {"53.0.1", "54.0.8", false},
	} {
		root := t.TempDir()
		expoDir := filepath.Join(root, "node_modules", "expo")
		if os.MkdirAll(expoDir, 0o700) != nil || os.WriteFile(filepath.Join(expoDir, "package.json"), []byte(`{"version":"`+testCase.expoDir+`"}`), 0o600) != nil {
			t.Fatal("cannot write expo/package.json")
		}
		if err := CheckExpoGo(workspace.Project{Root: root}, devices.Android, testCase.expoGoVersion); (err == nil) != testCase.isCompatible {
			t.Errorf("CheckExpoGo(%q) with expo %s = %v, expected compatible: %t", testCase.expoGoVersion, testCase.expoDir, err, testCase.isCompatible)
		}
	}
}
