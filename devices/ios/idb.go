package ios

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/devices/nativetree"
	"rnws/internal/apierror"
	"rnws/internal/idbclient"
)

// runIDB runs an idb subcommand, such as "ui tap". It checks the version of each executable once.
func (d *driver) runIDB(ctx context.Context, id string, stdout io.Writer, subcommand string, args ...string) error {
	d.mu.Lock()
	callerEnviron := d.callerEnviron
	d.mu.Unlock()
	client, err := idbclient.Find(callerEnviron, os.Environ())
	if err != nil {
		return devices.ErrUnsupported.New("%w", err).WithNext(idbclient.InstallCommand)
	}
	if _, isChecked := d.checkedIDBPaths.Load(client.Path); !isChecked {
		if err := client.CheckVersion(ctx); err != nil {
			return cmp.Or[error](ctx.Err(), devices.ErrUnsupported.New("%w", err).WithNext("remove it, then: "+idbclient.InstallCommand))
		}
		d.checkedIDBPaths.Store(client.Path, true)
	}
	stderr, err := client.Run(ctx, stdout, slices.Concat(strings.Fields(subcommand), []string{"--udid", id}, args)...)
	if err == nil {
		return nil
	}
	if subcommand == "ui text" {
		stderr = "output omitted because it may contain the typed text"
	}
	return cmp.Or[error](ctx.Err(), devices.ErrCommand.New("idb %s failed (%w): %s", subcommand, err, stderr))
}

// storeCallerEnviron stores environ if its PATH contains idb. The supervisor's PATH may not, for example if a client
// that was opened from the Dock started it.
func (d *driver) storeCallerEnviron(environ []string) {
	if _, err := idbclient.Find(environ); err == nil {
		d.mu.Lock()
		defer d.mu.Unlock()
		d.callerEnviron = environ
	}
}

func (d *driver) GetNativeTree(ctx context.Context, id string) ([]devices.Node, error) {
	var output bytes.Buffer
	if err := d.runIDB(ctx, id, &output, "ui describe-all", "--nested"); err != nil {
		return nil, err
	}
	dump, err := nativetree.Parse(output.Bytes())
	return dump.Nodes, err
}

func (d *driver) PerformGesture(ctx context.Context, id string, gesture devices.Gesture) error {
	screen, err := d.GetScreen(ctx, id)
	if err != nil {
		return err
	}
	if d.isLandscape(id) {
		// Whether idb rotates the coordinates depends on its version and on the simulator's runtime.
		return devices.ErrUnsupported.New("the simulator %s is in landscape, where idb's touch coordinates are unreliable", id).WithNext("rnws rotate portrait")
	}
	if err := gesture.Validate(screen); err != nil {
		return err
	}
	formatInteger := func(value float64) string { return strconv.Itoa(int(value)) }
	formatDecimal := func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }
	x, y := formatInteger(gesture.Start.X), formatInteger(gesture.Start.Y)
	seconds := formatDecimal(gesture.GetDuration().Seconds())
	switch gesture.Kind {
	case devices.DoubleTap:
		return d.runIDB(ctx, id, nil, "ui multi-tap", x, y)
	case devices.LongPress:
		return d.runIDB(ctx, id, nil, "ui tap", "--duration", seconds, x, y)
	case devices.Swipe:
		return d.runIDB(ctx, id, nil, "ui swipe", "--duration", seconds, x, y, formatInteger(gesture.End.X), formatInteger(gesture.End.Y))
	case devices.Pinch:
		return d.runIDB(ctx, id, nil, "ui pinch", x, y, formatDecimal(gesture.Scale))
	case devices.Tap:
	}
	return d.runIDB(ctx, id, nil, "ui tap", x, y)
}

func (d *driver) TypeText(ctx context.Context, id, text string) error {
	if err := devices.ValidateTypableText(text); err != nil || text == "" {
		return err
	}
	return d.runIDB(ctx, id, nil, "ui text", "--", text)
}

func (d *driver) PressKeys(ctx context.Context, id string, keys ...devices.Key) error {
	if slices.Equal(keys, []devices.Key{devices.KeyHome}) {
		return d.runIDB(ctx, id, nil, "ui button", "HOME")
	}
	// USB HID usage IDs.
	usageIDs := map[devices.Key]string{devices.KeyEnter: "40", devices.KeyDelete: "42", devices.KeyRight: "79"}
	var sequence []string
	for _, key := range keys {
		switch {
		case key == devices.KeyBack:
			return devices.ErrUnsupported.New("an iPhone has no back key").WithNext("tap the app's back button, or swipe right from the left edge")
		case key == devices.KeyHideKeyboard:
			return devices.ErrUnsupported.New("an iPhone has no key that hides the keyboard").WithNext("tap outside the field, or press enter")
		case usageIDs[key] == "":
			return apierror.InvalidInput.New("key %q is invalid, or cannot be combined with other keys", key)
		}
		sequence = append(sequence, usageIDs[key])
	}
	if len(sequence) == 0 {
		return nil
	}
	return d.runIDB(ctx, id, nil, "ui key-sequence", sequence...)
}

func (d *driver) StreamVideo(ctx context.Context, id string, emit func(devices.VideoChunk)) error {
	videoWriter := writerFunc(func(data []byte) { emit(devices.VideoChunk{Format: devices.H264, Data: bytes.Clone(data)}) })
	err := d.runIDB(ctx, id, videoWriter, "video-stream", "--format", "h264", "--fps", "30")
	if ctx.Err() != nil {
		return nil
	}
	return cmp.Or[error](err, devices.ErrCommand.New("idb's video stream of %s ended", id))
}
