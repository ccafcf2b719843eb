package jsruntime

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/coder/websocket"

	"rnws/internal/op"
	"rnws/internal/panics"
	"rnws/internal/syncutil"
	"rnws/lifecycle/metro"
	"rnws/observe/console"
	"rnws/observe/timeline"
)

// pollTimeout is long because Metro responds slowly while it is bundling.
const pollTimeout = 30 * time.Second

// connector opens a Session for each target, and creates the Clients of those sessions.
type connector struct {
	server       Server
	log          *timeline.Log
	echoRecorder *console.EchoRecorder
	hooks        Hooks
	builds       buildHistory
	tasks        *taskGroup
	targets      *targetTable
	pollTrigger  syncutil.Trigger // fired when a runtime is about to appear or reload

	targetsMu syncutil.Mutex // serializes polling and dialing Metro's targets
	pageMu    sync.Mutex     // serializes polling and dialing the page, which a busy Metro must not block
}

func newConnector(server Server, log *timeline.Log, echoRecorder *console.EchoRecorder, hooks Hooks, tasks *taskGroup) *connector {
	return &connector{
		server: server, log: log, echoRecorder: echoRecorder, hooks: hooks, tasks: tasks,
		builds:      buildHistory{Builds: hooks.Builds, watchStartTime: time.Now()},
		targets:     &targetTable{server: server, log: log},
		pollTrigger: syncutil.NewTrigger(),
	}
}

// pollTargets updates the target table from Metro's list, and connects to each new target that is not evicted.
func (c *connector) pollTargets(ctx context.Context) error {
	c.pollPage(ctx)
	if err := c.targetsMu.Lock(ctx); err != nil {
		return err
	}
	defer c.targetsMu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	targets, err := c.server.Client.ListTargets(ctx)
	if err != nil {
		return err
	}
	for _, state := range c.targets.reconcile(targets) {
		c.dialTarget(ctx, state)
	}
	return nil
}

// pollPage connects to the project's browser page, which Metro's inspector does not list.
func (c *connector) pollPage(ctx context.Context) {
	if c.hooks.GetPage == nil {
		return
	}
	c.pageMu.Lock()
	defer c.pageMu.Unlock()
	device, page, address := c.hooks.GetPage(ctx)
	target := metro.Target{DeviceID: device.ID, DeviceName: device.Name, AppID: "web", Path: address, SupportsMultipleDebuggers: true, SupportsPageReload: true}
	state := targetState{target: target, lastDevice: device, page: page}
	if !c.targets.reconcilePage(state) {
		return
	}
	socket, _, err := websocket.Dial(ctx, address, nil)
	if err == nil {
		socket.SetReadLimit(metro.MaxMessageBytes)
	}
	if session := c.startSession(state, socket, err); session != nil {
		session.preparePage(ctx)
	}
}

// forceConnect connects to target on a command's behalf, even if that disconnects another debugger.
func (c *connector) forceConnect(ctx context.Context, target metro.Target) targetState {
	if err := c.targetsMu.Lock(ctx); err != nil {
		return targetState{target: target, lastDevice: newRemoteDevice(target), lastErr: err}
	}
	defer c.targetsMu.Unlock()
	if state, ok := c.targets.prepareForcedConnect(target); ok {
		c.dialTarget(ctx, state)
	}
	return c.targets.getState(target)
}

// acquireClient returns a Client for state's session. It calls forceConnect if there is no session.
func (c *connector) acquireClient(ctx context.Context, state targetState) (*Client, error) {
	if state.session == nil {
		if state.isEvicted {
			op.Warn(ctx, "the app allows only one debugger: if React Native DevTools was open, it has been disconnected")
		}
		state = c.forceConnect(ctx, state.target)
	}
	if state.session == nil {
		return nil, ErrDisconnected.New("cannot connect to the app on %s: %v", state.getDevice().Label(), state.lastErr).WithNext("rnws status")
	}
	return newClient(c, state.session, nil), nil
}

// dialTarget opens a session through Metro's inspector. The caller holds c.targetsMu.
func (c *connector) dialTarget(ctx context.Context, state targetState) {
	socket, err := c.server.Client.Dial(ctx, state.target.Path)
	c.startSession(state, socket, err)
}

// startSession runs a session on socket. It returns nil if dialErr is set or the Manager is closed.
func (c *connector) startSession(state targetState, socket *websocket.Conn, dialErr error) *Session {
	if dialErr != nil {
		c.targets.updateState(state.target, func(entry *targetState) { entry.lastErr = dialErr })
		return nil
	}
	session := newSession(socket, sessionConfig{
		server: c.server, log: c.log, echoRecorder: c.echoRecorder, hooks: c.hooks,
		target: state.target, page: state.page, device: state.lastDevice,
		hasReplayOverflowed: errors.Is(state.lastErr, websocket.ErrMessageTooBig),
	})
	c.targets.updateState(state.target, func(entry *targetState) {
		entry.session = session
		entry.lastErr = nil
	})
	if !c.tasks.start(func() { c.runSession(session) }) {
		session.close()
		c.recordSessionEnd(session)
		return nil
	}
	return session
}

func (c *connector) runSession(session *Session) {
	var hasResponded bool
	err := panics.Catch(func() {
		defer session.close()
		hasResponded = newAttacher(session, func(run *bundleRun) { c.startRunTasks(session, run) }).runHeartbeats(c.tasks.ctx)
	})
	if err != nil {
		session.events.appendEvent(timeline.NewGap("the recording of the app was interrupted: %v", err))
	}
	c.recordSessionEnd(session)
	if hasResponded && c.tasks.ctx.Err() == nil {
		session.events.appendEvent(timeline.NewNote(timeline.Warn, "lost the connection to the app on %s", session.Device().Label()))
		c.pollTrigger.Fire()
	}
}

func (c *connector) recordSessionEnd(session *Session) {
	device := session.Device()
	closeErr := session.conn.Err()
	c.targets.updateState(session.config.target, func(entry *targetState) {
		entry.session = nil
		entry.lastErr = closeErr
		entry.lastDevice = device
	})
}

// startRunTasks starts the goroutines that last for one bundle run.
func (c *connector) startRunTasks(session *Session, run *bundleRun) {
	c.tasks.start(func() { session.verifier.retryWithMaxTimeout(run.ctx, run.id) })
	for _, handleRun := range c.hooks.RunHandlers {
		client := newClient(c, session, run)
		c.tasks.start(func() { handleRun(run.ctx, client) })
	}
}
