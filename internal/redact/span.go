package redact

import (
	"cmp"
	"slices"
	"strings"
)

// span is the byte range of a secret in a text.
type span struct {
	start, end  int
	placeholder string
}

func sortSpans(spans []span) {
	slices.SortStableFunc(spans, func(a, b span) int { return cmp.Or(a.start-b.start, b.end-a.end) })
}

// replaceSpans merges overlapping spans and replaces each with the result of getReplacement.
func replaceSpans(text string, spans []span, getReplacement func(value, placeholder string) string) string {
	if len(spans) == 0 {
		return text
	}
	sortSpans(spans)
	var result strings.Builder
	result.Grow(len(text))
	copiedEnd := 0
	for index := 0; index < len(spans); {
		merged := spans[index]
		for index++; index < len(spans) && spans[index].start < merged.end; index++ {
			merged.end = max(merged.end, spans[index].end)
		}
		result.WriteString(text[copiedEnd:merged.start])
		result.WriteString(getReplacement(text[merged.start:merged.end], merged.placeholder))
		copiedEnd = merged.end
	}
	result.WriteString(text[copiedEnd:])
	return result.String()
}

func usePlaceholder(_, placeholder string) string { return placeholder }

// excludeSpans removes the spans that are inside one of the excluded spans.
func excludeSpans(spans, excluded []span) []span {
	if len(excluded) == 0 {
		return spans
	}
	sortSpans(spans)
	sortSpans(excluded)
	excludedEnd := 0
	return slices.DeleteFunc(spans, func(s span) bool {
		for ; len(excluded) > 0 && excluded[0].start <= s.start; excluded = excluded[1:] {
			excludedEnd = max(excludedEnd, excluded[0].end)
		}
		return s.end <= excludedEnd
	})
}
