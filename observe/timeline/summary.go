package timeline

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"rnws/internal/textfmt"
)

// EventGroup counts the events with equal labels whose texts differ only in numbers.
type EventGroup struct {
	Event               // the latest event of the group
	Count     int       `json:"count"`
	FirstTime time.Time `json:"first"`
}

// NormalizeText returns the grouping key of text: its first 300 bytes, with "#" replacing each word that contains a
// digit, such as a count or an id.
func NormalizeText(text string) string {
	const maxLength = 300
	isWordRune := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	var pattern strings.Builder
	for text != "" && pattern.Len() < maxLength {
		end := max(len(text)-len(strings.TrimLeftFunc(text, isWordRune)), 1)
		if strings.ContainsAny(text[:end], "0123456789") {
			pattern.WriteByte('#')
		} else {
			pattern.WriteString(text[:min(end, maxLength)])
		}
		text = text[end:]
	}
	return pattern.String()
}

// summarizeEvents groups the events that match query, and sorts the groups by severity and then by count.
func summarizeEvents(ctx context.Context, log *Log, query Query, maxBytes int) (LogsResult, error) {
	const maxGroups, maxTextLength = 20_000, 200
	type groupKey struct {
		Labels
		pattern string
	}
	result := LogsResult{Events: []Event{}}
	limit := query.Limit
	groups := map[groupKey]*EventGroup{}
	query.Forward = false
	query.Limit = math.MaxInt
	reset := func() {
		clear(groups)
		result.HasMore = false
	}
	nextSeq, err := log.forEachEvent(ctx, query, reset, func(event Event) bool {
		eventKey := groupKey{event.Labels, NormalizeText(event.Text)}
		group := groups[eventKey]
		if group == nil {
			result.HasMore = len(groups) == maxGroups
			if result.HasMore {
				return false
			}
			line, _, _ := strings.Cut(strings.TrimSpace(event.Text), "\n")
			line, _, _ = strings.Cut(line, `\n    at `) // the stack of an error that is written as JSON
			event.Text = fmt.Sprintf("%.*s", maxTextLength, line)
			event.Data = nil
			group = &EventGroup{Event: event}
			groups[eventKey] = group
		}
		group.Count++
		group.FirstTime = event.Time
		return ctx.Err() == nil
	})
	result.NextSeq = nextSeq
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return result, err
	}

	for _, group := range groups {
		result.Groups = append(result.Groups, *group)
	}
	slices.SortFunc(result.Groups, func(a, b EventGroup) int {
		return cmp.Or(cmp.Compare(b.Level, a.Level), cmp.Compare(b.Count, a.Count), cmp.Compare(b.Seq, a.Seq))
	})
	const footerBytes = 200
	replyBudget := textfmt.NewBudget(maxBytes, footerBytes)
	for i, group := range result.Groups {
		if i == limit || !replyBudget.Consume(len(group.formatLine())+1) {
			result.OmittedGroupCount = len(result.Groups) - i
			result.Groups = result.Groups[:i]
			break
		}
	}
	return result, nil
}

func (g EventGroup) formatLine() string {
	return fmt.Sprintf("%6d× %s %s %s %s", g.Count, FormatTime(g.Time), g.Source, g.Level, g.Text)
}

func (result LogsResult) formatSummary() string {
	var text strings.Builder
	for _, group := range result.Groups {
		text.WriteString(group.formatLine() + "\n")
	}
	if result.OmittedGroupCount > 0 {
		fmt.Fprintf(&text, "-- %d more groups: raise --limit, or narrow with --level or --grep\n", result.OmittedGroupCount)
	}
	if result.HasMore {
		text.WriteString("-- the oldest events are not counted: narrow with --since\n")
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// FormatTime returns the time of day, preceded by the date if that is not today.
func FormatTime(t time.Time) string {
	if t.Format(time.DateOnly) == time.Now().Format(time.DateOnly) {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}
