// Package trace ranks the slices of Chromium's and Perfetto's traces.
package trace

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"rnws/internal/textfmt"
)

// errNoSlices is returned for a trace in which no slice has both a start and an end.
var errNoSlices = errors.New("the trace has no slices")

// Summary ranks a trace's slices by their total time. A slice's time includes its nested slices.
type Summary struct {
	Processes string  `json:"of,omitempty"` // the names of the processes that were counted
	Slices    []Slice `json:"slices"`
	Warning   string  `json:"caution,omitempty"`
}

// Slice aggregates the trace slices that have one name.
type Slice struct {
	Name      string  `json:"name"`
	Count     int     `json:"count"`
	TotalMs   float64 `json:"ms"`
	LongestMs float64 `json:"longestMs"`
}

type sliceStats map[string]Slice

func (t sliceStats) addSlice(name string, ms float64) {
	slice := t[name]
	t[name] = Slice{name, slice.Count + 1, slice.TotalMs + ms, max(slice.LongestMs, ms)}
}

func (t sliceStats) summarize() (*Summary, error) {
	const maxListedSlices = 12
	if len(t) == 0 {
		return nil, errNoSlices
	}
	topSlices := slices.SortedFunc(maps.Values(t), func(a, b Slice) int { return cmp.Or(cmp.Compare(b.TotalMs, a.TotalMs), cmp.Compare(a.Name, b.Name)) })
	topSlices = topSlices[:min(maxListedSlices, len(topSlices))]
	for i, slice := range topSlices {
		topSlices[i].TotalMs = math.Round(slice.TotalMs*1000) / 1000
		topSlices[i].LongestMs = math.Round(slice.LongestMs*1000) / 1000
	}
	return &Summary{Slices: topSlices}, nil
}

// Text returns a row for each slice name.
func (s *Summary) Text() string {
	rows := [][]string{{"total ms", "longest", "count", strings.TrimSuffix("slice of "+s.Processes, " of ")}}
	decimals := 1
	if len(s.Slices) > 0 && s.Slices[0].TotalMs < 1 {
		decimals = 3 // with one decimal, every time would print as 0.0
	}
	for _, slice := range s.Slices {
		rows = append(rows, []string{fmt.Sprintf("%.*f", decimals, slice.TotalMs), fmt.Sprintf("%.*f", decimals, slice.LongestMs), fmt.Sprint(slice.Count), fmt.Sprintf("%.100s", slice.Name)})
	}
	return strings.TrimSuffix(textfmt.FormatTable(rows)+"\n"+s.Warning, "\n")
}
