package replay

import (
	"context"
	"errors"
	"time"

	"rnws/devices"
	"rnws/observe/media"
)

// startRecording restarts the flow's own recording. It does not affect one that the user started.
func (r *runner) startRecording(ctx context.Context, cmd command) error {
	err := r.stopRecording(ctx)
	if err == nil && r.getPlatform() == devices.Web { // the browser must be running
		err = r.ensureAppRunning(ctx)
	}
	if err == nil {
		err = media.StartRecording(ctx, r.env)
	}
	if errors.Is(err, media.ErrAlreadyRecording) {
		r.addStepWarning(cmd.Step, "did nothing: the screen is already being recorded")
		return nil
	}
	r.isRecording = err == nil
	return r.warnIfUnsupported(cmd, err)
}

// stopRecording also finishes the file after ctx has ended.
func (r *runner) stopRecording(ctx context.Context) error {
	const timeout = 45 * time.Second
	if !r.isRecording {
		return nil
	}
	r.isRecording = false
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), timeout)
	defer cancel()
	video, err := media.StopRecording(ctx, r.env)
	if err == nil {
		r.Videos = append(r.Videos, video.Path)
	}
	return err
}
