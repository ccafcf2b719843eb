// Package mp4 writes a live video stream to an MP4 file without decoding it.
package mp4

import (
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"rnws/devices"
)

// frameCompletionDelay is how long after its last chunk a frame is assumed to be complete.
const frameCompletionDelay = 100 * time.Millisecond

// Record implements Display.RecordVideo with display.StreamVideo.
func Record(ctx context.Context, display devices.Display, id, path string, onStart func()) error {
	screen, err := display.GetScreen(ctx, id)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	size := screen.Bounds().Scale(screen.Scale)
	writer := newMuxer(file, int(size.Width+0.5), int(size.Height+0.5))
	onStart = sync.OnceFunc(onStart)
	streamCtx, stopStream := context.WithCancel(context.WithoutCancel(ctx))
	defer stopStream()
	var completionTime atomic.Pointer[time.Time] // when the last frame counts as complete, unless more data arrives
	completionTime.Store(&time.Time{})
	defer context.AfterFunc(ctx, func() {
		const maxWaits = 3 // an animating screen sends frames continuously
		for range maxWaits {
			time.Sleep(time.Until(*completionTime.Load()))
		}
		stopStream()
	})()
	err = display.StreamVideo(streamCtx, id, func(chunk devices.VideoChunk) {
		writer.addChunk(chunk, time.Now())
		if writer.err != nil {
			stopStream()
		}
		if chunk.Format == devices.H264 {
			completionTime.Store(new(writer.lastChunkTime.Add(frameCompletionDelay)))
		}
		onStart()
	})
	if ctx.Err() != nil || writer.err != nil {
		err = nil
	}
	// Finalize the file after a failure too, so that the earlier frames are playable.
	return errors.Join(err, writer.finalizeFile(time.Now()), file.Close())
}

type sample struct {
	timestamp  time.Time
	size       uint32
	isKeyFrame bool
}

type muxer struct {
	file          *os.File
	width, height int
	format        devices.VideoFormat
	samples       []sample
	sampleBytes   uint64 // the total size of samples
	parser        annexBParser
	lastChunkTime time.Time
	err           error
}

func newMuxer(file *os.File, width, height int) *muxer {
	m := &muxer{file: file, width: width, height: height}
	_, m.err = file.Write(encodeHeader(0))
	return m
}

func (m *muxer) addChunk(chunk devices.VideoChunk, now time.Time) {
	m.format = chunk.Format
	m.lastChunkTime = now
	if chunk.Format == devices.JPEG {
		m.writeSample(chunk.Data, now, true)
		return
	}
	m.parser.parseChunk(chunk.Data, now, m.writeSample)
}

func (m *muxer) writeSample(frame []byte, timestamp time.Time, isKeyFrame bool) {
	if m.err == nil {
		_, m.err = m.file.Write(frame)
		m.samples = append(m.samples, sample{timestamp, uint32(len(frame)), isKeyFrame})
		m.sampleBytes += uint64(len(frame))
	}
}

func (m *muxer) finalizeFile(now time.Time) error {
	m.parser.finishStream(now.Sub(m.lastChunkTime) >= frameCompletionDelay, m.writeSample)
	if m.err != nil {
		return m.err
	}
	if len(m.samples) == 0 {
		return devices.ErrCommand.New("the recording ended before the device had sent a frame").WithNext("increase the recording duration")
	}
	if _, err := m.file.Write(m.encodeMoovBox(now)); err != nil {
		return err
	}
	_, err := m.file.WriteAt(encodeHeader(m.sampleBytes), 0)
	return err
}
