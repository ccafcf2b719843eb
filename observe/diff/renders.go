package diff

import (
	"context"
	"time"

	"rnws/internal/syncutil"
	"rnws/observe/diff/changes"
)

const (
	// maxOrdinaryRenderCount is the largest count of one component that does not suggest a chain of effects.
	maxOrdinaryRenderCount = 3
	// renderRereadInterval is the time without a render after which such a chain has ended.
	renderRereadInterval = 100 * time.Millisecond
)

// renderCounter adds the app's render counts to one checkpoint.
type renderCounter struct {
	checkpoint *changes.Checkpoint
	takeCounts func(context.Context) (map[string]int, error) // returns the counts since its previous call
	// rereadTime is renderRereadInterval after the last reading in which a component had rendered repeatedly.
	rereadTime time.Time
}

func newRenderCounter(checkpoint *changes.Checkpoint, takeCounts func(context.Context) (map[string]int, error)) *renderCounter {
	checkpoint.Renders = map[string]int{}
	return &renderCounter{checkpoint: checkpoint, takeCounts: takeCounts}
}

// readCounts adds the renders since the previous reading, and reports whether the app has responded. An app behind a
// dialog or in the background does not. The next checkpoint then gets these counts.
func (c *renderCounter) readCounts(ctx context.Context) bool {
	newCounts, err := c.takeCounts(ctx)
	for name, count := range newCounts {
		c.checkpoint.Renders[name] += count
		if c.checkpoint.Renders[name] > maxOrdinaryRenderCount {
			c.rereadTime = time.Now().Add(renderRereadInterval)
		}
	}
	return err == nil
}

// readUntilStable reads at least once. A chain of effects can keep rendering although the screen is stable, so it reads
// again while components render repeatedly, until stabilityTimeout.
func (c *renderCounter) readUntilStable(ctx context.Context) {
	for deadline := time.Now().Add(stabilityTimeout); ; {
		rereadTime := c.rereadTime
		if delay := time.Until(rereadTime); delay > 0 {
			if syncutil.Sleep(ctx, delay) != nil {
				return
			}
			c.checkpoint.EndTime = time.Now()
		}
		c.readCounts(ctx)
		if c.rereadTime.Equal(rereadTime) || time.Now().After(deadline) {
			return
		}
	}
}
