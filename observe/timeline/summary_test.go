package timeline

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"rnws/workspace"
)

func TestNormalizeTextReplacesWordsWithDigits(t *testing.T) {
	if got := NormalizeText("order 12 of user a9f3 took 3.5ms — é"); got != "order # of user # took #.# — é" {
		t.Errorf("NormalizeText(order 12 of user a9f3 took 3.5ms — é) = %q, expected %q", got, "order # of user # took #.# — é")
	}
}

func TestLargeQueryIsOrderedAndSummarizedAcrossManyLabelSets(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	const deviceCount, eventsPerDevice = 601, 7 // SQLite allows at most 500 terms in a compound SELECT
	var expected []string
	for i := range deviceCount * eventsPerDevice {
		expected = append(expected, fmt.Sprint("match ", i))
		event := newLine(Info, expected[i])
		event.DeviceID = fmt.Sprint("phone", i%deviceCount)
		log.Append(event)
		log.Append(newLine(Warn, "other"))
	}
	if got := readTexts(t, log, Query{Grep: "match", Forward: true, Limit: 3000}); !slices.Equal(got, expected[:3000]) {
		t.Errorf("forward query returned %.200s, expected the oldest 3000 matches", fmt.Sprint(got))
	}
	if got := readTexts(t, log, Query{Grep: "match", Limit: 3000}); !slices.Equal(got, expected[len(expected)-3000:]) {
		t.Errorf("backward query returned %.200s, expected the newest 3000 matches", fmt.Sprint(got))
	}
	result, err := summarizeEvents(t.Context(), log, Query{Limit: 2}, 0)
	if err != nil || result.HasMore || result.OmittedGroupCount != deviceCount-1 || result.NextSeq != log.LatestSeq() ||
		result.Groups[0].Count != deviceCount*eventsPerDevice || result.Groups[1].Count != eventsPerDevice || result.Groups[1].Text != expected[len(expected)-1] {
		t.Errorf("summarizeEvents = %+v, %v, expected the warning group first, then the latest device's group, and all other groups omitted", result, err)
	}
}

func TestSummaryOverTheGroupLimitReportsOmittedEvents(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	log.Append(newLine(Error, "the oldest"))
	for i := range 20_000 {
		log.Append(newLine(Info, strings.Map(func(digit rune) rune { return digit - '0' + 'a' }, fmt.Sprint(i))))
	}
	if result, err := summarizeEvents(t.Context(), log, Query{Limit: 1}, 0); err != nil || !result.HasMore || result.Groups[0].Level != Info {
		t.Errorf("summarizeEvents = %+v, %v, expected HasMore and only Info groups", result, err)
	}
}
