package network

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
)

// ErrReplayFailed is returned if a replay cannot connect, times out or gets an incomplete response.
var ErrReplayFailed = apierror.Define("REPLAY_FAILED", "The replayed request got no complete response.", "rnws net --status failed")

// maxRedirects matches the limit of browsers and OkHttp.
const maxRedirects = 20

var errTooManyRedirects = fmt.Errorf("more than %d redirects", maxRedirects)

// emulatorHost is the address of the host's loopback interface inside an Android emulator.
const emulatorHost = "10.0.2.2"

func getURLOrigin(address *url.URL) redact.Origin {
	return parseOrigin(address.Scheme + "://" + address.Host)
}

func dialHost(ctx context.Context, network, address string) (net.Conn, error) {
	if port, isEmulatorHost := strings.CutPrefix(address, emulatorHost+":"); isEmulatorHost {
		address = "127.0.0.1:" + port
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// checkRedirect stops at a redirect to another origin. This is why replays are sent from the host: code in the app
// cannot prevent a redirect from forwarding a header or a body to another origin.
func checkRedirect(redirect *http.Request, previousRequests []*http.Request) error {
	if getURLOrigin(redirect.URL) != getURLOrigin(previousRequests[0].URL) {
		op.Warn(redirect.Context(), "the redirect to another origin was not followed")
		return http.ErrUseLastResponse
	}
	if len(previousRequests) > maxRedirects {
		return errTooManyRedirects
	}
	return nil
}

// sendRequest sends request and stores the response or the error in e.
func (e *Exchange) sendRequest(request *http.Request, storesBodies bool) error {
	client := http.Client{
		Transport:     &http.Transport{DialContext: dialHost, DisableKeepAlives: true, ForceAttemptHTTP2: true},
		CheckRedirect: checkRedirect,
	}
	startTime := time.Now()
	response, err := client.Do(request)
	if err == nil {
		defer response.Body.Close()
		if response.Request.Response != nil {
			e.FinalURL = response.Request.URL.String()
		}
		e.Status = response.StatusCode
		if len(e.Operations) > 0 {
			err = e.readGraphQLReply(response, storesBodies)
		}
		if err == nil {
			e.Response, err = readResponse(response, storesBodies)
		}
	}
	e.State = Done
	e.Milliseconds = float64(time.Since(startTime).Milliseconds())
	if err != nil {
		if urlErr, ok := errors.AsType[*url.Error](err); ok {
			err = urlErr.Err
		}
		e.State = Failed
		e.Error = err.Error()
	}
	return err
}

// readGraphQLReply finds the errors in response, and leaves its body readable.
func (e *Exchange) readGraphQLReply(response *http.Response, storesBodies bool) error {
	const maxReplyBytes = 16 << 20
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	response.Body = io.NopCloser(bytes.NewReader(body)) // sendRequest closes the original body
	e.parseGraphQLReply(body, storesBodies)
	return err
}

func readResponse(response *http.Response, storesBodies bool) (message Message, err error) {
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		for _, value := range response.Header[name] {
			message.Headers = append(message.Headers, [2]string{strings.ToLower(name), value})
		}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBodyLength+1))
	isComplete := len(body) <= maxBodyLength
	if isComplete {
		message.Bytes = new(int64(len(body)))
	} else if response.ContentLength >= 0 {
		message.Bytes = &response.ContentLength
	}
	switch {
	case len(body) == 0:
	case !storesBodies:
		message.OmitReason = omitNotAllowlisted
	case bytes.IndexByte(body, 0) >= 0 || isComplete && !utf8.Valid(body):
		message.OmitReason = omitBinary
	case isComplete:
		message.Body = string(body)
	default:
		message.Body = strings.ToValidUTF8(string(body[:maxBodyLength]), "")
		message.OmitReason = omitTruncated
	}
	return message, err
}
