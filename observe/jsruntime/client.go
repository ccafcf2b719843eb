package jsruntime

import (
	"context"
	"encoding/json"
	"errors"
	"sync/atomic"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/internal/redact"
	"rnws/lifecycle/metro"
	"rnws/observe/inject"
)

// Client is one operation's access to a runtime. Its first script call pins it to a bundle run, and later
// calls fail once that run has ended. It is safe for concurrent use.
type Client struct {
	connector *connector
	session   *Session
	device    devices.Device
	pinnedRun atomic.Pointer[bundleRun]
}

// newClient returns a Client that is pinned to run, unless run is nil.
func newClient(connector *connector, session *Session, run *bundleRun) *Client {
	c := &Client{connector: connector, session: session, device: session.Device()}
	c.pinnedRun.Store(run)
	return c
}

// Clone returns a client for the same session and the same pinned run, if any. Calls on the clone do not pin c.
func (c *Client) Clone() *Client {
	clone := &Client{connector: c.connector, session: c.session, device: c.device}
	clone.pinnedRun.Store(c.pinnedRun.Load())
	return clone
}

// Device returns the runtime's device at the time when the client was created.
func (c *Client) Device() devices.Device { return c.device }

// ShortDeviceName returns the device's id, or its label if it is a remote device.
func (c *Client) ShortDeviceName() string {
	if c.device.Platform == devices.Remote {
		return c.device.Label()
	}
	return c.device.ID
}

// Target returns the runtime's entry in Metro's target list.
func (c *Client) Target() metro.Target { return c.session.config.target }

// Metro returns the client of the Metro that serves the runtime's code.
func (c *Client) Metro() metro.Client { return c.connector.server.Client }

// Redactor returns the redactor of the runtime's project.
func (c *Client) Redactor() *redact.Redactor { return c.connector.log.Redactor() }

// IsPage reports whether the runtime is in a browser, where the script runs before the app.
func (c *Client) IsPage() bool { return c.session.page != nil }

// Done returns a channel that is closed when the connection ends. Clients of one session return the same channel.
func (c *Client) Done() <-chan struct{} { return c.session.conn.Done() }

// ListBuilds returns Metro's recent successful app builds, ordered by EndTime, and when rnws started to watch for them.
func (c *Client) ListBuilds() (builds []Build, watchStartTime time.Time) {
	return c.connector.builds.listSuccessful(), c.connector.builds.watchStartTime
}

// FindBuildFailure returns the latest build that failed after since, unless its bundle has built successfully afterwards.
func (c *Client) FindBuildFailure(since time.Time) (metro.BuildEvent, bool) {
	return c.connector.builds.FindFailureSince(since)
}

// CheckRunAlive returns an error if the client is pinned to a run that has ended.
func (c *Client) CheckRunAlive() error {
	if run := c.pinnedRun.Load(); run != nil {
		return context.Cause(run.ctx)
	}
	return nil
}

// WaitForRunID returns the id of the run that the client's calls go to. It waits for an attach in progress,
// and does not call the app.
func (c *Client) WaitForRunID(ctx context.Context) (string, error) {
	if run := c.pinnedRun.Load(); run != nil {
		return run.id, nil
	}
	run, err := c.session.waitForRun(ctx)
	if err != nil {
		return "", c.translateError(err)
	}
	return run.id, nil
}

// CurrentRunID is like WaitForRunID, but does not wait. It returns "" if no bundle is running or the pinned run has ended.
func (c *Client) CurrentRunID() string {
	currentRun := c.session.runs.getCurrent()
	pinnedRun := c.pinnedRun.Load()
	if currentRun == nil || pinnedRun != nil && pinnedRun != currentRun {
		return ""
	}
	return currentRun.id
}

// Call implements inject.Evaluator. It fails immediately if the app is paused or its page is blocked,
// including when that happens during the call.
func (c *Client) Call(ctx context.Context, method string, argument any) (inject.Value, error) {
	c.session.externalPause.refreshPagePause(ctx)
	runningCtx := c.session.pause.getRunningContext()
	if runningCtx.Err() != nil {
		return inject.Value{}, context.Cause(runningCtx)
	}
	if err := c.session.page.getState().CheckScript(); err != nil {
		return inject.Value{}, err
	}
	ctx, cancel := c.session.page.cancelWhenBlocked(ctx)
	defer cancel()
	defer context.AfterFunc(runningCtx, cancel)()
	value, err := c.callInPinnedRun(ctx, method, argument)
	switch {
	case err != nil && runningCtx.Err() != nil:
		return value, context.Cause(runningCtx)
	case err != nil && IsPageBlocked(context.Cause(ctx)):
		return value, context.Cause(ctx)
	default:
		return value, err
	}
}

func (c *Client) callInPinnedRun(ctx context.Context, method string, argument any) (inject.Value, error) {
	for {
		run := c.pinnedRun.Load()
		isPinned := run != nil
		if !isPinned {
			var err error
			run, err = c.session.waitForRun(ctx)
			if err != nil {
				return inject.Value{}, c.translateError(err)
			}
			if device := c.session.Device(); device.ID != c.device.ID {
				return inject.Value{}, ErrWrongDevice.New("the app runs on %s, not on %s", device.Label(), c.device.Label()).WithNext("rnws status")
			}
		}
		reply, err := c.session.caller.callMethod(ctx, run, method, argument)
		if reply.HasRunEnded && !isPinned {
			continue // the app reloaded before the call, so the method has not run
		}
		c.pinnedRun.CompareAndSwap(nil, run)
		switch {
		case reply.HasRunEnded:
			return inject.Value{}, context.Cause(run.ctx)
		case err != nil:
			return inject.Value{}, c.translateError(err)
		case reply.Exception != "":
			return inject.Value{}, ErrEvalThrew.New("%s", removeInternalFrames(reply.Exception)).WithNext("fix the code and run it again")
		default:
			return reply.Value, nil
		}
	}
}

// translateError converts a connection, timeout or protocol error to a coded error. A protocol error ends the pinned run.
func (c *Client) translateError(err error) error {
	_, isCodedError := errors.AsType[*apierror.Error](err)
	_, isProtocolError := errors.AsType[*cdp.Error](err)
	pinnedRun := c.pinnedRun.Load()
	switch {
	case isCodedError:
		return err
	case c.session.conn.Err() != nil:
		return newDisconnectedError(c.session.Device())
	case errors.Is(err, context.DeadlineExceeded):
		return ErrUnresponsive.New("the app on %s did not respond in time: it is busy, paused by another debugger or still loading, or the promise has not settled", c.device).
			WithNext("try again with a longer --timeout, or rnws reload")
	case isProtocolError && pinnedRun != nil:
		c.session.runs.endRun(pinnedRun, c.session.Device()) // React Native rejects requests while it has no runtime
		return context.Cause(pinnedRun.ctx)
	default:
		return err
	}
}

// CallBeforeApp makes each later document of a page call a script method before the app's code runs. It replaces
// an earlier registration of method, and lasts until the session ends. It requires IsPage.
func (c *Client) CallBeforeApp(ctx context.Context, method string, argument any) error {
	var response struct{ Identifier string }
	source := inject.DocumentStartCall(c.session.page.getOrigins(), method, argument)
	if err := c.CallEngine(ctx, "Page.addScriptToEvaluateOnNewDocument", cdp.Params{"source": source}, &response); err != nil || !c.IsPage() {
		return err
	}
	if previousID, ok := c.session.page.startScriptIDs.Swap(method, response.Identifier); ok {
		return c.CallEngine(ctx, "Page.removeScriptToEvaluateOnNewDocument", cdp.Params{"identifier": previousID}, nil)
	}
	return nil
}

// Reload makes the app run its bundle again. It returns once the new run is attached, paused or blocked.
func (c *Client) Reload(ctx context.Context) error { return reloadApp(ctx, c) }

// CallEngine sends a CDP request to the JavaScript engine. Hermes interrupts the app for each such request,
// so use it only when the user has asked to debug or profile.
func (c *Client) CallEngine(ctx context.Context, method string, params cdp.Params, result any) error {
	if method == "Debugger.enable" || method == "Debugger.disable" {
		c.session.externalPause.setDebuggerEnabled(method == "Debugger.enable")
	}
	ctx, cancel := c.session.page.cancelWhenBlocked(ctx)
	defer cancel()
	return c.session.conn.Call(ctx, method, params, result)
}

// AddListener passes the engine's events to listener, across reloads, until remove is called.
func (c *Client) AddListener(listener Listener) (remove func()) {
	return c.session.addListener(listener)
}

// CheckPaused returns an ErrPaused while the app is paused, and nil otherwise.
func (c *Client) CheckPaused() error { return context.Cause(c.session.pause.getRunningContext()) }

// DeferPauseDetection is for a debugger that resumes some pauses automatically, which must not fail calls.
// Until restore is called, the app counts as paused only after SetPaused(true).
func (c *Client) DeferPauseDetection() (restore func()) { return c.session.pause.deferDetection() }

// SetPaused sets the paused state while DeferPauseDetection is in effect.
func (c *Client) SetPaused(isPaused bool) { c.session.pause.setPaused(isPaused) }

// StopDebugging disables the Debugger domain, which also resumes the app.
func (c *Client) StopDebugging(ctx context.Context) error {
	defer c.session.pause.setPaused(false)
	return c.CallEngine(ctx, "Debugger.disable", nil, nil)
}

// AddProxyClient passes the engine's events to another debugger that shares the connection, until remove is called.
func (c *Client) AddProxyClient(forward Listener) (remove func()) {
	return c.session.addProxyClient(forward)
}

// HasProxyClient reports whether another debugger shares the connection.
func (c *Client) HasProxyClient() bool { return c.session.debugger.hasProxyClient() }

// ForwardRequest sends a proxy client's request to the engine. See cdp.Conn.Forward.
func (c *Client) ForwardRequest(method string, params json.RawMessage, onReply func(json.RawMessage, *cdp.Error)) error {
	return c.session.conn.Forward(method, params, onReply)
}
