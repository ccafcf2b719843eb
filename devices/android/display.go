package android

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"time"

	"rnws/devices"
	"rnws/devices/adb"
	"rnws/devices/internal/mp4"
	"rnws/devices/nativetree"
	"rnws/internal/lazy"
)

const pngSignature = "\x89PNG\r\n\x1a\n"

var (
	activeDisplayPattern = lazy.Regexp(`(?m)^.*\bstate ON\b.*uniqueId "local:(\d+)"`)
	displayIDPattern     = lazy.Regexp(`(?m)^Display (\d+) \(`)
)

// findFirstGroup returns the first capture group of the first match of pattern in text, or "".
func findFirstGroup(pattern func() *regexp.Regexp, text string) string {
	match := pattern().FindStringSubmatch(text)
	if match != nil {
		return match[1]
	}
	return ""
}

func (d *driver) GetScreen(ctx context.Context, id string) (devices.Screen, error) {
	// Since Android 10, only the display dump contains the focused window.
	const command = "dumpsys window windows; dumpsys window displays | grep mCurrentFocus; dumpsys input_method | grep mInputShown"
	result, err := d.server.Device(id).RunShell(ctx, command, nil)
	screen, ok := parseScreen(result.Stdout)
	if err == nil && !ok {
		err = devices.ErrCommand.New("cannot parse the window dump of %s: %.200s", id, result.CombinedOutput()).WithNext("wake and unlock the device")
	}
	return screen, err
}

func (d *driver) CaptureScreenshot(ctx context.Context, id string) ([]byte, error) {
	device := d.server.Device(id)
	image, isDisplayAmbiguous, err := runScreencap(ctx, device, "")
	if err != nil || !isDisplayAmbiguous {
		return image, err
	}
	option := getDisplayOption(ctx, device, "-d")
	if option != "" {
		image, _, err = runScreencap(ctx, device, option)
	}
	return image, err
}

// runScreencap returns a PNG. isDisplayAmbiguous is true if screencap had to choose among several displays, as on a
// foldable.
func runScreencap(ctx context.Context, device adb.Device, option string) (image []byte, isDisplayAmbiguous bool, err error) {
	result, err := device.RunShell(ctx, "screencap -p"+option, nil)
	if err != nil {
		return nil, false, err
	}
	image, isDisplayAmbiguous = parseScreencap(result)
	if image == nil {
		err = devices.ErrCommand.New("screencap returned no image on %s: %.200s", device.Serial, result.CombinedOutput()).
			WithNext("unlock the device, and close any screen that blocks screenshots")
	}
	return image, isDisplayAmbiguous, err
}

func parseScreencap(result adb.Result) (image []byte, isDisplayAmbiguous bool) {
	warnings, imageData, ok := bytes.Cut([]byte(result.Stdout), []byte(pngSignature))
	if !ok {
		return nil, false
	}
	return append([]byte(pngSignature), imageData...), bytes.Contains(append(warnings, result.Stderr...), []byte("Multiple displays"))
}

// getDisplayOption returns flag with the ID of the active display, or "" on Android versions without multiple
// displays.
func getDisplayOption(ctx context.Context, device adb.Device, flag string) string {
	result, _ := device.RunShell(ctx, "cmd display get-displays; dumpsys SurfaceFlinger --display-id", nil) // the next command reports a disconnection
	id := parseActiveDisplay(result.Stdout)
	if id != "" {
		return " " + flag + " " + id
	}
	return ""
}

func parseActiveDisplay(listing string) string {
	return cmp.Or(findFirstGroup(activeDisplayPattern, listing), findFirstGroup(displayIDPattern, listing))
}

func (d *driver) GetNativeTree(ctx context.Context, id string) ([]devices.Node, error) {
	screen, err := d.GetScreen(ctx, id)
	if err != nil {
		return nil, err
	}
	output, err := d.server.Device(id).ExecRaw(ctx, "uiautomator dump /dev/tty")
	if err != nil {
		return nil, err
	}
	defer output.Close()
	data, err := io.ReadAll(io.LimitReader(output, nativetree.MaxBytes+1))
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	dump, err := nativetree.Parse(data)
	if err != nil && !errors.Is(err, devices.ErrNoTree) {
		err = devices.ErrNoTree.New("uiautomator returned no tree on %s: %w", id, err).
			WithNext("stop any other UI automation tool, such as Maestro or Appium, and try again")
	}
	nativetree.ScaleNodes(dump.Nodes, 1/screen.Scale)
	return dump.Nodes, err
}

func (d *driver) RecordVideo(ctx context.Context, id, path string, onStart func()) error {
	return mp4.Record(ctx, d, id, path, onStart)
}

type videoWriter func(devices.VideoChunk)

func (emit videoWriter) Write(data []byte) (int, error) {
	emit(devices.VideoChunk{Format: devices.H264, Data: bytes.Clone(data)})
	return len(data), nil
}

// StreamVideo restarts screenrecord whenever it reaches its three-minute limit.
func (d *driver) StreamVideo(ctx context.Context, id string, emit func(devices.VideoChunk)) error {
	const minRunDuration = time.Second
	device := d.server.Device(id)
	commandLine := "screenrecord --output-format=h264 --bit-rate 4000000"
	displayList, _ := device.RunShell(ctx, "dumpsys SurfaceFlinger --display-id", nil)
	if len(displayIDPattern().FindAllString(displayList.Stdout, 2)) > 1 {
		commandLine += getDisplayOption(ctx, device, "--display-id")
	}
	for {
		startTime := time.Now()
		result, err := device.StreamShell(ctx, commandLine+" -", videoWriter(emit))
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return err
		case result.ExitCode != 0 || time.Since(startTime) < minRunDuration:
			return devices.ErrCommand.New("screenrecord failed on %s with status %d: %s", id, result.ExitCode, result.CombinedOutput())
		}
	}
}
