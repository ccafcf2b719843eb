package timeline

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rnws/workspace/store"
)

type labelsRow struct {
	ID     int64
	Labels Labels `gorm:"embedded"`
}

type eventRow struct {
	Seq      int64 `gorm:"primaryKey"`
	Time     int64
	LabelsID int64 `gorm:"column:facet"`
	Text     string
	Data     string
}

// timeIndexRow indexes the first seq that was stored in each second.
type timeIndexRow struct {
	Second int64 `gorm:"primaryKey;autoIncrement:false"`
	Seq    int64
}

type cursorRow struct {
	Origin   string `gorm:"primaryKey"`
	Position int64
	Time     int64
}

func (labelsRow) TableName() string    { return "facets" }
func (eventRow) TableName() string     { return "events" }
func (timeIndexRow) TableName() string { return "marks" }
func (cursorRow) TableName() string    { return "cursors" }

// tables accesses the timeline's database tables. Only the writer goroutine and recoverFromCorruption insert events.
type tables struct {
	db                *store.DB
	lastIndexedSecond int64

	mu        sync.Mutex    // guards the fields below, which describe committed rows
	labelRows []labelsRow   // copy-on-write
	aliases   []deviceAlias // copy-on-write
	latestSeq int64
}

func openTables(db *store.DB) (*tables, error) {
	t := &tables{db: db}
	if err := db.SetCorruptionHandler(t.recoverFromCorruption); err != nil {
		return nil, err
	}
	return t, db.WithConnections(t.loadState)
}

// getSnapshot returns the latest seq and the label sets of all events up to it.
func (t *tables) getSnapshot() (latestSeq int64, labelRows []labelsRow) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.latestSeq, t.labelRows
}

func (t *tables) readValue(key string) (int64, bool) {
	var row cursorRow
	err := t.db.WithConnections(func() error { return t.db.Reader.Where("origin = ?", key).Take(&row).Error })
	return row.Position, err == nil
}

// insertBatch stores events and keyed values in one transaction.
func (t *tables) insertBatch(events []Event, values map[string]int64) error {
	if len(events) == 0 && len(values) == 0 {
		return nil
	}
	now := time.Now()
	latestSeq, labelRows := t.getSnapshot()
	needsTimeIndex := len(events) > 0 && now.Unix() != t.lastIndexedSecond
	err := t.db.Writer.Transaction(func(tx *gorm.DB) (err error) {
		labelRows, err = insertEvents(tx, events, latestSeq, slices.Clip(labelRows))
		if err != nil {
			return err
		}
		if err := updateTimeBounds(tx, events, latestSeq); err != nil {
			return err
		}
		if needsTimeIndex {
			if err := tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&timeIndexRow{now.Unix(), latestSeq + 1}).Error; err != nil {
				return err
			}
		}
		for key, value := range values {
			if err := tx.Clauses(clause.OnConflict{UpdateAll: true}).Create(&cursorRow{key, value, now.UnixMilli()}).Error; err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if needsTimeIndex {
		t.lastIndexedSecond = now.Unix()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.latestSeq = latestSeq + int64(len(events))
	t.labelRows = labelRows
	return nil
}

// insertEvents assigns seqs after latestSeq, and returns labelRows extended by any new label sets.
func insertEvents(tx *gorm.DB, events []Event, latestSeq int64, labelRows []labelsRow) ([]labelsRow, error) {
	// The driver's cost per parameter grows with the parameter count, so small statements are faster.
	const rowsPerStatement = 25
	var values []any
	for chunk := range slices.Chunk(events, rowsPerStatement) {
		values = values[:0]
		for _, event := range chunk {
			index := slices.IndexFunc(labelRows, func(row labelsRow) bool { return row.Labels == event.Labels })
			if index < 0 {
				index = len(labelRows)
				labelRows = append(labelRows, labelsRow{Labels: event.Labels})
				if err := tx.Create(&labelRows[index]).Error; err != nil {
					return nil, err
				}
			}
			latestSeq++
			values = append(values, latestSeq, event.Time.UnixMilli(), labelRows[index].ID, event.Text, string(event.Data))
		}
		statement := "INSERT INTO events (seq, time, facet, text, data) VALUES (?,?,?,?,?)" + strings.Repeat(",(?,?,?,?,?)", len(chunk)-1)
		if _, err := tx.Statement.ConnPool.ExecContext(tx.Statement.Context, statement, values...); err != nil {
			return nil, err
		}
	}
	return labelRows, nil
}

// filterLabelIDs returns the ids of the label sets for which matches returns true.
func filterLabelIDs(labelRows []labelsRow, matches func(Labels) bool) []int64 {
	var ids []int64
	for _, row := range labelRows {
		if matches(row.Labels) {
			ids = append(ids, row.ID)
		}
	}
	return ids
}

func (t *tables) addAlias(alias deviceAlias) error {
	t.mu.Lock()
	isDuplicate := slices.Contains(t.aliases, alias)
	if !isDuplicate {
		t.aliases = append(slices.Clip(t.aliases), alias)
	}
	t.mu.Unlock()
	if isDuplicate {
		return nil
	}
	return t.db.WithConnections(func() error { return t.db.Writer.Clauses(clause.OnConflict{DoNothing: true}).Create(&alias).Error })
}

func (t *tables) getAliases() []deviceAlias {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.aliases
}

// loadState reads the label sets, the aliases and the latest seq. The seq never decreases, because clients page by it.
func (t *tables) loadState() error {
	var (
		labelRows []labelsRow
		aliases   []deviceAlias
		latestSeq int64
	)
	if err := errors.Join(t.db.Writer.Find(&labelRows).Error, t.db.Writer.Find(&aliases).Error); err != nil {
		return err
	}
	err := t.db.Writer.Raw("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'events'").Scan(&latestSeq).Error
	t.mu.Lock()
	defer t.mu.Unlock()
	t.labelRows = labelRows
	t.aliases = aliases
	t.latestSeq = max(t.latestSeq, latestSeq)
	t.lastIndexedSecond = 0
	return err
}

// recoverFromCorruption initializes the replacement store with a gap event that names the quarantined file.
func (t *tables) recoverFromCorruption(corruption store.Corruption) error {
	if err := t.loadState(); err != nil {
		return err
	}
	t.mu.Lock()
	if t.latestSeq == 0 {
		t.latestSeq = time.Now().Unix() // the previous seq is lost; the Unix time exceeds any seq that a client can have
	}
	t.mu.Unlock()
	gap := NewGap("the store was damaged (%v), so earlier events are missing; it is kept as %s", corruption.Cause, corruption.Path)
	return t.insertBatch([]Event{gap.sanitize(time.Now())}, nil)
}
