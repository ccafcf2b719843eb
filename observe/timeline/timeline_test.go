package timeline

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/workspace"
	"rnws/workspace/store"
)

func openTestLog(t *testing.T, directory string, retention workspace.Retention) (*Log, *store.DB) {
	t.Helper()
	db, err := store.Open(filepath.Join(directory, "project.db"), store.Project)
	if err != nil {
		t.Fatal(err)
	}
	log, err := Open(db, retention)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		log.Close()
		db.Close()
	})
	return log, db
}

func newLine(level Level, text string) Event {
	return Event{Labels: Labels{Source: Console, Kind: Line, Level: level}, Text: text}
}

func readTexts(t rapid.TB, log *Log, query Query) (texts []string) {
	t.Helper()
	if query.Limit == 0 {
		query.Limit = 1 << 20
	}
	page, err := log.Read(context.Background(), query)
	if err != nil {
		t.Fatal(err)
	}
	for _, event := range page.Events {
		texts = append(texts, event.Text)
	}
	return texts
}

func TestPagingReturnsExactlyTheMatchingEvents(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	tokens := rapid.SampledFrom([]string{"a", "A", "%", "_", `\`, "é", "É", "[", "]", "*", "?", "^", "'", "-"})
	drawText := func(t *rapid.T, maxTokens int) string {
		return strings.Join(rapid.SliceOfN(tokens, 0, maxTokens).Draw(t, "tokens"), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		query := Query{
			After: log.LatestSeq(), Forward: true, Limit: rapid.IntRange(1, 5).Draw(t, "limit"), Grep: drawText(t, 2),
			MinLevel: Level(rapid.IntRange(0, 3).Draw(t, "minLevel")), Device: rapid.SampledFrom([]DeviceFilter{{}, NewDeviceFilter(pixel.Key())}).Draw(t, "device"),
		}
		var expected, got []string
		for range rapid.IntRange(1, 30).Draw(t, "events") {
			event := newLine(Level(rapid.IntRange(0, 3).Draw(t, "level")), drawText(t, 5)).WithDevice(rapid.SampledFrom([]devices.Device{pixel, iPhone}).Draw(t, "eventDevice"))
			log.Append(event)
			if event.Level >= query.MinLevel && (query.Device.IsZero() || event.DeviceID == pixel.ID) && strings.Contains(strings.ToLower(event.Text), strings.ToLower(query.Grep)) {
				expected = append(expected, event.Text)
			}
		}
		backwardQuery := query
		backwardQuery.Forward = false
		if lastPage := readTexts(t, log, backwardQuery); !slices.Equal(lastPage, expected[max(0, len(expected)-query.Limit):]) {
			t.Fatalf("backward query returned %q, expected the last page of %q", lastPage, expected)
		}
		for hasMore := true; hasMore; {
			got = append(got, readTexts(t, log, query)...)
			page, _ := log.Read(context.Background(), query)
			query.After, hasMore = page.NextSeq, page.HasMore
		}
		if !slices.Equal(got, expected) {
			t.Fatalf("paged texts = %q, expected %q", got, expected)
		}
	})
}

func TestTimeFiltersUseTheEventTime(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	now := time.Now()
	replayedEvent := newLine(Info, "replayed")
	replayedEvent.Time = now.Add(-time.Hour)
	log.Append(newLine(Info, "live"), replayedEvent)

	if got := readTexts(t, log, Query{Since: now.Add(-time.Minute)}); !slices.Equal(got, []string{"live"}) {
		t.Errorf("texts with Query.Since = %q, expected [live]", got)
	}
	if got := readTexts(t, log, Query{Until: now.Add(-time.Minute)}); !slices.Equal(got, []string{"replayed"}) {
		t.Errorf("texts with Query.Until = %q, expected [replayed]", got)
	}
}

func TestRedactedEventsAndCursorsPersistAcrossReopening(t *testing.T) {
	directory := t.TempDir()
	log, _ := openTestLog(t, directory, workspace.Retention{})
	log.AppendWithCursor(Cursor{"app", 12}, newLine(Info, "token=abc\x00after \xff"))
	log.Close()

	log, _ = openTestLog(t, directory, workspace.Retention{})
	log.Append(newLine(Info, "nul\x00after"))
	if got := readTexts(t, log, Query{}); !slices.Equal(got, []string{"token=[redacted] \uFFFD", "nul␀after"}) {
		t.Errorf("event texts = %q, expected a redacted token and a replaced NUL", got)
	}
	if position, ok := log.GetCursor("app"); position != 12 || !ok {
		t.Errorf("GetCursor(app) = %d, %v, expected 12, true", position, ok)
	}
}

func TestSizePruningRetainsBothErrorsAndRecentLogs(t *testing.T) {
	log, db := openTestLog(t, t.TempDir(), workspace.Retention{MaxMegabytes: 1})
	appendManyEvents := func(level Level) {
		for i := range 5000 {
			log.Append(newLine(level, fmt.Sprintf("%s %d %s", level, i, strings.Repeat("x", 1000))))
		}
		if err := log.AppendWithCursor(Cursor{"sync", 1})(); err != nil {
			t.Fatal(err)
		}
	}
	countMatches := func(grep string) int { return len(readTexts(t, log, Query{Grep: grep})) }

	log.Append(newLine(Error, "the one error"))
	appendManyEvents(Info)
	counts := [...]int{countMatches("the one error"), countMatches("info 0 "), countMatches("info 4999 "), countMatches("were removed")}
	if counts[0] != 1 || counts[1] != 0 || counts[2] != 1 || counts[3] == 0 {
		t.Errorf("after 5000 info events: counts of the error, oldest event, newest event and pruning note = %v, expected 1, 0, 1 and at least 1", counts)
	}
	appendManyEvents(Error)
	infoCount, errorCount := countMatches("info 4999 "), countMatches("error 4999 ")
	if infoCount != 1 || errorCount != 1 {
		t.Errorf("after 5000 error events: newest info count = %d, newest error count = %d, expected 1 each", infoCount, errorCount)
	}
	var sizeBytes int
	db.Reader.Raw("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&sizeBytes)
	if sizeBytes == 0 || sizeBytes > 4<<20 {
		t.Errorf("store size after 10 MB of events = %d bytes, expected 1 byte to 4 MB", sizeBytes)
	}
}

func TestOldEventsAreRemoved(t *testing.T) {
	directory := t.TempDir()
	log, db := openTestLog(t, directory, workspace.Retention{})
	_ = log.AppendAndWait(newLine(Info, "old"))
	db.Writer.Exec("UPDATE marks SET second = second - 8*24*3600")
	log.Close()

	log, _ = openTestLog(t, directory, workspace.Retention{})
	_ = log.AppendAndWait(newLine(Info, "new"))
	_ = log.AppendWithCursor(Cursor{"sync", 1})() // pruning runs after the previous write, so this write waits for it
	if got := readTexts(t, log, Query{}); !slices.Equal(got, []string{"new"}) {
		t.Errorf("event texts = %q, expected [new]", got)
	}
}

func TestAFailedWriteBecomesAGap(t *testing.T) {
	log, db := openTestLog(t, t.TempDir(), workspace.Retention{})
	db.Writer.Exec("CREATE TRIGGER full BEFORE INSERT ON events BEGIN SELECT RAISE(ABORT, 'disk full'); END")
	if err := log.AppendWithCursor(Cursor{"app", 2}, newLine(Info, "a"), newLine(Info, "b"))(); !errors.Is(err, ErrNotStored) {
		t.Fatalf("AppendWithCursor error = %v, expected ErrNotStored", err)
	}
	db.Writer.Exec("DROP TRIGGER full")
	log.Append(newLine(Info, "c"))

	got := readTexts(t, log, Query{})
	if len(got) != 2 || !strings.HasPrefix(got[0], "2 events could not be stored") || got[1] != "c" {
		t.Errorf("event texts = %q, expected a gap for 2 events, then c", got)
	}
}

type fakeLogsEnv struct {
	log           *Log
	maxReplyBytes int
}

func (f fakeLogsEnv) Caller() op.Caller { return op.Caller{MaxReplyBytes: f.maxReplyBytes} }
func (f fakeLogsEnv) Timeline() *Log    { return f.log }

func TestLogsAreTruncatedToTheBudgetAndPageWithoutGaps(t *testing.T) {
	log, _ := openTestLog(t, t.TempDir(), workspace.Retention{})
	for i := range 200 {
		log.Append(newLine(Info, fmt.Sprintf("line %d\n12:00:00.000 rnws error forged", i)))
	}
	readCount := 0
	for input := (logsInput{Range: Range{Since: "0"}, Limit: 1000, Level: "debug"}); readCount < 200; {
		result, err := runLogs(t.Context(), fakeLogsEnv{log, 1000}, input)
		text := result.Text()
		if err != nil || len(text) > 1000 || !strings.Contains(text, fmt.Sprintf("console info line %d\n    12:00", readCount)) {
			t.Fatalf("page after %d events: expected at most 1000 bytes with the next event, got error %v and text:\n%s", readCount, err, text)
		}
		readCount += len(result.Events)
		input.Since = Bound(fmt.Sprint(result.NextSeq))
	}
}

func TestBoundsAreSeqsAgesOrTimes(t *testing.T) {
	now := time.Date(2027, 1, 2, 15, 0, 0, 0, time.UTC)
	for text, expected := range map[Bound]time.Time{
		"5m": now.Add(-5 * time.Minute), "14:30": now.Add(-30 * time.Minute), "2027-01-02t16:00:00+02:00": now.Add(-time.Hour), "2027-01-02": now.Add(-15 * time.Hour),
	} {
		if _, timestamp, err := text.parseSeqOrTime(now); err != nil || !timestamp.Equal(expected) {
			t.Errorf("Bound(%q).parseSeqOrTime = %v, %v, expected %v", text, timestamp, err, expected)
		}
	}
	if seq, _, _ := Bound("120").parseSeqOrTime(now); seq != 120 {
		t.Errorf("Bound(120).parseSeqOrTime = seq %d, expected 120", seq)
	}
	if _, _, err := Bound("yesterday").parseSeqOrTime(now); err == nil {
		t.Error("Bound(yesterday).parseSeqOrTime: error = nil, expected INVALID_INPUT")
	}
}
