package android

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
)

const (
	doubleTapInterval = 120 * time.Millisecond
	maxInputBatchSize = 100 // maximum characters or keys per command; a slow app drops input from a longer batch
)

// runInput runs Android's input command. Its errors omit args, which may contain typed text.
func runInput(ctx context.Context, device adb.Device, args string) error {
	result, err := device.RunShell(ctx, "input "+args, nil)
	if err != nil || result.ExitCode == 0 && !strings.Contains(result.CombinedOutput(), "Exception") {
		return err
	}
	return devices.ErrCommand.New("the input command failed on %s with status %d", device.Serial, result.ExitCode).
		WithNext("on some phones, allow input under Developer options, USB debugging (Security settings)")
}

func (d *driver) PerformGesture(ctx context.Context, id string, gesture devices.Gesture) error {
	screen, err := d.GetScreen(ctx, id)
	if err != nil {
		return err
	}
	if err := gesture.Validate(screen); err != nil {
		return err
	}
	device := d.server.Device(id)
	formatPixels := func(point devices.Point) string {
		return fmt.Sprintf("%d %d", int(point.X*screen.Scale), int(point.Y*screen.Scale))
	}
	sendTap := func() error { return runInput(ctx, device, "tap "+formatPixels(gesture.Start)) }
	switch gesture.Kind {
	case devices.Tap:
		return sendTap()
	case devices.DoubleTap:
		return performDoubleTap(ctx, device, sendTap)
	case devices.Pinch:
		return devices.ErrUnsupported.New("Android's input command has one pointer; a pinch requires root or a helper app on the device").
			WithNext("try a double tap, or pinch on the web or an iOS simulator")
	case devices.LongPress:
		gesture.End = gesture.Start
	case devices.Swipe:
	}
	return runInput(ctx, device, fmt.Sprintf("swipe %s %s %d", formatPixels(gesture.Start), formatPixels(gesture.End), gesture.GetDuration().Milliseconds()))
}

// performDoubleTap waits for the first tap to finish if possible, because overlapping taps count as one. Before
// Android 12, input starts more slowly than the double-tap timeout, so the two taps run concurrently.
func performDoubleTap(ctx context.Context, device adb.Device, sendTap func() error) error {
	const fastInputAPILevel = 31
	result, err := device.RunShell(ctx, "getprop ro.build.version.sdk", nil)
	if err != nil {
		return err
	}
	var taps errgroup.Group
	taps.Go(panics.Wrap(sendTap))
	delay := doubleTapInterval
	apiLevel, _ := strconv.Atoi(strings.TrimSpace(result.Stdout))
	if apiLevel >= fastInputAPILevel {
		delay = doubleTapInterval / 2
		err = taps.Wait()
	}
	if err == nil && syncutil.Sleep(ctx, delay) == nil {
		taps.Go(panics.Wrap(sendTap))
	}
	return cmp.Or(taps.Wait(), ctx.Err())
}

func (d *driver) TypeText(ctx context.Context, id, text string) error {
	if err := devices.ValidateTypableText(text); err != nil {
		return err
	}
	for _, args := range buildTypingCommands(text) {
		if err := runInput(ctx, d.server.Device(id), args); err != nil {
			return err
		}
	}
	return nil
}

// buildTypingCommands returns the arguments of each input command that types text. It splits "%s" across two commands,
// because input would type it as a space.
func buildTypingCommands(text string) (commands []string) {
	for i, line := range strings.Split(text, "\n") {
		if i > 0 {
			commands = append(commands, "keyevent KEYCODE_ENTER")
		}
		for segment := range strings.SplitSeq(strings.ReplaceAll(line, "%s", "%\ns"), "\n") {
			for batch := range slices.Chunk([]byte(segment), maxInputBatchSize) {
				commands = append(commands, adb.QuoteArgs("text", string(batch)))
			}
		}
	}
	return commands
}

func (d *driver) PressKeys(ctx context.Context, id string, keys ...devices.Key) error {
	hideIndex := slices.Index(keys, devices.KeyHideKeyboard)
	if hideIndex >= 0 {
		if err := d.PressKeys(ctx, id, keys[:hideIndex]...); err != nil {
			return err
		}
		if err := d.hideKeyboard(ctx, id); err != nil {
			return err
		}
		return d.PressKeys(ctx, id, keys[hideIndex+1:]...)
	}
	keyCodeNames := map[devices.Key]string{
		devices.KeyBack: "BACK", devices.KeyHome: "HOME", devices.KeyEnter: "ENTER", devices.KeyDelete: "DEL", devices.KeyEnd: "MOVE_END",
		devices.KeyTab: "TAB", devices.KeyEscape: "ESCAPE",
	}
	var codes []string
	for _, key := range keys {
		name := cmp.Or(keyCodeNames[key], key.GetAndroidCode())
		if name == "" {
			return apierror.InvalidInput.New("%q is not a valid key name", key)
		}
		codes = append(codes, "KEYCODE_"+name)
	}
	for batch := range slices.Chunk(codes, maxInputBatchSize) {
		if err := runInput(ctx, d.server.Device(id), "keyevent "+strings.Join(batch, " ")); err != nil {
			return err
		}
	}
	return nil
}

// hideKeyboard checks that the keyboard is shown, because otherwise the back key would navigate back.
func (d *driver) hideKeyboard(ctx context.Context, id string) error {
	screen, err := d.GetScreen(ctx, id)
	if err != nil || !screen.Keyboard.IsShown {
		return err
	}
	if err := d.PressKeys(ctx, id, devices.KeyBack); err != nil {
		return err
	}
	return d.waitForScreen(ctx, id, func(s devices.Screen) bool { return !s.Keyboard.IsShown }, "the keyboard is still shown")
}

func (d *driver) waitForScreen(ctx context.Context, id string, condition func(devices.Screen) bool, timeoutMessage string) error {
	for deadline := time.Now().Add(effectTimeout / 2); time.Now().Before(deadline); {
		screen, err := d.GetScreen(ctx, id)
		if err != nil || condition(screen) {
			return err
		}
		if syncutil.Sleep(ctx, pollInterval) != nil {
			return ctx.Err()
		}
	}
	return devices.ErrCommand.New("timed out on device %s: %s", id, timeoutMessage)
}
