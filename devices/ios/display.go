package ios

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"rnws/devices"
	"rnws/internal/panics"
)

// videoFinalizeTimeout is how long simctl may take to finalize a video.
const videoFinalizeTimeout = 30 * time.Second

// GetScreen assumes portrait unless RotateScreen has changed it, because simctl does not report the orientation.
func (d *driver) GetScreen(ctx context.Context, id string) (devices.Screen, error) {
	screen, err := d.getPortraitScreen(ctx, id)
	if d.isLandscape(id) {
		screen.Width, screen.Height = screen.Height, screen.Width
		screen.Orientation = devices.Landscape
	}
	return screen, err
}

func (d *driver) getPortraitScreen(ctx context.Context, id string) (devices.Screen, error) {
	if cachedScreen, ok := d.screens.Load(id); ok {
		return cachedScreen.(devices.Screen), nil
	}
	var width, height, scale float64
	var queries errgroup.Group
	for name, value := range map[string]*float64{"WIDTH": &width, "HEIGHT": &height, "SCALE": &scale} {
		queries.Go(panics.Wrap(func() error {
			output, err := runSimctl(ctx, "getenv", id, "SIMULATOR_MAINSCREEN_"+name)
			*value, _ = strconv.ParseFloat(strings.TrimSpace(string(output)), 64)
			if err == nil && *value <= 0 {
				err = devices.ErrCommand.New("the simulator %s reported the invalid SIMULATOR_MAINSCREEN_%s %q", id, name, output)
			}
			return err
		}))
	}
	if err := queries.Wait(); err != nil {
		return devices.Screen{}, err
	}
	screen := devices.Screen{Width: width / scale, Height: height / scale, Scale: scale}
	d.screens.Store(id, screen)
	return screen, nil
}

// CaptureScreenshot uses a temporary file, because some Xcode versions cannot write a screenshot to stdout.
func (d *driver) CaptureScreenshot(ctx context.Context, id string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "rnws-screenshot-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "screen.png")
	if _, err := runSimctl(ctx, "io", id, "screenshot", "--type=png", path); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

type writerFunc func([]byte)

func (write writerFunc) Write(data []byte) (int, error) {
	write(data)
	return len(data), nil
}

func (d *driver) RecordVideo(ctx context.Context, id, path string, onStart func()) error {
	args := []string{"io", id, "recordVideo", "--codec=h264", "--force", path}
	cmd, err := newSimctlCommand(ctx, args...)
	if err != nil {
		return err
	}
	var toolOutput strings.Builder
	onStart = sync.OnceFunc(onStart)
	cmd.WaitDelay = videoFinalizeTimeout
	cmd.Stderr = writerFunc(func(data []byte) {
		toolOutput.Write(data)
		if strings.Contains(toolOutput.String(), "Recording started") {
			onStart()
		}
	})
	err = cmd.Run()
	if ctx.Err() != nil && cmd.ProcessState != nil && cmd.ProcessState.Success() {
		return nil
	}
	return newSimctlError(context.WithoutCancel(ctx), args, cmp.Or(err, errors.New("exited before it was stopped")), toolOutput.String())
}
