package timeline

import (
	"errors"
	"log/slog"

	"rnws/internal/redact"
)

// Limits on how much of the store is searched for a newly detected secret. An app may create a secret for each
// request, so the search must be short.
const (
	maxScrubEvents = 2000
	maxScrubBytes  = 1 << 20
)

// redactKnownSecrets redacts the secrets that were detected after the row was stored.
func (row *eventRow) redactKnownSecrets() (isChanged bool) {
	text, data := row.Text, row.Data
	row.Text, row.Data = redact.ReplaceKnown(text, data)
	return row.Text != text || row.Data != data
}

// scrubber removes from the store the tokens that were logged or received before they were detected as secrets. It
// runs on the writer's goroutine.
type scrubber struct {
	tables                     *tables
	lastCount, secondLastCount int64 // the number of detected secrets at each of the last two writes
	hasSecretInWAL             bool  // the write-ahead log may still contain a secret
}

func (s *scrubber) scrubIfDue() {
	// Scrub after two consecutive writes, because the next batch may have been redacted just before the secret was
	// detected.
	secretCount := redact.KnownCount()
	isDue := secretCount != s.secondLastCount
	s.secondLastCount = s.lastCount
	s.lastCount = secretCount
	var err error
	if isDue {
		err = s.tables.db.WithConnections(s.scrubRows)
	}
	if s.hasSecretInWAL {
		err = errors.Join(err, s.tables.db.WithConnections(s.truncateWAL))
	}
	if err != nil {
		slog.Error("failed to remove a secret from the timeline", "error", err)
	}
}

func (s *scrubber) scrubRows() error {
	redactedRows, err := s.findRowsWithSecrets()
	if err != nil || len(redactedRows) == 0 {
		return err
	}
	// The secret must also be erased from freed pages and from the write-ahead log.
	db := s.tables.db.Writer
	s.hasSecretInWAL = true
	err = db.Exec("PRAGMA secure_delete = ON").Error
	for _, row := range redactedRows {
		err = errors.Join(err, db.Exec("UPDATE events SET text = ?, data = ? WHERE seq = ?", row.Text, row.Data, row.Seq).Error)
	}
	return errors.Join(err, db.Exec("PRAGMA secure_delete = FAST").Error)
}

// truncateWAL has no effect while a read transaction is open. hasSecretInWAL then stays true, and the next write
// retries.
func (s *scrubber) truncateWAL() error {
	var pageCount, checkpointedCount int
	return s.tables.db.Writer.Raw("PRAGMA wal_checkpoint(TRUNCATE)").Row().Scan(&s.hasSecretInWAL, &pageCount, &checkpointedCount)
}

func (s *scrubber) findRowsWithSecrets() (redactedRows []eventRow, err error) {
	rows, err := s.tables.db.Writer.Model(&eventRow{}).Select("seq, text, data").Order("seq DESC").Limit(maxScrubEvents).Rows()
	if err != nil {
		return nil, err
	}
	for scannedBytes := 0; scannedBytes < maxScrubBytes && err == nil && rows.Next(); {
		var row eventRow
		err = rows.Scan(&row.Seq, &row.Text, &row.Data)
		if row.redactKnownSecrets() {
			redactedRows = append(redactedRows, row)
		}
		scannedBytes += len(row.Text) + len(row.Data)
	}
	return redactedRows, errors.Join(err, rows.Err(), rows.Close())
}
