package media

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
)

// fakeRecorder is both a RecordEnv and a driver that records until its context is canceled.
type fakeRecorder struct {
	devices.Driver
	t        *testing.T
	recorder Recorder
}

func (fake *fakeRecorder) RecordVideo(ctx context.Context, _, file string, onStart func()) error {
	onStart()
	<-ctx.Done()
	return os.WriteFile(file, []byte("video"), 0o600)
}

func (fake *fakeRecorder) NewArtifact(pattern string) (*os.File, error) {
	return os.CreateTemp(fake.t.TempDir(), pattern)
}
func (fake *fakeRecorder) Binding() *binding.Binding { return &binding.Binding{Driver: fake} }
func (fake *fakeRecorder) Lifetimes() binding.Lifetimes {
	return binding.Lifetimes{Client: fake.t.Context()}
}
func (fake *fakeRecorder) Recorder() *Recorder { return &fake.recorder }

func TestRecordingStopsAfterThirtyMinutesAndRetainsItsFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		fake := &fakeRecorder{t: t}
		if _, err := runRecordStart(t.Context(), fake, recordInput{Duration: op.Duration(30*time.Minute + time.Second)}); !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("record start with a duration over 30m: error = %v, expected INVALID_INPUT", err)
		}
		if _, err := runRecordStart(t.Context(), fake, recordInput{}); err != nil {
			t.Fatal(err)
		}
		time.Sleep(time.Hour)
		input, _ := RecordStop.Decode(nil) // the input type has no fields
		output, err := RecordStop.Run(t.Context(), fake, input)
		if video, _ := output.(RecordResult); err != nil || !video.IsDone || video.Seconds != 30*60 || video.Bytes != 5 {
			t.Errorf("record stop = %+v, %v, expected a finished video of 1800 s and 5 bytes", output, err)
		}
	})
}
