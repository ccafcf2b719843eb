package api

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/workspace"
)

// Errors of the connection to the supervisor.
var (
	ErrUnavailable  = apierror.Define("SUPERVISOR_UNAVAILABLE", "The supervisor could not be started or reached.", "read supervisor.log in rnws's state directory")
	ErrLost         = apierror.Define("SUPERVISOR_LOST", "The supervisor exited during the call. Metros keep running, and the next command adopts them.", "run the command again")
	ErrUnresponsive = apierror.Define("SUPERVISOR_UNRESPONSIVE", "The supervisor's process does not respond, for example because it is suspended.", "resume or kill the process that the message names")
	ErrOutdated     = apierror.Define("SUPERVISOR_OUTDATED", "The supervisor lacks this operation: it is newer than the caller, or older and too busy to be replaced.", "rnws shutdown --keep, then try again")
)

// Client calls the supervisor of one home. It starts a supervisor if none is running, and replaces an older one. It is
// stateless, so it keeps working after a supervisor restart.
type Client struct {
	home      workspace.Home
	buildID   string
	transport *http.Transport
}

// NewClient returns a Client that connects on its first call.
func NewClient(home workspace.Home) *Client {
	return &Client{home: home, buildID: GetBuildID(), transport: newTransport(home, false)}
}

func newTransport(home workspace.Home, isUpgrading bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return dialSupervisor(ctx, home, isUpgrading)
		},
		DisableCompression:  true,
		MaxIdleConnsPerHost: 4,
	}
}

// encodedRequest is a request in its wire format.
type encodedRequest struct {
	route, buildID string
	body           []byte
}

// Call sends request. It passes each intermediate frame to onFrame, and returns the last frame.
func (c *Client) Call(ctx context.Context, operation *op.Operation, request Request, onFrame func(Frame)) Frame {
	lastFrame := c.sendRequest(ctx, operation, request, onFrame)
	if lastFrame.Error == nil || lastFrame.Error.Code != ErrSuspended {
		return lastFrame
	}
	request.ShouldWake = true
	return c.sendRequest(ctx, operation, request, onFrame)
}

func (c *Client) sendRequest(ctx context.Context, operation *op.Operation, request Request, onFrame func(Frame)) Frame {
	if operation.NeedsEnviron || request.ShouldWake {
		request.Caller.Environ = os.Environ()
	}
	body, err := json.Marshal(request)
	if err != nil || len(body) > MaxRequestBytes {
		return Frame{Error: apierror.InvalidInput.New("the arguments must be JSON of at most %d MB", MaxRequestBytes>>20).WithNext("pass smaller arguments"), IsLast: true}
	}
	ctx, onFrame, stopWatchdog := c.startWatchdog(ctx, operation, request, onFrame)
	defer stopWatchdog()
	lastFrame, err := c.sendWithRetry(ctx, encodedRequest{route: GetRoute(operation), body: body}, onFrame)
	if err == nil {
		return lastFrame
	}
	apiErr, isAPIError := errors.AsType[*apierror.Error](err)
	switch {
	case ctx.Err() != nil:
		apiErr = getCancellationError(ctx)
	case !isAPIError:
		apiErr = ErrLost.New("the supervisor ended during the call, which may or may not have taken effect").WithNext("rnws status")
	}
	return Frame{Error: apiErr, IsLast: true}
}

// getCancellationError returns the watchdog's error, or else that of the caller's context.
func getCancellationError(ctx context.Context) *apierror.Error {
	if cause, ok := errors.AsType[*apierror.Error](context.Cause(ctx)); ok {
		return cause
	}
	return apierror.From(ctx.Err())
}

func (c *Client) roundTrip(ctx context.Context, encoded encodedRequest, onFrame func(Frame)) (Frame, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://rnws"+encoded.route, bytes.NewReader(encoded.body))
	if err != nil {
		return Frame{}, err
	}
	request.Header[BuildHeader] = []string{encoded.buildID}
	response, err := c.transport.RoundTrip(request)
	_, isAPIError := errors.AsType[*apierror.Error](err)
	if isAPIError {
		return Frame{}, err
	} else if err != nil {
		return Frame{}, errors.Join(errNoResponseHeader, err)
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusUpgradeRequired:
		return Frame{}, errOlderSupervisor
	case http.StatusNotFound:
		return Frame{}, ErrOutdated.New("the supervisor is a different version, which has no %s", encoded.route).
			WithNext("restart this client with the newest rnws, or run rnws shutdown --keep")
	}
	for decoder := json.NewDecoder(response.Body); ; {
		var frame Frame
		if err := decoder.Decode(&frame); err != nil {
			return Frame{}, err
		}
		if !frame.IsLast {
			onFrame(frame)
			continue
		}
		_, _ = io.Copy(io.Discard, response.Body) // drain the body so that the connection can be reused
		for frame.ExitingProcess != nil && frame.ExitingProcess.IsAlive() && ctx.Err() == nil {
			time.Sleep(startPollInterval)
		}
		return frame, nil
	}
}
