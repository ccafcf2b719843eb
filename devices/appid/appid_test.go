package appid

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/workspace"
)

type files = map[string]string

func listCandidatesForFiles(t *testing.T, isExpo bool, platform devices.Platform, content files, encodeText func(string) string) ([]devices.App, error) {
	project := workspace.Project{Root: t.TempDir()}
	if isExpo {
		project.Kind = workspace.Expo
	}
	content["package.json"] = cmp.Or(content["package.json"], "{}")
	for name, text := range content {
		path := filepath.Join(project.Root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(encodeText(text)), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return ListCandidates(t.Context(), project, platform, nil)
}

func encodePlain(text string) string { return text }

func encodeWithBOMAndCRLF(text string) string {
	return "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n")
}

func TestListCandidates(t *testing.T) {
	const appJSON = `{"expo": {"slug": "My App",` + "\n" + `"android": {"package": "com.a.droid"}, "ios": {"bundleIdentifier": "com.a.phone"}}}`
	for _, testCase := range []struct {
		isExpo   bool
		platform devices.Platform
		files    files
		expected string
	}{
		{true, devices.IOS, files{"app.json": appJSON}, "[{com.a.phone bare } {host.exp.Exponent expo-go }]"},
		{
			true, devices.Android, files{"app.json": appJSON, "package.json": `{"dependencies": {"expo-dev-client": "1"}}`},
			"[{com.a.droid dev-client exp+myapp} {host.exp.exponent expo-go }]",
		},
		{false, devices.Android, files{"android/app/build.gradle": `android {
			// applicationId "com.old"
			defaultConfig { applicationId "com.a" }
			flavorDimensions "tier"
			productFlavors {
				free { applicationIdSuffix ".free" }
				paid { applicationId 'com.b' }
			}
			buildTypes { debug { applicationIdSuffix ".debug" } }
		}`}, "[{com.a.free.debug bare } {com.b.debug bare }]"},
	} {
		for _, encodeText := range []func(string) string{encodePlain, encodeWithBOMAndCRLF} {
			if got, err := listCandidatesForFiles(t, testCase.isExpo, testCase.platform, testCase.files, encodeText); err != nil || fmt.Sprint(got) != testCase.expected {
				t.Errorf("ListCandidates(%s) = %v, %v, expected %s", testCase.platform, got, err, testCase.expected)
			}
		}
	}
}

func TestMissingOrInvalidIDReturnsErrUnknown(t *testing.T) {
	for isExpo, content := range map[bool]files{false: {}, true: {"app.json": `{"expo": {"android": {"package": "a; reboot"}}}`}} {
		if got, err := listCandidatesForFiles(t, isExpo, devices.Android, content, encodePlain); !errors.Is(err, ErrUnknown) {
			t.Errorf("ListCandidates(%v) = %v, %v, expected ErrUnknown", content, got, err)
		}
	}
}

func TestSelectInstalledReturnsFirstMatch(t *testing.T) {
	apps := []devices.App{{ID: "a"}, {ID: "b"}, {ID: "c"}}
	if got, err := SelectInstalled(apps, []string{"c", "b"}, "phone"); err != nil || got.ID != "b" {
		t.Errorf("SelectInstalled = %v, %v, expected app b", got, err)
	}
	if _, err := SelectInstalled(apps, []string{"ab"}, "phone"); !errors.Is(err, devices.ErrNotInstalled) {
		t.Errorf("SelectInstalled error = %v, expected ErrNotInstalled", err)
	}
}
