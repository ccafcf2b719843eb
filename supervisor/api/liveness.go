package api

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"os"
	"runtime"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/locks"
	"rnws/workspace"
)

// PingRoute responds immediately, regardless of the calls in flight.
const PingRoute = "/ping"

// sendPing blocks until the supervisor of home responds, with any status. It never starts one.
func sendPing(ctx context.Context, home workspace.Home) error {
	path, err := PrepareSocketPath(home)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://rnws"+PingRoute, nil)
	if err != nil {
		return err
	}
	transport := &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", path)
		},
		DisableKeepAlives: true,
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

func getIdentityPath(home workspace.Home) string { return home.Path("supervisor.json") }

// WriteIdentity records this process as the supervisor of home, so that a client can name
// it when it does not respond. The caller holds the lock at LockPath.
func WriteIdentity(home workspace.Home) error {
	identity, err := locks.Identify(os.Getpid())
	if err != nil {
		return err
	}
	data, _ := json.Marshal(identity) // an int and a string always encode
	return os.WriteFile(getIdentityPath(home), data, 0o600)
}

// newNoReplyError returns the error for a call that the watchdog canceled. code is ErrUnresponsive or
// apierror.Timeout.
func newNoReplyError(home workspace.Home, code apierror.Code, operation *op.Operation, elapsed time.Duration) *apierror.Error {
	identity, _ := locks.ReadRecord[locks.Identity](getIdentityPath(home)) // on error, the message omits the pid
	name := "the supervisor"
	isPIDKnown := identity.IsAlive()
	if isPIDKnown {
		name = fmt.Sprintf("the supervisor (pid %d)", identity.PID)
	}
	effectNote := ""
	if operation.Effect != op.Read {
		effectNote = ", which may or may not have taken effect"
	}
	var err *apierror.Error
	if code == apierror.Timeout {
		err = code.New("%s did not finish %s in %s%s", name, operation.Name, elapsed, effectNote).WithNext("rnws status")
	} else {
		err = code.New("%s does not respond; stopped waiting after %s for %s%s", name, elapsed, operation.Name, effectNote).
			WithNext("%s; Metros keep running, and the next command adopts them", getRecoveryHint(identity.PID, isPIDKnown))
	}
	if isPIDKnown {
		return err.WithDetail("pid", identity.PID)
	}
	return err
}

func getRecoveryHint(pid int, isPIDKnown bool) string {
	switch {
	case !isPIDKnown:
		return "resume or kill the process `rnws " + ServeCommand + "`"
	case runtime.GOOS == "windows":
		return fmt.Sprintf("taskkill /F /PID %d", pid)
	default:
		return fmt.Sprintf("resume it with kill -CONT %d, or end it with kill -KILL %[1]d", pid)
	}
}
