package ios

import (
	"bytes"
	"context"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/test/fakexcode"
)

func TestDisplayOperations(t *testing.T) {
	f := newFixture(t, fakexcode.Options{})
	ctx := t.Context()
	id := f.simulator.UDID
	screen, err := f.GetScreen(ctx, id)
	f.requireNoError(err)
	screenshot, err := f.CaptureScreenshot(ctx, id)
	f.requireNoError(err)
	size, _ := png.DecodeConfig(bytes.NewReader(screenshot))
	if screen.Width != 402 || float64(size.Width) != screen.Width*screen.Scale {
		t.Errorf("GetScreen = %+v and screenshot width = %d, expected 402 points and the matching pixel width", screen, size.Width)
	}

	tree, err := f.GetNativeTree(ctx, id)
	f.requireNoError(err)
	center := tree[0].Children[0].Rect.Center()
	f.requireNoError(f.PerformGesture(ctx, id, devices.Gesture{Kind: devices.LongPress, Start: center}))
	f.requireNoError(f.PerformGesture(ctx, id, devices.Gesture{Kind: devices.Swipe, Start: center, End: devices.Point{X: 1, Y: 2}}))
	f.requireNoError(f.TypeText(ctx, id, "--help $HOME"))
	f.requireNoError(f.PressKeys(ctx, id, devices.KeyDelete, devices.KeyEnter))
	f.assertErrorCode(f.TypeText(ctx, id, "é"), devices.ErrCannotType)
	f.assertErrorCode(f.PressKeys(ctx, id, devices.KeyEnter, devices.KeyBack), devices.ErrUnsupported)
	expected := []string{"tap --duration 0.8 60 122", "swipe --duration 0.4 60 122 1 2", "text -- --help $HOME", "key-sequence 42 40"}
	if got := f.simulator.ListActions(); !slices.Equal(got, expected) {
		t.Errorf("simulator actions = %q, expected %q", got, expected)
	}

	videoPath := filepath.Join(t.TempDir(), "video.mp4")
	recordCtx, stop := context.WithCancel(ctx)
	f.requireNoError(f.RecordVideo(recordCtx, id, videoPath, stop))
	_, err = os.Stat(videoPath)
	f.requireNoError(err)
	streamCtx, stop := context.WithCancel(ctx)
	f.requireNoError(f.StreamVideo(streamCtx, id, func(devices.VideoChunk) { stop() }))

	t.Setenv("PATH", t.TempDir())
	f.assertErrorCode(f.TypeText(ctx, id, "a"), devices.ErrUnsupported)
}
