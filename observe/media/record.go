package media

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/job"
)

const (
	maxRecordingDuration = 30 * time.Minute
	recordTimeout        = 45 * time.Second // the timeout for starting a recording or finalizing its file
)

// Errors from starting or stopping a recording.
var (
	ErrAlreadyRecording = apierror.Define("ALREADY_RECORDING", "The device's screen is being recorded.", "rnws record stop")
	ErrNotRecording     = apierror.Define("NOT_RECORDING", "No recording of the device's screen has been started.", "rnws record start")
)

// RecordStart is `rnws record start`.
var RecordStart = op.Define(op.Spec{
	Name: "record start", Summary: "Start recording a video of the screen",
	Examples: []string{"rnws record start --duration 30s"},
	Help: "With --duration, records for that duration and returns the file. Otherwise the recording runs until record stop, the end of the " +
		"binding or of the MCP client that started it, or for 30 minutes.",
	Tool: "record", Action: "start", Effect: op.Act, Requires: op.Project, NeedsDevice: true, IsConcurrent: true, Timeout: recordTimeout,
}, runRecordStart)

// RecordStop is `rnws record stop`.
var RecordStop = op.Define(op.Spec{
	Name: "record stop", Summary: "Stop the recording, and save the video",
	Examples: []string{"rnws record stop"},
	Help:     "Also returns the file of a recording that has already ended.",
	Tool:     "record", Action: "stop", Effect: op.Act, Requires: op.Project, NeedsDevice: true, IsConcurrent: true, Timeout: recordTimeout,
}, func(ctx context.Context, env RecordEnv, _ struct{}) (RecordResult, error) {
	return StopRecording(ctx, env)
})

// StartRecording starts to record the device's screen, and returns once the video has begun.
func StartRecording(ctx context.Context, env RecordEnv) error {
	_, err := runRecordStart(ctx, env, recordInput{})
	return err
}

// StopRecording finishes the device's latest recording.
func StopRecording(ctx context.Context, env RecordEnv) (RecordResult, error) {
	jobs := env.Recorder().Find(env.Binding().Device.ID)
	if len(jobs) == 0 {
		return RecordResult{}, ErrNotRecording.New("%s is not being recorded", env.Binding().Device.ID).WithNext("rnws record start")
	}
	return jobs[0].Finish(ctx)
}

// RecordEnv is the part of the call context that a recording uses.
type RecordEnv interface {
	ArtifactCreator
	Binding() *binding.Binding
	Lifetimes() binding.Lifetimes
	Recorder() *Recorder
}

type recordInput struct {
	Duration op.Duration `json:"duration" help:"stop recording after this duration, such as 10s" hint:"length, as 10s"`
}

func (input recordInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return defaultTimeout + time.Duration(input.Duration)
}

// RecordResult describes a recording's file, which is playable once IsDone is set.
type RecordResult struct {
	Path    string  `json:"path" redact:"-"`
	IsDone  bool    `json:"done"`
	Seconds float64 `json:"seconds,omitempty"`
	Bytes   int64   `json:"bytes,omitempty"`
}

// Text returns the file's path, with its duration and size if it is done.
func (r RecordResult) Text() string {
	if !r.IsDone {
		return "recording to " + r.Path + "\nfinish with: rnws record stop"
	}
	return fmt.Sprintf("%s\n%.1f s, %d kB", r.Path, r.Seconds, r.Bytes/1000)
}

func runRecordStart(ctx context.Context, env RecordEnv, input recordInput) (RecordResult, error) {
	if time.Duration(input.Duration) > maxRecordingDuration {
		return RecordResult{}, apierror.InvalidInput.New("duration is %s, but a recording can last at most %s", time.Duration(input.Duration), maxRecordingDuration).WithNext("pass a shorter --duration")
	}
	binding := env.Binding()
	options := job.Options{Key: binding.Device.ID, Context: env.Lifetimes().Client, MaxDuration: maxRecordingDuration}
	recording, err := env.Recorder().Start(options, func() (job.RunFunc[RecordResult], error) {
		file, err := env.NewArtifact("video-*.mp4")
		if err != nil {
			return nil, err
		}
		return func(jobCtx context.Context, onStart func(RecordResult)) (RecordResult, error) {
			return recordVideo(jobCtx, binding, file.Name(), onStart)
		}, file.Close()
	})
	if errors.Is(err, job.ErrAlreadyRunning) {
		err = ErrAlreadyRecording.New("%s is being recorded", binding.Device.ID).WithNext("rnws record stop")
	}
	if err != nil {
		return RecordResult{}, err
	}
	return recording.Wait(ctx, time.Duration(input.Duration))
}

// Recorder stores a project's recordings by device ID. The zero value is ready to use.
type Recorder = job.Registry[RecordResult]

func recordVideo(jobCtx context.Context, binding *binding.Binding, path string, onStart func(RecordResult)) (RecordResult, error) {
	var startTime time.Time
	err := binding.Driver.RecordVideo(jobCtx, binding.Device.ID, path, func() {
		startTime = time.Now()
		onStart(RecordResult{Path: path})
	})
	if startTime.IsZero() {
		return RecordResult{}, errors.Join(cmp.Or[error](err, devices.ErrCommand.New("the recording never started")), os.Remove(path))
	}
	if err != nil {
		return RecordResult{}, devices.ErrCommand.New("the recording was interrupted; the partial video is in %s: %w", path, err)
	}
	info, err := os.Stat(path)
	if err != nil {
		return RecordResult{}, err
	}
	return RecordResult{Path: path, IsDone: true, Seconds: time.Since(startTime).Round(100 * time.Millisecond).Seconds(), Bytes: info.Size()}, nil
}
