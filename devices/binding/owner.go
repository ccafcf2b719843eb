package binding

import (
	"fmt"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
)

// Session returns the session that owns the binding.
func (b *Binding) Session() Session {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.session
}

// IsOwnedBy reports whether session owns the binding.
func (b *Binding) IsOwnedBy(session Session) bool { return b.Session().Key == session.Key }

// Authorize returns ErrHeld unless session owns the binding.
func (b *Binding) Authorize(session Session) error {
	if b.IsOwnedBy(session) {
		return nil
	}
	return b.newHeldError()
}

func (b *Binding) newHeldError() *apierror.Error {
	return devices.ErrHeld.New("%s is held by %s", b.Device.ID, b.DescribeOwner()).
		WithNext("rnws bind %s --wait", apierror.QuoteShellArg(b.Device.ID)).
		WithDetail("device", b.Device.ID).WithDetail("holder", b.Session().Name).WithDetail("project", b.Project)
}

// DescribeOwner returns the owner's name, project and activity, such as "session a for b (active now)".
func (b *Binding) DescribeOwner() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	owner := "session " + b.session.Name
	if b.session.Name != b.Project {
		owner += " for " + b.Project
	}
	activity := "active now"
	if b.activeCallCount == 0 {
		activity = fmt.Sprintf("active %s ago", time.Since(b.lastActiveTime).Round(time.Second))
	}
	if b.session.AtTerminal {
		activity += ", bound at a terminal"
	} else if !b.clientExitTime.IsZero() {
		activity += ", its MCP client gone"
	}
	return owner + " (" + activity + ")"
}

// MarkActive resets the idle time. Call it on evidence of use, such as a tap or a Fast Refresh.
func (b *Binding) MarkActive() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lastActiveTime = time.Now()
}

// BeginActivity counts the owner as active until endActivity is called. It does nothing for other
// sessions. If the owner calls through a new MCP client, or its client has exited, the client is replaced.
func (b *Binding) BeginActivity(session Session) (endActivity func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session.Key != session.Key {
		return func() {}
	}
	if b.session.hasClient() && b.session.Client != session.Client && (session.hasClient() || !b.clientExitTime.IsZero()) {
		b.session.Client = session.Client
		b.clientExitTime = time.Time{}
		_ = b.saveLocked() // on failure, the next supervisor treats the client as exited until its next call
	}
	b.activeCallCount++
	return func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.activeCallCount--
		b.lastActiveTime = time.Now()
	}
}

// rebind handles a repeated Bind by the owner. A Bind from a terminal sets AtTerminal, which exempts
// the binding from the idle timeout.
func (b *Binding) rebind(session Session) error {
	endActivity := b.BeginActivity(session)
	endActivity()
	b.mu.Lock()
	defer b.mu.Unlock()
	if !session.AtTerminal || b.session.AtTerminal {
		return nil
	}
	b.session = session
	b.clientExitTime = time.Time{}
	return b.saveLocked()
}

// isIdle reports whether the owner has been inactive for timeout, or for a tenth of timeout since its MCP client exited.
func (b *Binding) isIdle(timeout time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.activeCallCount > 0 {
		return false
	}
	idleTime := time.Since(b.lastActiveTime)
	return idleTime >= timeout || !b.clientExitTime.IsZero() && min(idleTime, time.Since(b.clientExitTime)) >= timeout/10
}

// detectClientExit sets clientExitTime the first time that isAlive is false for the owner's MCP client.
func (b *Binding) detectClientExit(isAlive func(Client) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.session.hasClient() && b.clientExitTime.IsZero() && !isAlive(b.session.Client) {
		b.clientExitTime = time.Now()
	}
}

// recordConnectionState updates disconnectTime and returns how long the device has been disconnected.
func (b *Binding) recordConnectionState(isConnected bool) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	if isConnected {
		b.disconnectTime = time.Time{}
		return 0
	}
	if b.disconnectTime.IsZero() {
		b.disconnectTime = time.Now()
	}
	return time.Since(b.disconnectTime)
}
