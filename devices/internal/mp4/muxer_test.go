package mp4

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
)

func TestFramesDoNotDependOnChunkBoundaries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stream []byte
		var expected [][]byte
		// A restarted recorder repeats the parameter sets.
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			units := [][]byte{{0x67, 66, 1, 40, 9}, {0x68, 7}}
			for range rapid.IntRange(1, 4).Draw(t, "frames") {
				for _, sliceHeader := range [][]byte{{0x80}, {0x80, 0x40}}[rapid.IntRange(0, 1).Draw(t, "slices")] {
					units = append(units, append([]byte{0x65, sliceHeader}, rapid.SliceOf(rapid.ByteMin(1)).Draw(t, "body")...))
				}
				var frame []byte
				for _, unit := range units {
					stream = slices.Concat(stream, makePadding(rapid.IntRange(2, 3).Draw(t, "zeros")), []byte{1}, unit)
					frame = slices.Concat(frame, encodeUint32s(uint32(len(unit))), unit)
				}
				expected = append(expected, frame)
				units = nil
			}
		}
		var parser annexBParser
		var got [][]byte
		sink := func(frame []byte, _ time.Time, _ bool) { got = append(got, slices.Clone(frame)) }
		for chunk := range slices.Chunk(stream, rapid.IntRange(1, 40).Draw(t, "chunkSize")) {
			parser.parseChunk(chunk, time.Now(), sink)
		}
		parser.finishStream(true, sink)
		if !slices.EqualFunc(got, expected, bytes.Equal) {
			t.Fatalf("frames = %x, expected %x", got, expected)
		}
	})
}

// slowDisplay sends one frame in two chunks.
type slowDisplay struct{ devices.Display }

func (slowDisplay) GetScreen(context.Context, string) (devices.Screen, error) {
	return devices.Screen{Width: 16, Height: 16, Scale: 1}, nil
}

func (slowDisplay) StreamVideo(ctx context.Context, _ string, emit func(devices.VideoChunk)) error {
	emit(devices.VideoChunk{Format: devices.H264, Data: []byte("\x00\x00\x01\x67abc\x00\x00\x01\x68d\x00\x00\x01\x65\x80first")})
	time.Sleep(frameCompletionDelay / 2)
	if ctx.Err() == nil {
		emit(devices.VideoChunk{Format: devices.H264, Data: []byte(" and last")})
	}
	<-ctx.Done()
	return nil
}

func TestRecordCompletesPartialFrameOnStop(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, stop := context.WithCancel(t.Context())
		path := filepath.Join(t.TempDir(), "video.mp4")
		err := Record(ctx, slowDisplay{}, "", path, stop)
		content, _ := os.ReadFile(path)
		if err != nil || !bytes.Contains(content, []byte("first and last")) {
			t.Errorf("file content = %q, error = %v; expected the complete frame", content, err)
		}
	})
}
