// Package debugger implements `debug` and `devtools`: source-line breakpoints, pausing and stepping, and running React
// Native DevTools alongside rnws. The engine's debugger is enabled only while it is needed, because each request to it
// interrupts the app.
package debugger

import (
	"context"
	"sync"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/panics"
	"rnws/observe/jsruntime"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

// Debugger manages the debug session and DevTools proxy of each device in a project.
type Debugger struct {
	log    *timeline.Log
	maps   *sourcemap.Maps
	ctx    context.Context
	cancel context.CancelFunc
	tasks  panics.Group

	mu       sync.Mutex // guards the fields below
	sessions map[devices.DeviceKey]*session
	proxies  map[devices.DeviceKey]*proxy
}

// New returns a Debugger that records pauses in log.
func New(log *timeline.Log, maps *sourcemap.Maps) *Debugger {
	d := &Debugger{log: log, maps: maps, sessions: map[devices.DeviceKey]*session{}, proxies: map[devices.DeviceKey]*proxy{}}
	d.ctx, d.cancel = context.WithCancel(context.Background())
	return d
}

// Close ends all sessions and proxies, and waits for their goroutines.
func (d *Debugger) Close() {
	d.cancel()
	d.tasks.Wait()
}

// getOrStartSession returns the device's session, which lasts until the binding ends.
func (d *Debugger) getOrStartSession(device devices.DeviceKey, lifetimes binding.Lifetimes) *session {
	d.mu.Lock()
	s := d.sessions[device]
	d.mu.Unlock()
	if s != nil && s.binding.Err() != nil {
		<-s.doneCh // its cleanup must finish first, or it would remove the new session's breakpoints
	}

	d.mu.Lock()
	defer d.mu.Unlock()
	s = d.sessions[device]
	if s == nil {
		s = newSession(d, lifetimes)
		d.sessions[device] = s
		d.tasks.Go(func() {
			defer close(s.doneCh)
			_ = panics.Catch(s.runEventLoop)
			d.mu.Lock()
			defer d.mu.Unlock()
			delete(d.sessions, device)
		})
	}
	return s
}

// HandleRun reconnects the device's session after the app has restarted. It is a jsruntime run handler.
func (d *Debugger) HandleRun(ctx context.Context, app *jsruntime.Client) {
	d.reconnectSession(ctx, app, false)
}

// reconnectSession connects the device's session, if it has one. With isForced, it discards an existing connection
// first.
func (d *Debugger) reconnectSession(ctx context.Context, app *jsruntime.Client, isForced bool) {
	d.mu.Lock()
	s := d.sessions[app.Device().Key()]
	d.mu.Unlock()
	if s == nil {
		return
	}
	_ = s.runLocked(ctx, func() error { // on failure, the next command retries and reports the error
		if isForced {
			s.resetEngineState()
		}
		if !s.isNeeded() {
			return nil
		}
		return s.connect(ctx, app)
	})
}
