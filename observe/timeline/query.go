package timeline

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"gorm.io/gorm"
)

// maxPageBytes limits the memory size of one page.
const maxPageBytes = 48 << 20

// Query selects events. If only Limit is set, it selects the newest events except Call, Stack and Task events.
type Query struct {
	Sources  []string
	Kinds    []Kind // if set, only these kinds; may include Call, Stack and Task
	MinLevel Level
	Stream   string
	Device   DeviceFilter
	Calls    bool   // include Call events
	Grep     string // case-insensitive literal text

	WithoutDevice bool // only events whose device is unknown

	// MatchesLabels, if set, replaces Sources, Kinds, MinLevel, Stream and the kinds that are omitted by default.
	MatchesLabels func(Labels) bool
	// IsGrepExempt, if set, selects the events that are returned even if their text does not contain Grep.
	IsGrepExempt  func(Labels) bool
	grepExemptIDs []int64 // the label sets that IsGrepExempt selects

	After, Before int64 // exclusive bounds on seq
	Since, Until  time.Time

	Forward bool // return the oldest matches instead of the newest
	Limit   int
}

// Page is the result of a Query.
type Page struct {
	Events  []Event // oldest first
	HasMore bool    // more events match: later ones if Query.Forward is set, otherwise earlier ones
	NextSeq int64   // the Query.After value for the events that follow this page
}

func (query Query) matchesLabels(labels Labels, aliases []deviceAlias) bool {
	if query.MatchesLabels != nil {
		return query.MatchesLabels(labels) && query.Device.matches(labels, aliases)
	}
	return (len(query.Sources) == 0 || slices.Contains(query.Sources, string(labels.Source))) &&
		labels.Level >= query.MinLevel &&
		(query.Stream == "" || labels.Stream == query.Stream) &&
		(labels.Stream != Network || labels.Level >= Warn || query.Stream != "" || len(query.Kinds) > 0) &&
		(slices.Contains(query.Kinds, labels.Kind) || len(query.Kinds) == 0 && labels.Kind != Stack && labels.Kind != Task && (query.Calls || labels.Kind != Call)) &&
		query.Device.matches(labels, aliases) && (!query.WithoutDevice || labels.DeviceID == "")
}

// Read returns one page of the events that match query. It includes every event appended before the call.
func (l *Log) Read(ctx context.Context, query Query) (Page, error) {
	var page Page
	sizeBytes := 0
	limit := query.Limit
	query.Limit++
	reset := func() {
		page = Page{Events: []Event{}}
		sizeBytes = 0
	}
	latestSeq, err := l.forEachEvent(ctx, query, reset, func(event Event) bool {
		page.HasMore = len(page.Events) == limit || sizeBytes > maxPageBytes
		if !page.HasMore {
			page.Events = append(page.Events, event)
			sizeBytes += event.estimateSize()
		}
		return !page.HasMore
	})
	if err != nil {
		return Page{}, err
	}
	page.NextSeq = latestSeq
	if !query.Forward {
		slices.Reverse(page.Events)
	} else if page.HasMore {
		page.NextSeq = page.Events[len(page.Events)-1].Seq
	}
	return page, nil
}

// ForEach calls visit for each event that matches query, in the query's direction and up to its Limit. Unlike Read, it
// retains no event. visit must not use l. After corruption, the scan restarts in the new store.
func (l *Log) ForEach(ctx context.Context, query Query, visit func(Event)) error {
	_, err := l.forEachEvent(ctx, query, func() {}, func(event Event) bool {
		visit(event)
		return true
	})
	return err
}

// forEachEvent calls visit for each event that matches query, in the query's direction, until visit returns false. It
// calls reset first, and again if it restarts in a new store after corruption. It returns the highest seq that the
// scan covered.
func (l *Log) forEachEvent(ctx context.Context, query Query, reset func(), visit func(Event) bool) (latestSeq int64, err error) {
	if err := l.flush(ctx, query.Calls || slices.Contains(query.Kinds, Call)); err != nil {
		return 0, err
	}
	err = l.tables.db.WithConnections(func() error {
		reset()
		var labelRows []labelsRow
		latestSeq, labelRows = l.tables.getSnapshot()
		if query.Before > 0 {
			latestSeq = min(latestSeq, query.Before-1)
		}
		aliases := l.tables.getAliases()
		labelIDs := filterLabelIDs(labelRows, func(labels Labels) bool { return query.matchesLabels(labels, aliases) })
		if len(labelIDs) == 0 {
			return nil
		}
		if query.IsGrepExempt != nil {
			query.grepExemptIDs = filterLabelIDs(labelRows, query.IsGrepExempt)
		}
		statement, err := query.buildStatement(l.tables.db.Reader, labelIDs, latestSeq)
		if err != nil {
			return err
		}
		return scanEvents(statement, labelRows, visit)
	})
	return latestSeq, err
}

// Follow calls emit with each page after query.After, until ctx ends or emit fails.
func (l *Log) Follow(ctx context.Context, query Query, emit func(Page) error) error {
	query.Forward = true
	query.Limit = 1000
	for {
		nextWrite := l.NextWrite()
		page, err := l.Read(ctx, query)
		if err == nil && len(page.Events) > 0 {
			err = emit(page)
		}
		if err != nil {
			return err
		}
		query.After = page.NextSeq
		if page.HasMore {
			continue
		}
		select {
		case <-nextWrite:
		case <-l.writerDone:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (query Query) buildStatement(db *gorm.DB, labelIDs []int64, latestSeq int64) (*gorm.DB, error) {
	// With this index SQLite reads only the first rows of each label set, regardless of its frequency.
	subquery := "SELECT seq, time, facet, text, data FROM events INDEXED BY events_by_facet WHERE facet IN ? AND seq > ? AND seq <= ?"
	afterSeq, lastSeq, err := query.findSeqRange(db, latestSeq)
	if err != nil {
		return nil, err
	}
	parameters := []any{afterSeq, lastSeq}
	if !query.Since.IsZero() {
		subquery += " AND time >= ?"
		parameters = append(parameters, query.Since.UnixMilli())
	}
	if !query.Until.IsZero() {
		subquery += " AND time <= ?"
		parameters = append(parameters, query.Until.UnixMilli())
	}
	if query.Grep != "" {
		condition, pattern := buildGrepCondition(query.Grep)
		if len(query.grepExemptIDs) > 0 {
			condition = "(facet IN ? OR " + condition + ")"
			parameters = append(parameters, query.grepExemptIDs)
		}
		subquery += " AND " + condition
		parameters = append(parameters, pattern)
	}

	// SQLite must sort the rows of a subquery that covers several label sets, but merges subqueries incrementally.
	// Each subquery takes time to prepare, so only a query with a large Limit gets one per label set.
	const largeLimit, maxSubqueries = 1500, 100
	idsPerSubquery := len(labelIDs)
	if query.Limit > largeLimit {
		idsPerSubquery = (len(labelIDs) + maxSubqueries - 1) / maxSubqueries
	}
	var subqueries []string
	var values []any
	for chunk := range slices.Chunk(labelIDs, idsPerSubquery) {
		subqueries = append(subqueries, subquery)
		values = append(append(values, chunk), parameters...)
	}
	order := " ORDER BY seq DESC LIMIT ?"
	if query.Forward {
		order = " ORDER BY seq LIMIT ?"
	}
	return db.Raw(strings.Join(subqueries, " UNION ALL ")+order, append(values, query.Limit)...), nil
}

// findSeqRange narrows the seqs to scan by the query's time bounds. afterSeq is exclusive.
func (query Query) findSeqRange(db *gorm.DB, latestSeq int64) (afterSeq, lastSeq int64, err error) {
	afterSeq, lastSeq = query.After, latestSeq
	if !query.Since.IsZero() {
		firstSeq, err := findFirstSeqSince(db, query.Since, latestSeq)
		if err != nil {
			return 0, 0, err
		}
		afterSeq = max(afterSeq, firstSeq-1)
	}
	if !query.Until.IsZero() {
		lastSeq, err = findLastSeqUntil(db, query.Until, latestSeq)
	}
	return afterSeq, lastSeq, err
}

func scanEvents(statement *gorm.DB, labelRows []labelsRow, visit func(Event) bool) (err error) {
	rows, err := statement.Rows()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, rows.Err(), rows.Close()) }()
	for row := (eventRow{}); rows.Next(); {
		if err := rows.Scan(&row.Seq, &row.Time, &row.LabelsID, &row.Text, &row.Data); err != nil {
			return err
		}
		row.redactKnownSecrets()
		labels := labelRows[slices.IndexFunc(labelRows, func(candidate labelsRow) bool { return candidate.ID == row.LabelsID })].Labels
		if !visit(Event{Seq: row.Seq, Time: time.UnixMilli(row.Time), Labels: labels, Text: row.Text, Data: []byte(row.Data)}) {
			break
		}
	}
	return nil
}

// findFirstSeqSince returns a seq such that every earlier event is older than since.
func findFirstSeqSince(db *gorm.DB, since time.Time, latestSeq int64) (int64, error) {
	indexRow := timeIndexRow{Seq: latestSeq + 1}
	err := db.Where("second >= ?", since.Unix()).Order("second").Limit(1).Find(&indexRow).Error
	return indexRow.Seq, err
}

// buildGrepCondition returns the SQL condition, and its parameter, for a case-insensitive substring match of text.
func buildGrepCondition(text string) (condition, pattern string) {
	if !strings.ContainsFunc(text, func(char rune) bool { return char > unicode.MaxASCII }) {
		return `text LIKE ? ESCAPE '\'`, "%" + strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`).Replace(text) + "%"
	}
	// LIKE is faster, but is case-insensitive only for ASCII letters.
	var glob strings.Builder
	for _, char := range text {
		if unicode.SimpleFold(char) == char && !strings.ContainsRune("*?[", char) {
			glob.WriteRune(char)
			continue
		}
		glob.WriteString("[" + string(char))
		for caseVariant := unicode.SimpleFold(char); caseVariant != char; caseVariant = unicode.SimpleFold(caseVariant) {
			glob.WriteRune(caseVariant)
		}
		glob.WriteString("]")
	}
	return "text GLOB ?", "*" + glob.String() + "*"
}

// LatestSeq returns the seq of the newest committed event.
func (l *Log) LatestSeq() int64 {
	latestSeq, _ := l.tables.getSnapshot()
	return latestSeq
}
