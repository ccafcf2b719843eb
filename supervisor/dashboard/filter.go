package dashboard

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"rnws/observe/network"
	"rnws/observe/timeline"
	"rnws/supervisor/project"
)

const (
	pageSize          = 150
	operationPageSize = 10
	maxGrepLength     = 200
)

// eventFilter is the page's request for timeline rows. Its query selects a superset of the rows' events.
type eventFilter struct {
	query        timeline.Query
	family       string
	operation    string
	lowerText    string
	isErrorsOnly bool
}

// parseSeq returns 0, which means no bound, if text is not a number.
func parseSeq(text string) int64 {
	seq, _ := strconv.ParseInt(text, 10, 64)
	return seq
}

func parseEventFilter(ctx context.Context, values url.Values, p *project.Project) (eventFilter, error) {
	text := values.Get("text")
	filter := eventFilter{family: values.Get("family"), operation: values.Get("operation"), lowerText: strings.ToLower(text), isErrorsOnly: values.Has("errors")}
	selection, err := p.ResolveDevice(ctx, values.Get("device"))
	grep := []rune(text)
	filter.query = timeline.Query{
		Calls: true, MatchesLabels: filter.matchesLabels, Device: p.NewDeviceFilter(selection),
		Grep: string(grep[:min(len(grep), maxGrepLength)]), IsGrepExempt: filter.isGrepExempt,
		After: parseSeq(values.Get("after")), Before: parseSeq(values.Get("before")), Forward: values.Has("forward"), Limit: pageSize,
	}
	if filter.operation != "" {
		filter.query.Grep, filter.query.IsGrepExempt = filter.operation, nil // the text of a Call event begins with its operation
		filter.query.Limit = operationPageSize
	}
	return filter, err
}

// matchesLabels reports whether an event with labels can have a matching row.
func (f eventFilter) matchesLabels(labels timeline.Labels) bool {
	switch {
	case labels.Kind == timeline.Call: // its family and its outcome depend on its data
		isCommandFamily := slices.ContainsFunc(families, func(candidate family) bool { return candidate.name == f.family && candidate.commands != nil })
		return f.family == "" || isCommandFamily || f.family == getFamilyName(labels, "")
	case f.operation != "" || !f.isListed(labels):
		return false
	case f.isErrorsOnly && labels.Level < timeline.Error && (labels.Level < timeline.Warn || labels.Stream != timeline.Network):
		return false
	default:
		return f.family == "" || f.family == getFamilyName(labels, "")
	}
}

// isListed returns false for the events that only add detail to another row, unless they report a failure.
func (f eventFilter) isListed(labels timeline.Labels) bool {
	switch labels.Kind {
	case timeline.Stack, timeline.Task:
		return false
	case timeline.Outcome:
		return labels.Level >= timeline.Warn
	case timeline.Frame:
		return labels.Level >= timeline.Warn || f.family != ""
	default:
		return true
	}
}

// isGrepExempt reports whether the row of an event with labels can match although Event.Text does not.
func (f eventFilter) isGrepExempt(labels timeline.Labels) bool {
	switch {
	case strings.Contains(getFamilyName(labels, ""), f.lowerText):
		return true
	case network.IsStartEvent(labels): // its row omits the duration, and the only word that it can add is the state
		stateText := string(network.Unfinished)
		return strings.Contains(f.lowerText, " ") || strings.Contains(stateText, f.lowerText)
	default:
		return hasDerivedSummary(labels)
	}
}

func (f eventFilter) matchesRow(r row) bool {
	if f.operation != "" {
		return r.Title == f.operation
	}
	return (f.family == "" || r.Family == f.family) && (!f.isErrorsOnly || r.HasFailed) && r.containsText(f.lowerText)
}
