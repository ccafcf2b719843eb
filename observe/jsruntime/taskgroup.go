package jsruntime

import (
	"context"
	"sync"

	"rnws/internal/panics"
)

// taskGroup owns the goroutines of one Manager.
type taskGroup struct {
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex // prevents start from adding a task once close is waiting
	group panics.Group
}

func newTaskGroup(onPanic func(error)) *taskGroup {
	ctx, cancel := context.WithCancel(context.Background())
	return &taskGroup{ctx: ctx, cancel: cancel, group: panics.Group{OnPanic: onPanic}}
}

// start runs task in a goroutine. After close it returns false and does not run task.
func (g *taskGroup) start(task func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ctx.Err() != nil {
		return false
	}
	g.group.Go(task)
	return true
}

// startLoop is like start, but restarts loop after a panic.
func (g *taskGroup) startLoop(loop func(context.Context)) {
	g.start(func() { panics.Restart(g.ctx, func() { loop(g.ctx) }) })
}

// close cancels ctx and waits for all tasks.
func (g *taskGroup) close() {
	g.mu.Lock()
	g.cancel()
	g.mu.Unlock()
	g.group.Wait()
}
