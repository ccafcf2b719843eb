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
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// ErrSocketNotFound is returned for an ID that is neither a WebSocket connection nor a frame.
var ErrSocketNotFound = apierror.Define("SOCKET_NOT_FOUND", "No stored WebSocket connection or frame has that id.", "rnws net sockets")

// Frames is `rnws net frames`.
var Frames = op.Define(op.Spec{
	Name:     "net frames",
	Summary:  "List the frames of one WebSocket connection",
	Examples: []string{"rnws net frames 42"},
	Help: "Shows the newest frames of a connection, with > for sent and < for received. Given a frame's id, it shows that frame's " +
		"full payload. Payloads are stored only for URLs on the allowlist: see net bodies.",
	Tool: "network", Action: "frames", Effect: op.Read, Requires: op.Project, Timeout: time.Minute, HasAppData: true,
}, runFrames)

type framesInput struct {
	ID    int64          `json:"id" help:"the id of a connection, from net sockets, or of one frame" op:"positional,required" min:"1"`
	Since timeline.Bound `json:"since" help:"start after this id or seq, or at an age (5m) or a time (14:30)"`
	Until timeline.Bound `json:"until" help:"end before this id or seq, or at an age or a time"`
	Limit int            `json:"limit" help:"the maximum number of frames" short:"n" default:"50" min:"1" max:"100000"`
}

// Frame is a WebSocket message that was read from the timeline.
type Frame struct {
	ID   int64     `json:"id"`
	Time time.Time `json:"time"`
	FrameRecord
}

// FramesResult is a connection, and one page of its frames.
type FramesResult struct {
	Socket   Socket  `json:"socket" redact:"-"` // redacted when stored
	Frames   []Frame `json:"frames"`
	HasMore  bool    `json:"more"`               // earlier frames also match
	IsSingle bool    `json:"isSingle,omitempty"` // the requested ID identifies a frame, not a connection
}

func runFrames(ctx context.Context, env readEnv, input framesInput) (FramesResult, error) {
	monitor := env.Network()
	result := FramesResult{Frames: []Frame{}}
	page, err := monitor.log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{timeline.Socket, timeline.Frame}, After: input.ID - 1, Before: input.ID + 1, Limit: 1})
	if err != nil {
		return result, err
	}
	if len(page.Events) == 0 || page.Events[0].Seq != input.ID {
		return result, ErrSocketNotFound.New("no stored WebSocket connection or frame has the id %d", input.ID).WithNext("rnws net sockets")
	}
	targetEvent := page.Events[0]
	key := getEventKey(targetEvent)
	latestState, err := monitor.findNewestEvent(ctx, key, timeline.Query{Kinds: []timeline.Kind{timeline.Socket}})
	if err != nil {
		return result, err
	}
	if latestState.Seq > 0 { // retention may have deleted the connection's event but not its later frames
		result.Socket = monitor.parseSocket(latestState)
		if err := monitor.updateTotals(ctx, &result.Socket); err != nil {
			return result, err
		}
	}
	if targetEvent.Kind == timeline.Frame {
		result.Frames = append(result.Frames, parseFrame(targetEvent))
		result.IsSingle = true
		return result, nil
	}

	query := timeline.Query{Kinds: []timeline.Kind{timeline.Frame}, Grep: getSocketTag(key)}
	if err := query.SetRange(input.Since, input.Until); err != nil {
		return result, err
	}
	const footerBytes = 200
	budget := textfmt.NewBudget(env.Caller().MaxReplyBytes, len(result.Text())+footerBytes)
	err = monitor.forEachEvent(ctx, query, func(event timeline.Event) bool {
		if getEventKey(event) != key {
			return true
		}
		frame := parseFrame(event)
		isWithinBudget := budget.Consume(len(frame.formatRows()) + 1)
		result.HasMore = len(result.Frames) == input.Limit || !isWithinBudget && len(result.Frames) > 0
		if !result.HasMore {
			result.Frames = append(result.Frames, frame)
		}
		return !result.HasMore
	})
	slices.Reverse(result.Frames)
	return result, err
}

func parseFrame(event timeline.Event) Frame {
	frame := Frame{ID: event.Seq, Time: event.Time}
	_ = json.Unmarshal(event.Data, &frame.FrameRecord) // cannot fail: processFrame encoded the data
	frame.Key = ""
	frame.Totals = nil
	return frame
}

func (f Frame) getMarker() string {
	if f.Direction == "sent" {
		return "> "
	}
	return "< "
}

func (f Frame) formatHeader() string {
	return fmt.Sprintf("%d %s %s%s", f.ID, f.Time.Format("15:04:05.000"), f.getMarker(), f.formatSummary())
}

// formatRows returns the frame with the start of its payload, after a line for the frames skipped before it.
func (f Frame) formatRows() string {
	const maxListedPayload = 200
	var rows []string
	if f.SkippedBefore > 0 {
		rows = append(rows, "gap: "+formatSkippedFrames(f.SkippedBefore))
	}
	if f.Direction != "" {
		rows = append(rows, strings.TrimSpace(f.formatHeader()+" "+escapeNewlines(truncateText(f.Payload.Body, maxListedPayload))))
	}
	return strings.Join(rows, "\n")
}

// Text returns the connection, and a line for each frame.
func (result FramesResult) Text() string {
	var rows []string
	if result.Socket.ID > 0 {
		rows = append(rows, result.Socket.formatRow())
	}
	if result.IsSingle && result.Frames[0].Direction != "" {
		frame := result.Frames[0]
		return strings.Join(slices.Concat(rows, []string{frame.formatHeader()}, frame.Payload.formatLines(frame.getMarker())), "\n")
	}
	for _, frame := range result.Frames {
		rows = append(rows, frame.formatRows())
	}
	if len(result.Frames) == 0 {
		rows = append(rows, "no frames match")
	} else if result.HasMore {
		rows = append(rows, fmt.Sprintf("-- earlier frames: --until %d; later ones: --since %d", result.Frames[0].ID, result.Frames[len(result.Frames)-1].ID))
	}
	if slices.ContainsFunc(result.Frames, func(frame Frame) bool { return frame.Payload.OmitReason == omitNotAllowlisted }) {
		rows = append(rows, "-- payloads not kept; to keep later ones: rnws net bodies URL")
	}
	return strings.Join(rows, "\n")
}
