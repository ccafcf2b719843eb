package network

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/observe/timeline"
)

// ErrRequestIncomplete is returned if part of a request is neither stored nor supplied by the caller. A replay never
// sends a placeholder.
var ErrRequestIncomplete = apierror.Define("REQUEST_INCOMPLETE", "The stored request is incomplete, so it cannot be replayed.", "rnws net bodies URL, then repeat the request in the app")

// Replay is `rnws net replay`.
var Replay = op.Define(op.Spec{
	Name:     "net replay",
	Summary:  "Send a recorded request again from the app",
	Examples: []string{"rnws net replay 42"},
	Help: "The request is sent from the host. Redaction handles are replaced by their secrets, also in arguments, but only for " +
		"the origin that each came from. A redirect to another origin is not followed. Mocks do not apply, and the " +
		"device's cookies are not sent.",
	Tool: "network_control", Action: "replay", Effect: op.Act, Requires: op.Project, Timeout: 30 * time.Second, HasAppData: true,
}, withRules(runReplay))

type replayInput struct {
	showInput
	URL     string      `json:"url" help:"send the request to this URL, or to this path on the same origin"`
	Method  string      `json:"method" help:"send the request with this HTTP method"`
	Header  []string    `json:"header" help:"set a header, as in 'Accept: text/plain'; an empty value removes the header" hint:"Name: value" short:"H" op:"secret"`
	Body    *string     `json:"body" help:"send this body" op:"secret"`
	Timeout op.Duration `json:"timeout" help:"the request timeout, such as 30s" op:"cli"`
}

// GetTimeout returns Timeout, or defaultTimeout if that is not set.
func (input replayInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return cmp.Or(time.Duration(input.Timeout), defaultTimeout)
}

// buildExchange applies the input's overrides to original. Secrets remain redaction handles.
func (input replayInput) buildExchange(original Request) (Exchange, error) {
	exchange := Exchange{Via: ViaReplay, Method: strings.ToUpper(cmp.Or(input.Method, original.Method)), URL: cmp.Or(input.URL, original.URL), Request: original.Request}
	if strings.HasPrefix(exchange.URL, "/") {
		exchange.URL = string(parseOrigin(original.URL)) + exchange.URL
	}
	exchange.Operations = copyOperations(original.Operations, input.Body != nil || input.URL != "")
	if input.Body != nil {
		exchange.Request.Body = *input.Body
		exchange.Request.OmitReason = ""
	}
	switch {
	case exchange.Method == "" || original.IsOversized:
		return exchange, ErrRequestIncomplete.New("request %d was made before rnws attached, or was too large to store", original.ID).WithNext("repeat the request in the app")
	case exchange.Request.OmitReason != "":
		return exchange, ErrRequestIncomplete.New("the body of request %d is not stored (%s)", original.ID, exchange.Request.OmitReason).
			WithNext("pass --body, or run rnws net bodies URL and repeat the request in the app")
	}
	exchange.Request.Bytes = nil
	return exchange, exchange.Request.setHeaders(input.Header)
}

// setHeaders applies lines such as "Accept: a, b". It rejoins values that the command-line parser has split at commas.
func (m *Message) setHeaders(lines []string) error {
	var overrides [][2]string
	for _, line := range lines {
		name, value, hasColon := strings.Cut(line, ":")
		switch {
		case hasColon && httpguts.ValidHeaderFieldName(name):
			overrides = append(overrides, [2]string{name, strings.TrimSpace(value)})
		case len(overrides) > 0:
			overrides[len(overrides)-1][1] += "," + line
		default:
			return apierror.InvalidInput.New("header must have the form 'Name: value'").WithNext("rnws net replay --help")
		}
	}
	for _, header := range overrides {
		m.Headers = slices.DeleteFunc(m.Headers, func(existingHeader [2]string) bool { return strings.EqualFold(existingHeader[0], header[0]) })
		if header[1] != "" {
			m.Headers = append(m.Headers, header)
		}
	}
	return nil
}

// buildHTTPRequest replaces redaction handles with their secrets. It fails if a secret belongs to another origin.
func (e Exchange) buildHTTPRequest(ctx context.Context) (*http.Request, error) {
	origin := parseOrigin(e.URL)
	var validationErr error
	restoreSecrets := func(text string) string {
		for _, placeholder := range []string{redact.Mask, redact.TypedText} {
			if strings.Contains(text, placeholder) {
				validationErr = ErrRequestIncomplete.New("the request contains %s, which has no handle and cannot be restored", placeholder).WithNext("pass that part with --url, --header or --body")
			}
		}
		restoredText, err := origin.Restore(text)
		validationErr = cmp.Or(validationErr, err)
		return restoredText
	}
	address := restoreSecrets(e.URL)
	body := restoreSecrets(e.Request.Body)
	header := http.Header{}
	for _, headerPair := range e.Request.Headers {
		value := restoreSecrets(headerPair[1])
		if !httpguts.ValidHeaderFieldValue(value) {
			validationErr = apierror.InvalidInput.New("the header %.60q contains a control character", headerPair[0]).WithNext("set it with --header")
		}
		header.Add(headerPair[0], value)
	}
	if validationErr != nil {
		return nil, validationErr
	}
	header.Del("Accept-Encoding") // the HTTP client sets the encodings that it can decode
	request, err := http.NewRequestWithContext(ctx, e.Method, address, strings.NewReader(body))
	if err != nil || request.URL.Host == "" || !slices.Contains([]string{"http", "https"}, request.URL.Scheme) || getURLOrigin(request.URL) != origin {
		// Do not wrap err: its message would include the restored secrets.
		return nil, apierror.InvalidInput.New("%.20s %.200s is not a valid HTTP request", e.Method, e.URL).WithNext("rnws net replay --help")
	}
	request.Header = header
	return request, nil
}

func runReplay(ctx context.Context, env readEnv, input replayInput) (ShowResult, error) {
	monitor := env.Network()
	original, err := monitor.findRequest(ctx, input.ID)
	if err != nil {
		return ShowResult{}, err
	}
	exchange, err := input.buildExchange(original)
	if err != nil {
		return ShowResult{}, err
	}
	request, err := exchange.buildHTTPRequest(ctx)
	if err != nil {
		return ShowResult{}, err
	}
	storesBodies := monitor.allowsBodies(exchange.URL)
	startTime := time.Now()
	sendErr := exchange.sendRequest(request, storesBodies)
	if !storesBodies && exchange.Request.Body != "" {
		exchange.Request.Body = ""
		exchange.Request.OmitReason = omitNotAllowlisted
	}
	exchange.redactSecrets(monitor.log.Redactor())
	id, err := monitor.storeReplay(context.WithoutCancel(ctx), &exchange)
	if errors.Is(sendErr, errTooManyRedirects) {
		return ShowResult{}, ErrReplayFailed.New("%s", exchange.FormatLine()).WithNext("check for a redirect loop at %s", parseOrigin(exchange.URL))
	}
	if sendErr != nil {
		return ShowResult{}, ErrReplayFailed.New("%s", exchange.FormatLine()).WithNext("check that this computer can connect to %s", parseOrigin(exchange.URL))
	}
	return ShowResult{Request: Request{ID: id, StartTime: startTime, Exchange: exchange}, Mocks: monitor.ListRules()}, err
}

// storeReplay appends a replay to the timeline, and returns its ID.
func (m *Monitor) storeReplay(ctx context.Context, exchange *Exchange) (int64, error) {
	exchange.Key = rand.Text()
	event := timeline.Event{Labels: timeline.Labels{Source: timeline.Rnws}}
	exchange.populateEvent(&event)
	startRequest := Request{ID: m.log.LatestSeq(), Exchange: *exchange}
	if err := m.log.AppendAndWait(event); err != nil {
		return 0, err
	}
	storedRequest, err := m.findLatestState(ctx, startRequest)
	return storedRequest.ID, err
}
