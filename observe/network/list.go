package network

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// List is `rnws net`.
var List = op.Define(op.Spec{
	Name:     "net",
	Summary:  "List the app's network requests",
	Examples: []string{"rnws net --status 5xx", "rnws net --url /api/orders --since 5m"},
	Help: "Shows the newest fetch and XMLHttpRequest calls in the order in which they ended, also after the app is " +
		"closed. The status failed means no response, a status of 400 or higher, or GraphQL errors.",
	Tool: "network", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true, AcceptsDevice: true,
}, withRules(runList))

type readEnv interface {
	Caller() op.Caller
	DeviceFilter() timeline.DeviceFilter
	Network() *Monitor
}

type listInput struct {
	filterInput
	Limit int `json:"limit" help:"the maximum number of requests" hint:"max rows" short:"n" default:"50" min:"1" max:"100000"`
}

// ListResult is one page of requests, without their headers and bodies.
type ListResult struct {
	Requests   []Request `json:"requests" redact:"-"` // redacted when stored
	HasMore    bool      `json:"more"`                // earlier requests also match
	NextCursor int64     `json:"next"`                // pass as --since to get later requests
	Mocks      Rules     `json:"mocks"`
	Gaps       []string  `json:"gaps"`

	HasSockets bool `json:"hasSockets"` // the range also has WebSocket connections
}

func runList(ctx context.Context, env readEnv, input listInput) (ListResult, error) {
	monitor := env.Network()
	query, isMatch, err := input.compileFilter(env.DeviceFilter())
	if err != nil {
		return ListResult{}, err
	}
	result := ListResult{Requests: []Request{}, NextCursor: monitor.log.LatestSeq(), Mocks: monitor.ListRules()}
	result.Gaps, err = monitor.ReadGaps(ctx, query)
	if err != nil {
		return result, err
	}
	socketPage, err := monitor.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Socket}, Device: query.Device, After: query.After, Before: query.Before, Since: query.Since, Until: query.Until, Limit: 1,
	})
	if err != nil {
		return result, err
	}
	result.HasSockets = len(socketPage.Events) > 0
	const footerBytes = 100
	budget := textfmt.NewBudget(env.Caller().MaxReplyBytes, len(result.Text())+footerBytes)
	err = monitor.forEachRequest(ctx, query, false, func(request Request) bool {
		if !isMatch(request) {
			return true
		}
		rowBytes := len(request.formatRow()) + 1
		if len(result.Requests) > 0 && request.DeviceKey() != result.Requests[0].DeviceKey() {
			rowBytes += 2 * len(request.DeviceLabel) // with several devices, each row gets a label
		}
		isWithinBudget := budget.Consume(rowBytes)
		result.HasMore = len(result.Requests) == input.Limit || !isWithinBudget && len(result.Requests) > 0
		if result.HasMore {
			return false
		}
		request.Key = ""
		request.Request = Message{Bytes: request.Request.Bytes}
		request.Response = Message{Bytes: request.Response.Bytes}
		result.Requests = append(result.Requests, request)
		result.NextCursor = max(result.NextCursor, request.ID)
		return true
	})
	slices.Reverse(result.Requests)
	warnOfForeignServices(ctx, result.Requests)
	if err == nil && result.HasMore {
		query.After = result.Requests[0].ID
		result.Gaps, err = monitor.ReadGaps(ctx, query)
	}
	return result, err
}

const maxListedURLLength = 200

func (r Request) formatRow() string {
	row := fmt.Sprintf("%d %s %s %s%s %s", r.ID, r.StartTime.Format("15:04:05.000"), r.formatMethod(), truncateText(r.getDisplayURL(), maxListedURLLength), r.formatOperations(), r.formatOutcome())
	if r.State != Unfinished {
		row += fmt.Sprintf(" %.0fms", r.Milliseconds)
	}
	if r.Response.Bytes != nil {
		row += " " + formatByteCount(*r.Response.Bytes)
	}
	return escapeNewlines(row + r.formatNotes())
}

// escapeNewlines prevents text from the app from appearing as an additional row.
func escapeNewlines(text string) string { return strings.ReplaceAll(text, "\n", `\n`) }

func formatByteCount(byteCount int64) string {
	switch {
	case byteCount < 10_000:
		return fmt.Sprintf("%dB", byteCount)
	case byteCount < 10_000_000:
		return fmt.Sprintf("%dkB", byteCount/1000)
	default:
		return fmt.Sprintf("%dMB", byteCount/1_000_000)
	}
}

func formatGapLines(gaps []string) (text string) {
	if len(gaps) == 0 {
		return ""
	}
	return "\ngap: " + strings.Join(gaps, "\ngap: ")
}

// Text returns a line for each request. Rows name their device only if there are several devices.
func (result ListResult) Text() string {
	var deviceLabels, rows []string
	for _, request := range result.Requests {
		if request.DeviceLabel != "" && !slices.Contains(deviceLabels, request.DeviceLabel) {
			deviceLabels = append(deviceLabels, request.DeviceLabel)
		}
	}
	for _, request := range result.Requests {
		row := request.formatRow()
		if len(deviceLabels) > 1 && request.DeviceLabel != "" {
			row += " [" + request.DeviceLabel + "]"
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		rows = []string{fmt.Sprintf("no requests match; later ones: --since %d", result.NextCursor)}
	} else if result.HasMore {
		rows = append(rows, fmt.Sprintf("-- earlier requests: --until %d; later ones: --since %d", result.Requests[0].ID, result.NextCursor))
	}
	if result.HasSockets {
		rows = append(rows, "-- WebSocket connections: rnws net sockets")
	}
	return result.Mocks.prependTo(strings.Join(rows, "\n") + formatGapLines(result.Gaps))
}
