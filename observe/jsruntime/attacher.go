package jsruntime

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"rnws/internal/cdp"
	"rnws/observe/console"
	"rnws/observe/inject"
	"rnws/observe/timeline"
)

const (
	// Heartbeats start at the minimum interval when a change is expected, and back off to the maximum.
	minHeartbeatInterval = 100 * time.Millisecond
	maxHeartbeatInterval = 4 * time.Second
	// heartbeatTimeout is needed because a busy or paused app replies late, and a reload can discard the request.
	heartbeatTimeout = 3 * time.Second
	attachTimeout    = 30 * time.Second
	// minClockSkew is the threshold below which a clock difference is attributed to the reply's latency.
	minClockSkew = 2 * time.Second
)

// heartbeatResponse is the value of inject.HeartbeatExpression. All fields are zero before the bundle has run.
type heartbeatResponse struct {
	RunID              string `json:"load"` // empty without the script, which a reload removes
	LastSent           int64  `json:"sent"`
	IsScriptMissing    bool   `json:"bare"`   // the bundle has run without the script
	IsPaused           bool   `json:"paused"` // another debugger has paused the page; the other fields are zero
	IsDebuggerAttached bool   // some session has enabled the Debugger domain of Hermes
}

// installation is the value of inject.InstallExpression.
type installation struct {
	// ReplacedBacklog belongs to another version of the script, if this installation replaced one.
	ReplacedBacklog *console.Backlog `json:"replaced"`

	console.Backlog
	InstallTime float64 `json:"installedAt"` // Unix milliseconds on the device's clock
	DeviceTime  float64 `json:"now"`         // Unix milliseconds on the device's clock
	// HasPrelude is true if the bundle's prelude installed the script, so that the engine has nothing to replay.
	HasPrelude bool `json:"hasStartupLog"`
	Engine     engineInfo
}

// attacher sends a session's heartbeats, and installs the script in each new bundle run. Only the
// session's goroutine uses it.
type attacher struct {
	session    *Session
	onRunStart func(*bundleRun)
	// isBindingNew is true between the session's first Runtime.addBinding and its first attach.
	isBindingNew bool
}

func newAttacher(session *Session, onRunStart func(*bundleRun)) *attacher {
	return &attacher{session: session, onRunStart: onRunStart}
}

// runHeartbeats sends heartbeats until the connection closes or ctx ends. It reports whether the runtime ever evaluated one.
func (a *attacher) runHeartbeats(ctx context.Context) (hasEvaluated bool) {
	session := a.session
	if session.page == nil { // a page retains a binding across navigations only while the Runtime domain is enabled
		a.isBindingNew = a.addBinding(ctx) == nil
	}
	interval := minHeartbeatInterval
	hasLoggedCollision := false
	for {
		err := a.sendHeartbeat(ctx)
		hasEvaluated = hasEvaluated || err == nil || errors.Is(err, errBundleNotRunning)
		if err == nil && session.runs.reportsReloads() {
			interval = maxHeartbeatInterval
		}
		timer := time.After(interval)
		interval = min(interval*3/2, maxHeartbeatInterval)
		switch {
		case errors.Is(err, ErrIDCollision):
			session.runs.setUnusable(err)
			if !hasLoggedCollision {
				session.events.appendEvent(timeline.NewGap("%v", err))
			}
			hasLoggedCollision = true
			timer = nil
		case cdp.IsUnsupported(err) && !hasEvaluated:
			// An app that is still fetching its bundle returns the same error, so a build or a call triggers a retry.
			session.runs.setUnusable(ErrCannotEvaluate.New("the runtime on %s cannot evaluate JavaScript", session.Device().Label()).
				WithNext("run a development build with Hermes, and let it load its bundle"))
			timer = nil
		default:
			session.runs.setUnusable(nil)
		}
		select {
		case <-timer:
		case <-session.heartbeatTrigger:
			interval = minHeartbeatInterval
		case <-session.conn.Done():
			return hasEvaluated
		case <-ctx.Done():
			return hasEvaluated
		}
	}
}

// sendHeartbeat reads the runtime's run id, and attaches if it has changed. While the Runtime domain is disabled
// no event reports a reload, or that Metro has replaced the session (and so lost the binding) after a device reconnected.
func (a *attacher) sendHeartbeat(ctx context.Context) error {
	session := a.session
	run := session.runs.getCurrent()
	response, err := a.evaluateHeartbeat(ctx, run)
	if err != nil {
		if _, isProtocolError := errors.AsType[*cdp.Error](err); isProtocolError {
			session.runs.endRun(run, session.Device()) // React Native rejects requests while it has no runtime, as during a reload
		}
		return err
	}
	session.externalPause.setPaused(response.IsPaused)
	if response.IsPaused {
		return newExternalPauseError()
	}
	if response.RunID != "" {
		session.externalPause.hasExternalDebugger.Store(response.IsDebuggerAttached && !session.debugger.receivesPauseEvents())
	}
	lastReceived, _ := session.receiver.GetProgress()
	switch {
	case run == nil || response.RunID != run.id:
		session.runs.endRun(run, session.Device())
		if response.RunID == "" && !response.IsScriptMissing {
			return errBundleNotRunning
		}
		return a.attachRun(ctx, response.RunID)
	case response.LastSent > lastReceived:
		return a.fetchBacklog(ctx, run.id)
	default:
		return nil
	}
}

// evaluateHeartbeat also acknowledges the stored entries of run, which may be nil, so that the script can drop them.
func (a *attacher) evaluateHeartbeat(ctx context.Context, run *bundleRun) (response heartbeatResponse, err error) {
	session := a.session
	var acknowledgedRunID string
	lastReceived, waitUntilStored := session.receiver.GetProgress()
	if run != nil && waitUntilStored() == nil {
		acknowledgedRunID = run.id
	}
	heartbeatCtx, cancel := context.WithTimeout(ctx, heartbeatTimeout)
	defer cancel()
	cancelProbe := session.externalPause.scheduleProbe(ctx)
	defer cancelProbe()
	expression := inject.RestrictToOrigins(session.page.getOrigins(), inject.HeartbeatExpression(acknowledgedRunID, lastReceived))
	err = session.conn.Evaluate(heartbeatCtx, session.externalPause.wrapExpression(expression), &response)
	return response, err
}

// addBinding subscribes the session to the script's messages, including those of later runs.
// React Native handles the request itself, so it does not interrupt the engine.
func (a *attacher) addBinding(ctx context.Context) error {
	err := a.session.conn.Call(ctx, "Runtime.addBinding", cdp.Params{"name": inject.BindingName}, nil)
	if cdp.IsUnsupported(err) {
		return nil // older versions have no bindings, so each heartbeat fetches the backlog instead
	}
	return err
}

// attachRun installs the script in a bundle run, and stores what the run has logged so far. runID is empty
// unless the bundle's prelude or an earlier session has already installed the script.
func (a *attacher) attachRun(ctx context.Context, runID string) error {
	session := a.session
	if err := session.collisions.checkRun(session.runs.getLatestID(), runID, session.Device()); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()

	session.receiver.StartBuffering()
	if !a.isBindingNew { // Metro may have replaced the session since the binding was added
		if err := a.addBinding(ctx); err != nil {
			return err
		}
	}
	a.isBindingNew = false
	session.debugger.isInterruptUnsafe.Store(true) // assumed until the installation has identified the engine
	lastStored, isRecordedRun := session.config.log.GetCursor(console.CursorOrigin(runID))
	report, err := a.evaluateInstallation(ctx, inject.RestrictToOrigins(session.page.getOrigins(), inject.InstallExpression(rand.Text(), lastStored)))
	if err != nil {
		return err
	}
	if isRecordedRun && report.RunID != runID {
		return errBundleNotRunning // the app reloaded after the heartbeat; the next heartbeat attaches again
	}
	session.debugger.isEngineAffected.Store(report.Engine.crashesOnInterrupt() || report.Engine.HasStepState)
	session.debugger.isInterruptUnsafe.Store(report.Engine.crashesOnInterrupt())
	if report.Engine.crashesOnInterrupt() {
		if err := session.guard.initializeStepState(ctx, report.RunID, report.Engine); err != nil {
			return err
		}
	}
	if report.ReplacedBacklog != nil && !isRecordedRun {
		// If the replaced script's messages are recorded, the engine's replay would duplicate them.
		report.ReplacedBacklog.ClockSkew = report.ClockSkew
		isRecordedRun = session.receiver.CompleteReplacedRun(*report.ReplacedBacklog, session.Device())
	}
	var replayedEvents []timeline.Event
	if !isRecordedRun && !report.HasPrelude {
		replayedEvents, err = session.replay.readEvents(ctx, report)
		if err != nil {
			return err
		}
	}
	session.replay.buffer.SetOverflowed(false)
	session.verifier.verifyRun(ctx, report.RunID)
	session.receiver.SetDevice(session.Device())
	a.logRunStart()
	session.receiver.Flush(report.Backlog, lastStored, replayedEvents)
	a.onRunStart(session.runs.startRun(report.RunID, report.HasPrelude))
	return nil
}

// logRunStart appends the note that precedes a run's messages in the timeline.
func (a *attacher) logRunStart() {
	note := timeline.NewNote(timeline.Info, "the app reloaded")
	if a.session.runs.getLatestID() == "" {
		note = timeline.NewNote(timeline.Info, "attached to the app on %s", a.session.Device().Label())
	}
	a.session.events.appendEvent(note)
}

// fetchBacklog stores the batches of run runID that the session has not received.
func (a *attacher) fetchBacklog(ctx context.Context, runID string) error {
	ctx, cancel := context.WithTimeout(ctx, attachTimeout)
	defer cancel()
	a.session.receiver.StartBuffering()
	if err := a.addBinding(ctx); err != nil {
		return err
	}
	lastStored, _ := a.session.config.log.GetCursor(console.CursorOrigin(runID))
	report, err := a.evaluateInstallation(ctx, inject.DescribeInstallationExpression(runID, lastStored))
	if err == nil {
		a.session.receiver.Flush(report.Backlog, lastStored, nil)
	}
	return err
}

func (a *attacher) evaluateInstallation(ctx context.Context, expression string) (installation, error) {
	var report installation
	if err := a.session.conn.Evaluate(ctx, expression, &report); err != nil {
		return report, err
	}
	if report.RunID == "" {
		return report, errBundleNotRunning
	}
	clockSkew := time.Since(time.UnixMilli(int64(report.DeviceTime)))
	if clockSkew.Abs() > minClockSkew {
		report.ClockSkew = clockSkew
	}
	return report, nil
}
