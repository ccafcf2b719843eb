package mp4

import (
	"slices"
	"testing"
	"time"
)

func FuzzChunkBoundaries(f *testing.F) {
	f.Add([]byte("\x00\x00\x01\x67abc\x00\x00\x01\x68d\x00\x00\x00\x01\x65\x80e\x00\x00\x01\x41\x80f"), uint8(2))
	f.Fuzz(func(t *testing.T, stream []byte, chunkSize uint8) {
		parseFrames := func(chunkSize int) (frames []string) {
			var parser annexBParser
			sink := func(frame []byte, _ time.Time, _ bool) { frames = append(frames, string(frame)) }
			for chunk := range slices.Chunk(stream, chunkSize) {
				parser.parseChunk(chunk, time.Unix(1, 0), sink)
			}
			parser.finishStream(true, sink)
			return frames
		}
		unsplitFrames := parseFrames(len(stream) + 1)
		chunkedFrames := parseFrames(int(chunkSize) + 1)
		if !slices.Equal(unsplitFrames, chunkedFrames) {
			t.Errorf("frames of the unsplit stream = %q, frames of the chunked stream = %q; expected them equal", unsplitFrames, chunkedFrames)
		}
	})
}
