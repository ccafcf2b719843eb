//go:build tools

package android

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/devices/nativetree"
	"rnws/internal/apierror"
	"rnws/test/adbtest"
	"rnws/test/require"
)

func TestCapturedWindows(t *testing.T) {
	const settingsPackage = "com.android.settings"
	for name, expected := range map[string]string{
		"api26-windows": "1080x1920 portrait top 63 left 0 " + settingsPackage,
		"api28-windows": "2400x1080 landscape top 63 left 126 " + settingsPackage,
		"api29-windows": "1080x2400 portrait top 63 left 0 " + settingsPackage,
		"api30-windows": "1080x2400 portrait top 63 left 0 " + settingsPackage,
		"api33-windows": "1080x2400 portrait top 63 left 0 " + settingsPackage,
		"api36-windows": "2076x2152 portrait top 136 left 0 " + settingsPackage,
		"popup-focus":   "1080x2400 portrait top 74 left 0 com.zillow.android.zillowmap",
	} {
		screen, ok := parseScreen(readCapture(t, "window/"+name))
		if !ok || screen.FrontWindow == nil {
			t.Fatalf("parseScreen(%s) = %+v, expected a screen with a front window", name, screen)
		}
		got := fmt.Sprintf("%.0fx%.0f %s top %.0f left %.0f %s",
			screen.Width*screen.Scale, screen.Height*screen.Scale, screen.Orientation, screen.Insets.Top*screen.Scale, screen.Insets.Left*screen.Scale, screen.FrontWindow.App)
		if got != expected || (screen.FrontWindow.Title == "Pop-Up Window") != (name == "popup-focus") {
			t.Errorf("parseScreen(%s) = %s with window title %q, expected %s", name, got, screen.FrontWindow.Title, expected)
		}
	}
	for name, isShown := range map[string]bool{"hidden-excerpt": false, "shown-grep-excerpt": true} {
		screen, _ := parseScreen(readCapture(t, "window/api28-windows") + readCapture(t, "input_method/"+name))
		requireEqual(t, screen.Keyboard.IsShown, isShown)
	}
}

func TestCapturedDisplays(t *testing.T) {
	image, isDisplayAmbiguous := parseScreencap(adb.Result{Stdout: readCapture(t, "displays/screencap-warning-prefix") + pngSignature + "rest"})
	requireEqual(t, []any{string(image), isDisplayAmbiguous}, []any{pngSignature + "rest", true})
	listing := readCapture(t, "displays/surfaceflinger-foldable")
	requireEqual(t, parseActiveDisplay(listing), "4619827259835644672")
	requireEqual(t, parseActiveDisplay("Display id 0: state OFF, uniqueId \"local:1\"\nDisplay id 3: state ON, uniqueId \"local:2\"\n"+listing), "2")
}

// newDisplayFixture returns a fixture whose phone shows bareApp.
func newDisplayFixture(t *testing.T) *fixture {
	f := newFixture(t, "--samsung")
	require.NoError(t, f.launchApp(bareApp, startMetro(t)))
	f.WaitForBoot(1)
	return f
}

func (f *fixture) getScreen() devices.Screen {
	screen, err := f.driver.GetScreen(f.t.Context(), f.Serial)
	require.NoError(f.t, err)
	return screen
}

func TestPermissionDialogIsDetectedAndTappable(t *testing.T) {
	f := newDisplayFixture(t)
	f.SendCommand("ask-permission", nil)
	requireEqual(t, f.getScreen().FrontWindow.App, "com.google.android.permissioncontroller")
	tree, err := f.driver.GetNativeTree(t.Context(), f.Serial)
	require.NoError(t, err)
	nodes := nativetree.Flatten(tree)
	allowButton := nodes[slices.IndexFunc(nodes, func(node devices.Node) bool { return node.Text == "Allow" })]
	require.NoError(t, f.driver.PerformGesture(t.Context(), f.Serial, devices.Gesture{Kind: devices.Tap, Start: allowButton.Rect.Center()}))
	requireEqual(t, f.GetState().Apps[bareApp.ID].Granted, "[android.permission.CAMERA]")
	requireEqual(t, f.getScreen().FrontWindow.App, bareApp.ID)
}

func TestInvalidInputIsRejectedAndHiddenKeyboardSendsNoBackKey(t *testing.T) {
	f := newDisplayFixture(t)
	ctx := t.Context()
	requireEqual(t, errors.Is(f.driver.TypeText(ctx, f.Serial, "a\né"), devices.ErrCannotType), true)
	offScreenTap := devices.Gesture{Kind: devices.Tap, Start: devices.Point{X: 412}}
	requireEqual(t, errors.Is(f.driver.PerformGesture(ctx, f.Serial, offScreenTap), apierror.InvalidInput), true)
	require.NoError(t, f.driver.PressKeys(ctx, f.Serial, devices.KeyEnd, devices.KeyHideKeyboard, devices.KeyDelete))
	requireEqual(t, f.GetState().Apps[bareApp.ID].Keys, "[MOVE_END DEL]")
}

func TestRotationIsUndone(t *testing.T) {
	f := newDisplayFixture(t)
	ctx := t.Context()
	var rotationRecord devices.Change
	require.NoError(t, f.driver.RotateScreen(ctx, f.Serial, devices.Landscape, func(change devices.Change) error {
		rotationRecord = change
		return nil
	}))
	requireEqual(t, f.getScreen().Width, 916)
	require.NoError(t, New().UndoChange(ctx, f.Serial, rotationRecord))
	requireEqual(t, f.getScreen().Width, 412)
	settings, err := readRotation(ctx, adb.New().Device(f.Serial))
	require.NoError(t, err)
	requireEqual(t, settings, rotationSettings{"1", "null"})
}

func TestStreamVideoContinuesAfterScreenrecordLimit(t *testing.T) {
	f := newDisplayFixture(t)
	f.SendCommand("limit-recording", adbtest.Fields{"ms": 1100})
	ctx, cancel := context.WithTimeout(t.Context(), effectTimeout*3)
	defer cancel()
	const sequenceParameterSet = "\x00\x00\x00\x01\x67" // starts the output of each screenrecord run
	runCount := 0
	require.NoError(t, f.driver.StreamVideo(ctx, f.Serial, func(chunk devices.VideoChunk) {
		runCount += bytes.Count(chunk.Data, []byte(sequenceParameterSet))
		if runCount == 2 {
			cancel()
		}
	}))
	requireEqual(t, runCount, 2)
}
