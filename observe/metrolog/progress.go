package metrolog

import (
	"context"
	"strconv"
	"time"

	"rnws/internal/lazy"
	"rnws/internal/op"
	"rnws/internal/panics"
)

// progressTTL is how long a progress bar counts as a running build. An aborted build prints no final line.
const progressTTL = 30 * time.Second

var bundleProgressPattern = lazy.Regexp(`[▓░]+\s+([\d.]+)%`)

// buildProgress is Metro's latest progress bar. It is never stored.
type buildProgress struct {
	percent    float64
	updateTime time.Time
}

// recordProgress records the percentage in progressBar, unless another program than Metro printed it.
func (b *Builds) recordProgress(progressBar string) {
	match := bundleProgressPattern().FindStringSubmatch(progressBar)
	if match == nil {
		return
	}
	percent, _ := strconv.ParseFloat(match[1], 64) // a malformed number counts as 0
	b.mu.Lock()
	b.progress = buildProgress{percent: percent, updateTime: time.Now()}
	b.mu.Unlock()
	b.progressSignal.Broadcast()
}

// GetProgress returns the percentage of the running build, if there is one.
func (b *Builds) GetProgress() (percent float64, isBuilding bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.progress.percent, time.Since(b.progress.updateTime) < progressTTL
}

// ReportProgress reports each new percentage of a build as the progress of the call of ctx, until stop is called.
func (b *Builds) ReportProgress(ctx context.Context) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	progressChanged := b.progressSignal.Next()
	var task panics.Group
	task.Go(func() {
		for {
			select {
			case <-progressChanged:
			case <-ctx.Done():
				return
			}
			progressChanged = b.progressSignal.Next()
			if percent, isBuilding := b.GetProgress(); isBuilding {
				op.ReportProgress(ctx, "bundling: %.0f%%", percent)
			}
		}
	})
	return func() {
		cancel()
		task.Wait()
	}
}
