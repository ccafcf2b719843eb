package appid

import (
	"os"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/workspace"
)

func TestLaunchURLHidesDevMenu(t *testing.T) {
	const (
		reservedQuery = "__expo_disable_fab=1&__expo_disable_auto_launch=1&__expo_disable_onboarding=1"
		devClientURL  = "demo://expo-development-client/?url=http%3A%2F%2F127.0.0.1%3A8090&"
	)
	for _, testCase := range []struct {
		expoVersion string
		host        devices.Host
		expected    string
	}{
		{"57.0.33", devices.ExpoGo, "exp://127.0.0.1:8090"},
		{"58.0.0", devices.ExpoGo, "exp://127.0.0.1:8090?" + reservedQuery},
		{"57.0.33", devices.DevClient, devClientURL + "disableOnboarding=1&disableFab=1&disableAutoLaunch=1"},
		{"59.0.1", devices.DevClient, devClientURL + reservedQuery},
		{"59.0.1", devices.BareApp, ""},
	} {
		root := t.TempDir()
		directory := filepath.Join(root, "node_modules", "expo")
		if err := os.MkdirAll(directory, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(directory, "package.json"), []byte(`{"version":"`+testCase.expoVersion+`"}`), 0o600); err != nil {
			t.Fatal(err)
		}
		launch := devices.LaunchRequest{Project: workspace.Project{Root: root}, App: devices.App{Host: testCase.host, Scheme: "demo"}, Port: 8090}
		actual := BuildLaunchURL(launch)
		if actual != testCase.expected {
			t.Errorf("launch URL for host %s with expo %s: expected %q, got %q", testCase.host, testCase.expoVersion, testCase.expected, actual)
		}
	}
}
