package network

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// Sockets is `rnws net sockets`.
var Sockets = op.Define(op.Spec{
	Name:     "net sockets",
	Summary:  "List the app's WebSocket connections",
	Examples: []string{"rnws net sockets"},
	Help: "Shows the newest WebSocket connections with their close codes and frame counts, also after the app is closed. " +
		"The status failed means an error or an abnormal close code, unless the app closed the connection.",
	Tool: "network", Action: "sockets", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true, AcceptsDevice: true,
}, runSockets)

type socketsInput struct {
	URL    string         `json:"url" help:"include only URLs that contain this text, where * is a wildcard"`
	Status string         `json:"status" help:"include only connections in this state: connecting, open, closed, failed or unfinished"`
	Since  timeline.Bound `json:"since" help:"omit connections that had ended by this id or seq, age (5m) or time (14:30)"`
	Limit  int            `json:"limit" help:"the maximum number of connections" short:"n" default:"50" min:"1" max:"100000"`
}

// SocketsResult is the newest connections, in the order of their latest change of state.
type SocketsResult struct {
	Sockets []Socket `json:"sockets" redact:"-"` // redacted when stored
	HasMore bool     `json:"more"`               // earlier connections also match
	Gaps    []string `json:"gaps"`
}

func runSockets(ctx context.Context, env readEnv, input socketsInput) (SocketsResult, error) {
	monitor := env.Network()
	result := SocketsResult{Sockets: []Socket{}}
	hasStatus, err := parseSocketStatus(strings.ToLower(input.Status))
	if err != nil {
		return result, err
	}
	rangeQuery := timeline.Query{Device: env.DeviceFilter()}
	if err := rangeQuery.SetRange(input.Since, ""); err != nil {
		return result, err
	}
	result.Gaps, err = monitor.ReadGaps(ctx, rangeQuery)
	if err != nil {
		return result, err
	}
	const footerBytes = 100
	const totalsBytes = 60 // the totals of an open connection are read later
	budget := textfmt.NewBudget(env.Caller().MaxReplyBytes, len(result.Text())+footerBytes)
	visitedKeys := map[string]bool{}
	query := timeline.Query{Kinds: []timeline.Kind{timeline.Socket}, Device: rangeQuery.Device}
	err = monitor.forEachEvent(ctx, query, func(event timeline.Event) bool {
		if visitedKeys[getEventKey(event)] {
			return true
		}
		visitedKeys[getEventKey(event)] = true
		socket := monitor.parseSocket(event)
		isInRange := socket.isActive() || event.Seq > rangeQuery.After && !event.Time.Before(rangeQuery.Since)
		if !isInRange || !hasStatus(socket) || !matchesPattern(input.URL, socket.URL) && !matchesPattern(input.URL, redact.RestoreForMatching(socket.URL)) {
			return true
		}
		isWithinBudget := budget.Consume(len(socket.formatRow()) + len(socket.DeviceLabel) + totalsBytes)
		result.HasMore = len(result.Sockets) == input.Limit || !isWithinBudget && len(result.Sockets) > 0
		if !result.HasMore {
			result.Sockets = append(result.Sockets, socket)
		}
		return !result.HasMore
	})
	slices.Reverse(result.Sockets)
	for i := 0; err == nil && i < len(result.Sockets); i++ {
		err = monitor.updateTotals(ctx, &result.Sockets[i])
	}
	return result, err
}

func parseSocketStatus(status string) (func(Socket) bool, error) {
	switch state := SocketState(status); state {
	case "":
		return func(Socket) bool { return true }, nil
	case "failed":
		return Socket.hasFailed, nil
	case SocketConnecting, SocketOpen, SocketClosed, SocketUnfinished:
		return func(socket Socket) bool { return socket.State == state }, nil
	default:
		return nil, apierror.InvalidInput.New("status %.40q is not connecting, open, closed, failed or unfinished", status).WithNext("rnws net sockets --help")
	}
}

// findNewestEvent returns the newest event of a connection that query selects. Its Seq is 0 if there is none.
func (m *Monitor) findNewestEvent(ctx context.Context, key string, query timeline.Query) (timeline.Event, error) {
	query.Grep = getSocketTag(key)
	query.Limit = 1
	for {
		page, err := m.log.Read(ctx, query)
		if err != nil || len(page.Events) == 0 {
			return timeline.Event{}, err
		}
		if getEventKey(page.Events[0]) == key {
			return page.Events[0], nil
		}
		query.Before = page.Events[0].Seq // another run's connection has the same tag
	}
}

func (m *Monitor) parseSocket(event timeline.Event) Socket {
	socket := Socket{ID: event.Seq, DeviceRef: event.DeviceRef}
	_ = json.Unmarshal(event.Data, &socket.Connection) // cannot fail: processConnection encoded the data
	socket.StartTime = event.Time.Add(-time.Duration(socket.Milliseconds) * time.Millisecond)
	socket.Failed = socket.hasFailed()
	runID, _, _ := strings.Cut(socket.Key, ".")
	switch {
	case !socket.isActive():
	case m.runs.isLive(runID):
		socket.Milliseconds = float64(time.Since(socket.StartTime).Milliseconds())
	default:
		socket.State = SocketUnfinished
	}
	return socket
}

// updateTotals copies the totals from the newest frame of a connection that has no close event.
func (m *Monitor) updateTotals(ctx context.Context, socket *Socket) error {
	if socket.State == SocketClosed {
		return nil
	}
	event, err := m.findNewestEvent(ctx, socket.Key, timeline.Query{Kinds: []timeline.Kind{timeline.Frame}, After: socket.ID})
	var frame FrameRecord
	if json.Unmarshal(event.Data, &frame) == nil && frame.Totals != nil {
		socket.Totals = *frame.Totals
		socket.Milliseconds = max(socket.Milliseconds, float64(event.Time.Sub(socket.StartTime).Milliseconds()))
	}
	return err
}

// Text returns a line for each connection. Devices are named only if there are several.
func (result SocketsResult) Text() string {
	hasSeveralDevices := slices.ContainsFunc(result.Sockets, func(s Socket) bool { return s.DeviceKey() != result.Sockets[0].DeviceKey() })
	var rows []string
	for _, socket := range result.Sockets {
		row := socket.formatRow()
		if hasSeveralDevices && socket.DeviceLabel != "" {
			row += " [" + socket.DeviceLabel + "]"
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		rows = []string{"no WebSocket connections match"}
	} else if result.HasMore {
		rows = append(rows, fmt.Sprintf("-- more than these %d match: raise --limit, or filter", len(result.Sockets)))
	}
	return strings.Join(rows, "\n") + formatGapLines(result.Gaps)
}
