package api

import (
	"context"
	"errors"
	"net/http"
	"time"

	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/workspace"
)

// The upgrade protocol, by which a newer binary replaces the supervisor. It must stay compatible across versions.
const (
	// BuildHeader contains the caller's build ID. An older supervisor does not run the call, and responds with 426
	// Upgrade Required.
	BuildHeader = "Rnws-Build"
	// ExitRoute requests that the supervisor exit between calls. If it does, the reply sets Frame.ExitingProcess.
	ExitRoute = "/leave"
)

var (
	errOlderSupervisor  = errors.New("the supervisor is older than its caller")
	errNoResponseHeader = errors.New("the connection closed before the response header")
)

// maxRetries limits the retries of a call that itself crashes the supervisor.
const maxRetries = 2

// getUpgradeLockPath returns the lock that a client holds from before the old supervisor exits until the new one
// accepts connections. It prevents other clients, which may be older, from starting a supervisor meanwhile.
func getUpgradeLockPath(home workspace.Home) string { return home.Path("takeover.lock") }

// sendWithRetry sends request until a supervisor runs it, and replaces an older supervisor.
func (c *Client) sendWithRetry(ctx context.Context, request encodedRequest, onFrame func(Frame)) (Frame, error) {
	request.buildID = c.buildID
	isUpgradeDeferred := false
	retryCount := 0
	for {
		lastFrame, err := c.roundTrip(ctx, request, onFrame)
		switch {
		case errors.Is(err, errOlderSupervisor) && readBuildID() != c.buildID:
			// This process's executable has been replaced, so it cannot start a supervisor with the same build ID.
			request.buildID = ""
		case errors.Is(err, errOlderSupervisor):
			isBusy, err := c.upgradeSupervisor(ctx)
			if err != nil {
				return Frame{}, err
			}
			if isBusy {
				request.buildID = "" // the older supervisor runs a request that has no build ID
				isUpgradeDeferred = true
			}
		case errors.Is(err, errNoResponseHeader) && retryCount < maxRetries && ctx.Err() == nil:
			// A supervisor sends the header before it starts an action, so the call has had no effect.
			retryCount++
			c.transport.CloseIdleConnections() // the idle connections are to the same supervisor
		case err != nil || !lastFrame.ShouldRetry:
			if isUpgradeDeferred {
				lastFrame.Warnings = append(lastFrame.Warnings, "an older supervisor answered, since it is busy with another call; this rnws takes over once that has ended")
			}
			return lastFrame, err
		}
	}
}

// upgradeSupervisor replaces the supervisor, unless it is busy. It returns immediately if another client is already
// upgrading it.
func (c *Client) upgradeSupervisor(ctx context.Context) (isBusy bool, err error) {
	lock, err := locks.TryLock(getUpgradeLockPath(c.home))
	if errors.Is(err, locks.ErrLocked) {
		time.Sleep(10 * startPollInterval)
		return false, nil
	} else if err != nil {
		return false, apierror.From(err)
	}
	defer func() { err = errors.Join(err, lock.Unlock()) }()

	upgradeClient := &Client{transport: newTransport(c.home, true)}
	defer upgradeClient.transport.CloseIdleConnections()
	lastFrame, err := upgradeClient.roundTrip(ctx, encodedRequest{route: ExitRoute, buildID: c.buildID}, func(Frame) {})
	if err != nil || lastFrame.ExitingProcess == nil {
		return err == nil && !lastFrame.ShouldRetry, err
	}
	conn, err := dialSupervisor(ctx, c.home, true)
	if err != nil {
		return false, err
	}
	return false, conn.Close()
}

// IsFromNewerBuild reports whether r was sent by a newer binary than this one.
func IsFromNewerBuild(r *http.Request) bool { return r.Header.Get(BuildHeader) > GetBuildID() }
