//go:build unix

package build

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"rnws/devices"
	"rnws/test/monorepo"
	"rnws/test/require"
)

func TestPrebuildOfChangedInputsIsNotReused(t *testing.T) {
	t.Parallel()
	checkout := newMachine(t, fakeExpoFiles).addWorktree("first")
	onOutput := checkout.OnOutput
	checkout.OnOutput = func(_ string, lines []string) {
		if len(lines) > 0 && lines[0] == "$ prebuild --clean --platform android" {
			checkout.writeFiles(monorepo.Files{appDir + "icon.png": "2"})
		}
	}
	checkout.requireApp(FromBuild, "First")
	checkout.OnOutput = onOutput
	checkout.writeFiles(monorepo.Files{appDir + "icon.png": "icon"})
	plan, err := checkout.resolvePlan(t.Context())
	require.NoError(t, err)
	if !plan.inputs.NeedsPrebuild {
		t.Error("a native project that was generated from another icon counts as current")
	}
}

func TestBuildIsCachedAfterPrebuildEditsAppJSON(t *testing.T) {
	t.Parallel()
	checkout := newMachine(t, fakeExpoFiles).addWorktree("first")
	checkout.Environ = append(checkout.Environ, `PREBUILD_APP_JSON={"expo":{"name":"First","android":{"package":"com.example.app"}}}`)
	checkout.requireApp(FromBuild, "First")
	checkout.requireApp(FromCache, "First")
}

func TestPrebuildPreservesLateEditsAndSavedLocalFiles(t *testing.T) {
	t.Parallel()
	checkout := newMachine(t, fakeExpoFiles).addWorktree("first")
	monorepo.Add(t, checkout.getWorkDir(), monorepo.Files{"local-files/local.properties": "sdk.dir=/sdk"}) // as a killed supervisor leaves it
	checkout.Manager.AcquireSlot = func(context.Context, string) (func(), error) {
		checkout.writeFiles(monorepo.Files{appDir + "android/Late.kt": "late"})
		return func() {}, nil
	}
	checkout.requireApp(FromBuild, "First")
	require.Contains(t, checkout.getMessages(), "android/Late.kt) are saved in")
	content, err := os.ReadFile(filepath.Join(checkout.getNativeDir(), "local.properties"))
	require.NoError(t, err)
	require.Contains(t, string(content), "sdk.dir=/sdk")
}

// installedAppDriver is a device whose app is never installed again.
type installedAppDriver struct {
	fakeDriver
	devices.NativeAppDriver
}

func (installedAppDriver) GetInstallID(context.Context, string, string) (string, error) {
	return "1", nil
}

func TestAppIsNotFreshWithUnknownEdits(t *testing.T) {
	t.Parallel()
	machine := newMachine(t, fakeExpoFiles)
	app := machine.addWorktree("first").requireApp(FromBuild, "First")
	checkout := machine.addWorktree("second")
	checkout.Driver = installedAppDriver{}
	require.NoError(t, machine.cache.RecordInstallation(t.Context(), checkout.GetInstalledApp(app.AppID), app.Digest, app.Provenance))
	for _, expectedState := range []NativeState{Fresh, Unknown} {
		if status := checkout.CheckInstalled(t.Context(), app.AppID); status.State != expectedState {
			t.Errorf("CheckInstalled() = %+v, expected the state %s", status, expectedState)
		}
		checkout.writeFiles(monorepo.Files{appDir + "android/settings.gradle": "Edited"})
	}
}

func TestAPKWithJavaScriptBundleIsNotCached(t *testing.T) {
	t.Parallel()
	var apk bytes.Buffer
	archive := zip.NewWriter(&apk)
	_, err := archive.Create("assets/index.android.bundle")
	require.NoError(t, errors.Join(err, archive.Close()))
	checkout := newMachine(t, fakeExpoFiles).addWorktree("first")
	checkout.Variant = "stagingDebug"
	checkout.requireApp(FromBuild, "First")
	checkout.writeFiles(monorepo.Files{appDir + "android/settings.gradle": apk.String()})
	checkout.requireApp(FromBuild, apk.String())
	require.Contains(t, checkout.getMessages(), "the build is not cached: it embeds the JavaScript bundle")
}
