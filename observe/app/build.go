package app

import (
	"context"
	"time"

	"rnws/devices/build"
	"rnws/devices/build/fingerprint"
	"rnws/internal/op"
)

// BuildTimeout limits a command that may run a native build.
const BuildTimeout = time.Hour

// Builder obtains, installs and launches the native app on a bound device.
type Builder struct {
	Installer
	// GetLauncher returns a Launcher whose Metro is ready. It is called again after the build, since Metro may have
	// restarted.
	GetLauncher func(context.Context) (Launcher, error)
}

// BuildResult is the result of a build and the launch that follows it.
type BuildResult struct {
	LaunchResult
	BuildMilliseconds   int64        `json:"buildMilliseconds"`
	Source              build.Origin `json:"source"`
	BuiltBy             string       `json:"builtBy,omitempty"`
	Key                 string       `json:"key,omitempty"`
	ChangedInputs       []string     `json:"changedInputs,omitempty"` // after a miss, how the most similar cached build differs
	WasAlreadyInstalled bool         `json:"alreadyInstalled,omitempty"`
	Stages              []op.Stage   `json:"stages,omitempty"`
}

// Text reports the app's origin, the time spent obtaining it, and the launch.
func (b BuildResult) Text() string {
	text := describeInstall(b.Source, b.BuiltBy, b.WasAlreadyInstalled) + " in " + (time.Duration(b.BuildMilliseconds) * time.Millisecond).Round(100*time.Millisecond).String()
	if len(b.ChangedInputs) > 0 {
		text += "\nchanged since the closest cached build: " + fingerprint.FormatNames(b.ChangedInputs)
	}
	return text + "\n" + b.LaunchResult.Text()
}

// Run obtains, installs and launches the app. It locks the device only after the build has finished.
func (b Builder) Run(ctx context.Context) (result BuildResult, err error) {
	ctx, recorder := op.WithStageRecorder(ctx)
	err = b.runActivity(ctx, func(ctx context.Context) error {
		if _, err := b.GetLauncher(ctx); err != nil {
			return err
		}
		startTime := time.Now()
		artifact, err := b.newRequest(ctx).Obtain(ctx)
		if err != nil {
			return err
		}
		defer artifact.Release()
		launcher, err := b.GetLauncher(ctx)
		if err != nil {
			return err
		}
		return b.runWithDeviceLock(ctx, func() error {
			wasInstalled, err := b.installArtifact(ctx, artifact)
			if err != nil {
				return err
			}
			result = BuildResult{
				BuildMilliseconds: time.Since(startTime).Milliseconds(), Source: artifact.Origin, BuiltBy: artifact.BuiltBy, Key: artifact.Key,
				ChangedInputs: artifact.ChangedInputs, WasAlreadyInstalled: wasInstalled, Stages: recorder.Stages(),
			}
			result.LaunchResult, err = launcher.LaunchAndRender(ctx, launcher.Relaunch)
			return err
		})
	})
	return result, err
}
