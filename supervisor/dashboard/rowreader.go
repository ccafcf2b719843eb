package dashboard

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"rnws/observe/errorlog"
	"rnws/observe/flow/recording"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
)

// maxInputDuration is how long after an interaction or an action the event that replaces its row is still expected.
const maxInputDuration = time.Minute

// rowPage is one page of rows, oldest first.
type rowPage struct {
	Rows    []row `json:"rows"`
	HasMore bool  `json:"more"` // more rows match in the direction of the query
	NextSeq int64 `json:"next"`
}

// rowReader converts stored events to the rows of one response. A request or an input that is stored as several events
// gets one row: the end of a request replaces its start, an action replaces the app's report of it, and the call of an
// input command replaces its actions.
type rowReader struct {
	filter      eventFilter
	log         *timeline.Log
	errors      *errorlog.Mapper
	requestEnds *network.EndIndex
}

func newRowReader(p *project.Project, filter eventFilter) rowReader {
	return rowReader{filter: filter, log: p.Timeline, errors: p.Errors, requestEnds: p.Network.NewEndIndex()}
}

// readPage queries the log until the rows exceed half of the query's limit, or no events remain.
func (r rowReader) readPage(ctx context.Context) (rowPage, error) {
	query := r.filter.query
	scanner := newEventScanner(r.log, query)
	result := rowPage{Rows: []row{}, HasMore: true}
	for isFirst := true; result.HasMore && len(result.Rows) <= query.Limit/2; isFirst = false {
		page, err := scanner.readNextPage(ctx)
		if err != nil {
			return rowPage{}, err
		}
		rows, err := r.selectRows(ctx, page.Events)
		if err != nil {
			return rowPage{}, err
		}
		result.HasMore = page.HasMore
		if query.Forward || isFirst {
			result.NextSeq = page.NextSeq
		}
		if query.Forward {
			result.Rows = append(result.Rows, rows...)
		} else {
			result.Rows = append(rows, result.Rows...)
		}
	}
	return result, nil
}

// readCurrentRows returns the rows of the events with seqs, except those that are replaced or no longer match.
func (r rowReader) readCurrentRows(ctx context.Context, seqs []int64) (rowPage, error) {
	var events []timeline.Event
	for _, seq := range seqs {
		page, err := r.log.Read(ctx, newEventQuery(seq))
		if err != nil {
			return rowPage{}, err
		}
		events = append(events, page.Events...)
	}
	rows, err := r.selectRows(ctx, events)
	return rowPage{Rows: rows}, err
}

// readExpandedRow returns a page with the complete event that has seq, or an empty page if the event has been deleted.
func (r rowReader) readExpandedRow(ctx context.Context, seq int64) (rowPage, error) {
	page, err := r.log.Read(ctx, newEventQuery(seq))
	if err != nil || len(page.Events) == 0 {
		return rowPage{Rows: []row{}}, err
	}
	expandedRow := newRow(page.Events[0])
	if expandedRow.Level == timeline.Error && expandedRow.Source == timeline.Console {
		errorGroups, err := r.errors.ReadGroups(ctx, timeline.Query{After: seq - 1, Before: seq + 1})
		if err != nil {
			return rowPage{}, err
		}
		for _, group := range errorGroups.Groups {
			expandedRow.ErrorSource = &errorSource{Location: group.Location, Trace: strings.Join(group.FormatLines(false), "\n")}
		}
	}
	return rowPage{Rows: []row{expandedRow}}, nil
}

// newEventQuery returns the query for the one event that has seq.
func newEventQuery(seq int64) timeline.Query {
	return timeline.Query{MatchesLabels: func(timeline.Labels) bool { return seq > 0 }, After: seq - 1, Before: seq + 1, Limit: 1}
}

func (r rowReader) selectRows(ctx context.Context, events []timeline.Event) ([]row, error) {
	rows := []row{}
	for _, event := range events {
		candidate := newRow(event)
		if network.IsStartEvent(event.Labels) {
			request, isUnended, err := r.requestEnds.FindUnendedRequest(ctx, event)
			if err != nil {
				return nil, err
			}
			if !isUnended {
				continue
			}
			candidate.Message = request.FormatStartLine()
			candidate.IsProvisional = true
		}
		if !r.filter.matchesRow(candidate) {
			continue
		}
		if event.Kind == timeline.Interaction || event.Kind == screen.ActionEvent {
			isReplaced, err := r.isInputReplaced(ctx, event)
			if err != nil {
				return nil, err
			}
			if isReplaced {
				continue
			}
			candidate.IsProvisional = time.Since(event.Time) < maxInputDuration
		}
		rows = append(rows, candidate.toCollapsedRow(r.filter.lowerText))
	}
	return rows, nil
}

// isInputReplaced reports whether another event represents the same input as an Interaction or an ActionEvent. The
// actions of a flow or of `steps` are not replaced, because one call performs many of them.
func (r rowReader) isInputReplaced(ctx context.Context, event timeline.Event) (bool, error) {
	if event.Kind == timeline.Interaction {
		isManual, err := recording.IsManualInteraction(ctx, r.log, event)
		return !isManual, err
	}
	var action screen.Action
	_ = json.Unmarshal(event.Data, &action) // without a session, no call matches

	const maxConcurrentCalls = 8 // the calls on the device that can end between the action and its own call
	page, err := r.log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{timeline.Call}, Device: timeline.NewDeviceFilter(event.DeviceKey()), After: event.Seq, Forward: true, Limit: maxConcurrentCalls,
	})
	return slices.ContainsFunc(page.Events, func(callEvent timeline.Event) bool {
		var call timeline.CallRecord
		if json.Unmarshal(callEvent.Data, &call) != nil || call.Session != action.Session || !slices.Contains(inputCommands, call.Operation) {
			return false
		}
		return float64(callEvent.Time.Sub(event.Time).Milliseconds()) <= call.Milliseconds+1 // stored times are whole milliseconds
	}), err
}
