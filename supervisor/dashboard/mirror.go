package dashboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/supervisor/commands"
	"rnws/supervisor/project"
)

const (
	screenshotInterval = 400 * time.Millisecond
	verifyInterval     = time.Second
)

// mirrorState precedes the frames that it describes.
type mirrorState struct {
	State  string `json:"state"` // connecting, live, blocked or off
	Reason string `json:"reason,omitempty"`
	Next   string `json:"next,omitempty"`
	Format string `json:"format,omitempty"` // h264, or the image format of complete frames
}

// requireVerifiedBinding returns the project's binding of the device, if all its checks pass.
func (s *server) requireVerifiedBinding(ctx context.Context, p *project.Project, deviceID string) (*binding.Binding, error) {
	reports := commands.VerifyBindings(ctx, s.projects, p)
	index := slices.IndexFunc(reports, func(r commands.BindingReport) bool { return r.Device == deviceID })
	deviceBinding := s.projects.Bindings.FindByDevice(deviceID)
	if index < 0 || deviceBinding == nil || deviceBinding.Root != p.Info().Root {
		return nil, binding.NewNoBindingError(p.Info())
	}
	for _, check := range reports[index].Checks {
		if !check.OK {
			return nil, devices.ErrNotBound.New("%s is not verified: %s", deviceBinding.Device.Label(), check.Detail).WithNext("rnws status")
		}
	}
	return deviceBinding, nil
}

func (s *server) serveScreenshot(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	binding, err := s.requireVerifiedBinding(r.Context(), p, r.URL.Query().Get("device"))
	if err != nil {
		return err
	}
	ctx, cancel := binding.DeriveContext(r.Context())
	defer cancel()
	image, err := binding.Driver.CaptureScreenshot(ctx, binding.Device.ID)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(image) // the client may have disconnected
	return nil
}

// streamMirror streams the device's screen while its binding is verified and the client is connected.
func (s *server) streamMirror(ctx context.Context, client stream, p *project.Project) error {
	for {
		state := mirrorState{State: "blocked"}
		binding, err := s.requireVerifiedBinding(ctx, p, client.query.Get("device"))
		if err == nil {
			if err = s.runMirror(ctx, client, p, binding); !errors.Is(err, devices.ErrNotBound) && !errors.Is(err, devices.ErrEnded) {
				state.State = "off"
			}
		}
		apiErr := apierror.From(err)
		state.Reason = apiErr.Message
		state.Next = apiErr.Next
		if err := cmp.Or(client.sendJSON(ctx, state), syncutil.Sleep(ctx, verifyInterval)); err != nil {
			return err
		}
	}
}

// runMirror streams one binding's screen, and returns the reason why it stopped.
func (s *server) runMirror(ctx context.Context, client stream, p *project.Project, b *binding.Binding) error {
	ctx, release := b.DeriveContext(ctx)
	defer release()
	streamCtx, stopStream := context.WithCancelCause(ctx)
	defer stopStream(nil)
	panics.Go(func() {
		// A reload or a busy Metro fails a check briefly, so only consecutive failures stop the stream.
		for failureCount := 0; syncutil.Sleep(streamCtx, verifyInterval) == nil; {
			_, err := s.requireVerifiedBinding(streamCtx, p, b.Device.ID)
			if err == nil {
				failureCount = 0
				continue
			}
			failureCount++
			if failureCount == 3 || s.projects.FindForeignMetro(b) != "" {
				stopStream(err)
			}
		}
	})

	// Writes ignore streamCtx, because the library closes the socket when a write is canceled.
	writeCtx := context.WithoutCancel(ctx)
	currentFormat := ""
	sendFrame := func(format, reason string, data []byte) {
		var err error
		if format != currentFormat {
			currentFormat = format
			err = client.sendJSON(writeCtx, mirrorState{State: "live", Format: format, Reason: reason})
		}
		if err = cmp.Or(err, client.writeMessage(writeCtx, websocket.MessageBinary, data)); err != nil {
			stopStream(err)
		}
	}
	if err := client.sendJSON(writeCtx, mirrorState{State: "connecting"}); err != nil {
		return err
	}
	reason := "screenshots, as this browser cannot decode the device's video"
	if !client.query.Has("stills") {
		reason = "screenshots, as " + s.streamVideo(streamCtx, b, func(chunk devices.VideoChunk) { sendFrame(string(chunk.Format), "", chunk.Data) })
	}
	for previousImage := []byte(nil); streamCtx.Err() == nil; _ = syncutil.Sleep(streamCtx, screenshotInterval) {
		image, err := b.Driver.CaptureScreenshot(streamCtx, b.Device.ID)
		if err != nil {
			return cmp.Or(context.Cause(streamCtx), err)
		}
		if !bytes.Equal(image, previousImage) {
			sendFrame("png", reason, image)
			previousImage = image
		}
	}
	return context.Cause(streamCtx)
}

// streamVideo passes the device's video to emit, and returns the reason why it is unavailable or has ended.
func (s *server) streamVideo(ctx context.Context, b *binding.Binding, emit func(devices.VideoChunk)) string {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var hasTimedOut atomic.Bool
	timeout := time.Duration(s.settings.FirstFrameTimeout)
	timer := time.AfterFunc(timeout, func() {
		hasTimedOut.Store(true)
		cancel()
	})
	defer timer.Stop()
	err := b.Driver.StreamVideo(ctx, b.Device.ID, func(chunk devices.VideoChunk) {
		timer.Stop()
		emit(chunk)
	})
	switch {
	case hasTimedOut.Load():
		return "no video arrived within " + timeout.String()
	case err != nil:
		return err.Error()
	default:
		return "the video has ended"
	}
}
