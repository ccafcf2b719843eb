package changes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"rnws/internal/textfmt"
)

// occurrence is a request or an error in one run.
type occurrence struct {
	checkpointIndex int
	detail          string // a request's status, or an error's message
	time            time.Time
}

// occurrenceSets are the occurrences in the two runs of the base and in the worktree's run, by endpoint or error key.
type occurrenceSets struct{ first, second, current map[string][]occurrence }

// collectOccurrences groups the occurrences that list returns for each checkpoint. list calls add for each of them.
func collectOccurrences(checkpoints []alignedCheckpoint, list func(checkpoint *Checkpoint, add func(key string, entry occurrence))) occurrenceSets {
	sets := occurrenceSets{map[string][]occurrence{}, map[string][]occurrence{}, map[string][]occurrence{}}
	for index, aligned := range checkpoints {
		addTo := func(set map[string][]occurrence) func(string, occurrence) {
			return func(key string, entry occurrence) {
				entry.checkpointIndex = index
				set[key] = append(set[key], entry)
			}
		}
		list(aligned.first, addTo(sets.first))
		list(aligned.second, addTo(sets.second))
		list(aligned.current, addTo(sets.current))
	}
	return sets
}

func (s occurrenceSets) listKeys() []string {
	keys := slices.Concat(slices.Collect(maps.Keys(s.first)), slices.Collect(maps.Keys(s.second)), slices.Collect(maps.Keys(s.current)))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isRandomKey reports whether key resembles two keys that each occur in only one run of the base, as with a random ID.
func (s occurrenceSets) isRandomKey(key string) bool {
	for firstKey := range s.first {
		if len(s.second[firstKey]) > 0 {
			continue
		}
		for secondKey := range s.second {
			keyVariation := findVariation(firstKey, secondKey)
			if len(s.first[secondKey]) == 0 && !keyVariation.isArbitrary && keyVariation.allowsText(firstKey, key) {
				return true
			}
		}
	}
	return false
}

// findFirstDifference returns the index of the first checkpoint after which the two lists never have equal counts again.
func findFirstDifference(before, after []occurrence, checkpointCount int) int {
	countUntil := func(entries []occurrence, checkpointIndex int) int {
		count, _ := slices.BinarySearchFunc(entries, checkpointIndex+1, func(entry occurrence, index int) int { return entry.checkpointIndex - index })
		return count
	}
	index := checkpointCount - 1
	for index > 0 && countUntil(before, index-1) != countUntil(after, index-1) {
		index--
	}
	return index
}

// compareRequests compares the statuses and the number of requests of each endpoint. It compares the totals of the
// flow, because a request can start just before or after the end of a step.
func (c *comparison) compareRequests(checkpoints []alignedCheckpoint) {
	sets := collectOccurrences(checkpoints, func(checkpoint *Checkpoint, add func(string, occurrence)) {
		for _, request := range checkpoint.Requests {
			add(c.normalizer.normalizeText(request.Endpoint), occurrence{detail: request.Status, time: request.StartTime})
		}
	})
	for _, endpoint := range sets.listKeys() {
		first, second, current := sets.first[endpoint], sets.second[endpoint], sets.current[endpoint]
		baseEntries := slices.Concat(first, second)
		baseStatuses := listStatuses(baseEntries)
		newStatusIndex := slices.IndexFunc(current, func(entry occurrence) bool { return entry.detail != "" && !slices.Contains(baseStatuses, entry.detail) })
		before, after := describeRequests(endpoint, first), describeRequests(endpoint, current)
		step := checkpoints[slices.Concat(baseEntries, current)[0].checkpointIndex].first.Step
		switch {
		case newStatusIndex >= 0 && len(baseStatuses) > 0:
			c.addChange(checkpoints[current[newStatusIndex].checkpointIndex].current, RequestKind, before, after)
		case len(baseEntries) == 0 && sets.isRandomKey(endpoint):
		case len(first) != len(second):
			c.addIgnored(step, RequestKind, endpoint, "the number of requests to "+endpoint, variesOnBase)
			if len(current) == 0 && min(len(first), len(second)) > 0 {
				c.addCountChange(checkpoints[first[0].checkpointIndex], before, after)
			}
		case len(first) == len(current):
			c.compareStatusCounts(checkpoints, endpoint, sets)
		case hasEqualPeriod(first, current):
			c.addIgnored(step, RequestKind, endpoint, "the number of requests to "+endpoint, isPeriodic)
		default:
			c.addCountChange(checkpoints[findFirstDifference(first, current, len(checkpoints))], before, after)
		}
	}
}

// compareStatusCounts reports equally many requests to endpoint whose statuses have other frequencies, as when a retry
// no longer succeeds.
func (c *comparison) compareStatusCounts(checkpoints []alignedCheckpoint, endpoint string, sets occurrenceSets) {
	first, current := sets.first[endpoint], sets.current[endpoint]
	baseCounts, counts := countStatuses(first), countStatuses(current)
	if baseCounts[""]+counts[""] > 0 || maps.Equal(baseCounts, counts) || !maps.Equal(baseCounts, countStatuses(sets.second[endpoint])) {
		return
	}
	index := 0
	for first[index].detail == current[index].detail {
		index++
	}
	c.addChange(checkpoints[current[index].checkpointIndex].current, RequestKind, formatStatusCounts(endpoint, baseCounts), formatStatusCounts(endpoint, counts))
}

func countStatuses(entries []occurrence) map[string]int {
	counts := map[string]int{}
	for _, entry := range entries {
		counts[entry.detail]++
	}
	return counts
}

func formatStatusCounts(endpoint string, counts map[string]int) string {
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s (%s)", status, textfmt.FormatCount(counts[status], "time")))
	}
	return endpoint + " " + strings.Join(parts, ", ")
}

// addCountChange reports another number of requests, unless it follows from a failure or from another route.
func (c *comparison) addCountChange(aligned alignedCheckpoint, before, after string) {
	if c.showsSameRoute(aligned) {
		c.addChange(aligned.current, RequestKind, before, after)
	}
}

func listStatuses(entries []occurrence) (statuses []string) {
	for _, entry := range entries {
		if entry.detail != "" && !slices.Contains(statuses, entry.detail) {
			statuses = append(statuses, entry.detail)
		}
	}
	return statuses
}

// describeRequests returns "" if there are no entries.
func describeRequests(endpoint string, entries []occurrence) string {
	text := strings.TrimSpace(endpoint + " " + strings.Join(listStatuses(entries), ", "))
	switch len(entries) {
	case 0:
		return ""
	case 1:
		return text
	default:
		return fmt.Sprintf("%s (%d times)", text, len(entries))
	}
}

// hasEqualPeriod reports whether both lists repeat at one constant interval, so that their lengths depend only on the
// duration of the run.
func hasEqualPeriod(before, after []occurrence) bool {
	const minPeriod, maxDeviation = 100 * time.Millisecond, 0.2
	if len(before) < 2 || len(after) < 2 {
		return false
	}
	var intervals []time.Duration
	for _, entries := range [][]occurrence{before, after} {
		for index, entry := range entries[1:] {
			intervals = append(intervals, entry.time.Sub(entries[index].time))
		}
	}
	slices.Sort(intervals)
	median := intervals[len(intervals)/2]
	return median >= minPeriod && float64(max(median-intervals[0], intervals[len(intervals)-1]-median)) <= maxDeviation*float64(median)
}
