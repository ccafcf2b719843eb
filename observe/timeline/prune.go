package timeline

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"rnws/internal/textfmt"
	"rnws/workspace"
)

// Default retention limits, which the project's configuration can override.
const (
	DefaultMaxAge       = 7 * 24 * time.Hour
	DefaultMaxMegabytes = 256
)

// cursorTTL is how long an unchanged cursor is retained. It is independent of the retention limits, because a live
// producer without a cursor would store its output again.
const cursorTTL = 30 * 24 * time.Hour

// pruner enforces the retention limits. It runs on the writer's goroutine.
type pruner struct {
	tables        *tables
	lastPruneTime time.Time
	writtenBytes  int // bytes written since lastPruneTime
}

func (p *pruner) pruneIfDue(sizeBytes int, retention workspace.Retention) {
	maxBytes := int64(cmp.Or(retention.MaxMegabytes, DefaultMaxMegabytes)) << 20
	p.writtenBytes += sizeBytes
	if int64(p.writtenBytes) < maxBytes/16 && time.Since(p.lastPruneTime) < time.Hour {
		return
	}
	p.lastPruneTime = time.Now()
	p.writtenBytes = 0
	cutoffTime := time.Now().Add(-cmp.Or(time.Duration(retention.MaxAge), DefaultMaxAge))
	err := p.tables.db.WithConnections(func() error {
		return errors.Join(p.pruneByAge(cutoffTime), p.pruneBySize(maxBytes), p.tables.db.Writer.Exec("PRAGMA incremental_vacuum").Error)
	})
	if err != nil {
		slog.Error("failed to prune the timeline", "error", err)
	}
}

func (p *pruner) pruneByAge(cutoffTime time.Time) error {
	db := p.tables.db.Writer
	latestSeq, _ := p.tables.getSnapshot()
	firstRetainedSeq, err := findFirstSeqSince(db, cutoffTime, latestSeq)
	if err != nil {
		return err
	}
	return errors.Join(
		db.Where("seq < ?", firstRetainedSeq).Delete(&eventRow{}).Error,
		db.Where("second < ?", cutoffTime.Unix()).Delete(&timeIndexRow{}).Error,
		db.Where("seq < ?", firstRetainedSeq).Delete(&timeBoundRow{}).Error,
		db.Where("time < ?", time.Now().Add(-cursorTTL).UnixMilli()).Delete(&cursorRow{}).Error,
	)
}

// pruneBySize shrinks a store that exceeds maxBytes to three quarters of it. Errors and gaps can use half of that
// size, so that neither they nor other events evict each other completely.
func (p *pruner) pruneBySize(maxBytes int64) error {
	db := p.tables.db.Writer
	var usedBytes int64
	err := db.Raw("SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size").Scan(&usedBytes).Error
	if err != nil || usedBytes <= maxBytes {
		return err
	}
	_, labelRows := p.tables.getSnapshot()
	isHighSeverity := func(labels Labels) bool { return labels.Level == Error || labels.Kind == Gap }
	highSeverityIDs := filterLabelIDs(labelRows, isHighSeverity)
	lowSeverityIDs := filterLabelIDs(labelRows, func(labels Labels) bool { return !isHighSeverity(labels) })

	targetBytes := maxBytes * 3 / 4
	highSeverityBytes, deletedErrorCount, err := p.retainNewest(highSeverityIDs, targetBytes/2)
	if err != nil {
		return err
	}
	_, deletedEventCount, err := p.retainNewest(lowSeverityIDs, targetBytes-highSeverityBytes)
	if err != nil {
		return err
	}
	note := NewNote(Info, "the store reached %d MB, so its oldest %s and %s were removed", maxBytes>>20,
		textfmt.FormatCount(int(deletedEventCount), "event"), textfmt.FormatCount(int(deletedErrorCount), "error"))
	return p.tables.insertBatch([]Event{note.sanitize(time.Now())}, nil)
}

// retainNewest deletes the events with the given label ids, except the newest ones that fit in maxBytes.
func (p *pruner) retainNewest(labelIDs []int64, maxBytes int64) (retainedBytes, deletedCount int64, err error) {
	db := p.tables.db.Writer
	// A row and its index entry use about 48 bytes in addition to the text and data.
	rows, err := db.Model(&eventRow{}).Select("seq, 48 + octet_length(text) + octet_length(data)").
		Where("+facet IN ?", labelIDs).Order("seq DESC").Rows()
	if err != nil {
		return 0, 0, err
	}
	var seq, sizeBytes int64
	isOverLimit := false
	for !isOverLimit && err == nil && rows.Next() {
		err = rows.Scan(&seq, &sizeBytes)
		isOverLimit = retainedBytes+sizeBytes > maxBytes
		if !isOverLimit {
			retainedBytes += sizeBytes
		}
	}
	if err = errors.Join(err, rows.Err(), rows.Close()); err != nil || !isOverLimit {
		return retainedBytes, 0, err
	}
	result := db.Where("facet IN ? AND seq <= ?", labelIDs, seq).Delete(&eventRow{})
	return retainedBytes, result.RowsAffected, result.Error
}
