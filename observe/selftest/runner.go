package selftest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"rnws/devices"
	"rnws/devices/nativetree"
	"rnws/internal/panics"
	"rnws/observe/app"
)

// checkRunner is the state of one selftest run. It reads the screen only through the driver, so every failure is the
// driver's.
type checkRunner struct {
	env           env
	in            runInput
	launcher      app.Launcher
	driver        devices.Driver
	deviceID      string
	tempDirectory string

	app     devices.App
	changes []devices.Change
	screen  devices.Screen
}

// listChecks returns the checks in order: each leaves the app in the state that the next requires.
func (r *checkRunner) listChecks() []check {
	const shortTimeout = 30 * time.Second
	const longTimeout = app.LaunchTimeout
	return []check{
		{"Devices", shortTimeout, r.checkListDevices},
		{"Watch", shortTimeout, r.checkWatch},
		{"Boot", longTimeout, r.checkBoot},
		{"BootID", shortTimeout, r.launcher.Binding.CheckBoot},
		{"Install", longTimeout, r.checkInstall},
		{"FindApp", shortTimeout, r.checkFindApp},
		{"Apps", shortTimeout, r.checkListApps},
		{"Permit", shortTimeout, r.checkPermissions},
		{"Stop, AppState", shortTimeout, r.checkStop},
		{"Launch", longTimeout, r.checkLaunch},
		{"Expect", shortTimeout, r.checkExpectNonce},
		{"Screen", shortTimeout, r.checkScreen},
		{"Screenshot", shortTimeout, r.checkScreenshot},
		{"NativeTree", shortTimeout, r.newVisibilityCheck("increment")},
		{"Touch: tap", shortTimeout, r.newPressCheck(devices.Tap, 1)},
		{"Touch: double tap", shortTimeout, r.newPressCheck(devices.DoubleTap, 2)},
		{"Touch: long press", shortTimeout, r.newPressCheck(devices.LongPress, 1)},
		{"Record", shortTimeout, r.checkRecord},
		{"Mirror", shortTimeout, r.checkMirror},
		{"OpenURL", longTimeout / 5, r.checkOpenURL},
		{"Type", shortTimeout, r.checkType},
		{"Press: end, delete", shortTimeout, r.checkErase},
		{"Press: dismiss", shortTimeout, r.checkHideKeyboard},
		{"Press: enter", shortTimeout, r.checkEnterKey},
		{"Touch: swipe", shortTimeout, r.checkSwipe},
		{"Touch: pinch", shortTimeout, r.checkPinch},
		{"Press: back", shortTimeout, r.checkBackKey},
		{"Rotate", shortTimeout, r.checkRotate},
		{"DevMenu", shortTimeout, func(ctx context.Context) error { return markAccepted(r.driver.OpenDevMenu(ctx, r.deviceID, r.app)) }},
		{"Press: home", shortTimeout, r.checkHomeKey},
		{"Undo", shortTimeout, r.checkUndo},
		{"Logs, over a new launch", longTimeout, r.checkLogs},
	}
}

// recordChange stores change for checkUndo, and in the binding's journal, which reverts it if the run is interrupted.
func (r *checkRunner) recordChange(change devices.Change) error {
	if !slices.ContainsFunc(r.changes, func(recordedChange devices.Change) bool { return recordedChange.Kind == change.Kind }) {
		r.changes = append(r.changes, change)
	}
	return r.launcher.Binding.JournalChange(change)
}

// retryUntilSuccess calls attempt until it succeeds or ctx ends. It returns the error of the last attempt that ctx did
// not interrupt.
func retryUntilSuccess(ctx context.Context, attempt func() error) error {
	err := attempt()
	for err != nil && ctx.Err() == nil {
		time.Sleep(100 * time.Millisecond)
		retryErr := attempt()
		if retryErr == nil || ctx.Err() == nil {
			err = retryErr
		}
	}
	return err
}

func expectEqual[T comparable](description string, actual, expected T) error {
	if actual != expected {
		return fmt.Errorf("%s: got %v, expected %v", description, actual, expected)
	}
	return nil
}

func (r *checkRunner) findNode(ctx context.Context, testID string) (devices.Node, error) {
	tree, err := r.driver.GetNativeTree(ctx, r.deviceID)
	if err != nil {
		return devices.Node{}, err
	}
	nodes := nativetree.Flatten(tree)
	index := slices.IndexFunc(nodes, func(node devices.Node) bool { return node.TestID == testID })
	if index >= 0 {
		return nodes[index], nil
	}
	return devices.Node{}, fmt.Errorf("none of the native tree's %d nodes has the testID %s", len(nodes), testID)
}

// waitForNode waits until the node with testID exists and passes validate, which may be nil.
func (r *checkRunner) waitForNode(ctx context.Context, testID string, validate func(devices.Node) error) (node devices.Node, err error) {
	err = retryUntilSuccess(ctx, func() (err error) {
		if node, err = r.findNode(ctx, testID); err != nil || validate == nil {
			return err
		}
		return validate(node)
	})
	return node, err
}

func (r *checkRunner) newVisibilityCheck(testID string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := r.waitForNode(ctx, testID, nil)
		return err
	}
}

func (r *checkRunner) touchNode(ctx context.Context, kind devices.GestureKind, testID string) error {
	node, err := r.waitForNode(ctx, testID, nil)
	if err != nil {
		return err
	}
	return r.driver.PerformGesture(ctx, r.deviceID, devices.Gesture{Kind: kind, Start: node.Rect.Center()})
}

func (r *checkRunner) waitForAppState(ctx context.Context, expected string) error {
	return retryUntilSuccess(ctx, func() error {
		state, err := r.driver.GetAppState(ctx, r.deviceID, r.app)
		if err != nil {
			return err
		}
		return expectEqual("app state", state.State, expected)
	})
}

// runWithStream runs stream concurrently with work. work can call waitForData to block until stream has called onData.
func runWithStream(ctx context.Context, stream func(ctx context.Context, onData func()) error, work func(waitForData func() error) error) error {
	streamCtx, cancel := context.WithCancel(ctx)
	dataReceived := make(chan struct{})
	streamResult := make(chan error, 1)
	go func() {
		streamResult <- panics.Try(func() error { return stream(streamCtx, sync.OnceFunc(func() { close(dataReceived) })) })
		cancel()
	}()
	err := work(func() error {
		select {
		case <-dataReceived:
			return nil
		case <-streamCtx.Done():
			return errors.New("the stream produced no data")
		}
	})
	cancel()
	streamErr := <-streamResult
	if streamErr != nil && !errors.Is(streamErr, streamCtx.Err()) {
		return streamErr
	}
	return err
}
