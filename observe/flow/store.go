package flow

import (
	"sync/atomic"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"rnws/internal/redact"
	"rnws/observe/flow/replay"
	"rnws/workspace/store"
)

// maxStoredRuns is the number of runs retained, counted separately for suites and single flows.
const maxStoredRuns = 200

// Store persists a project's run history, passed flow hashes and element fingerprints.
type Store struct {
	db                *store.DB
	runningSuiteCount atomic.Int64
}

// NewStore returns a Store in the project database db.
func NewStore(db *store.DB) *Store { return &Store{db: db} }

// IsSuiteRunning reports whether any caller is running the locked suite.
func (s *Store) IsSuiteRunning() bool { return s.runningSuiteCount.Load() > 0 }

type runRow struct {
	ID      int64
	IsSuite bool
	Passed  bool
	Run     RunRecord `gorm:"serializer:json"`
}

func (runRow) TableName() string { return "flow_runs" }

type passRow struct {
	Hash string `gorm:"primaryKey"`
}

func (passRow) TableName() string { return "flow_passes" }

type elementRow struct {
	Route       string                    `gorm:"primaryKey"`
	Selector    string                    `gorm:"primaryKey"`
	Fingerprint replay.ElementFingerprint `gorm:"column:meaning;serializer:json"`
	LastSeenMs  int64                     `gorm:"column:seen"`
}

func (elementRow) TableName() string { return "flow_elements" }

func (s *Store) hasPassed(hash string) (bool, error) {
	var rowCount int64
	err := s.db.WithConnections(func() error { return s.db.Reader.Model(&passRow{}).Where("hash = ?", hash).Count(&rowCount).Error })
	return rowCount > 0, err
}

func (s *Store) recordPass(hash string) error {
	return s.db.WithWriter(func(db *gorm.DB) error {
		return db.Clauses(clause.OnConflict{DoNothing: true}).Create(&passRow{hash}).Error
	})
}

// addRun stores run and deletes old runs, except each suite's last passed run.
func (s *Store) addRun(redactor *redact.Redactor, run RunRecord, isSuite bool) error {
	insertAndPrune := func(tx *gorm.DB) error {
		if err := tx.Create(&runRow{IsSuite: isSuite, Passed: run.Passed, Run: redact.Value(redactor, run)}).Error; err != nil {
			return err
		}
		return tx.Exec(`DELETE FROM flow_runs WHERE is_suite = @suite
			AND id <= (SELECT id FROM flow_runs WHERE is_suite = @suite ORDER BY id DESC LIMIT 1 OFFSET @maxRuns)
			AND id NOT IN (SELECT max(id) FROM flow_runs WHERE is_suite AND passed GROUP BY run ->> 'directory')`,
			map[string]any{"suite": isSuite, "maxRuns": maxStoredRuns}).Error
	}
	return s.db.WithWriter(func(db *gorm.DB) error { return db.Transaction(insertAndPrune) })
}

// listRuns returns up to limit runs that match filter, newest first.
func (s *Store) listRuns(limit int, filter map[string]any) ([]RunRecord, error) {
	var rows []runRow
	err := s.db.WithConnections(func() error { return s.db.Reader.Where(filter).Order("id DESC").Limit(limit).Find(&rows).Error })
	runs := make([]RunRecord, len(rows))
	for i, row := range rows {
		runs[i] = row.Run
	}
	return runs, err
}

// findLastPassedRun returns the zero value if the suite in directory has never passed. The locked suite's directory is "".
func (s *Store) findLastPassedRun(directory string) (RunRecord, error) {
	var row runRow
	err := s.db.WithConnections(func() error {
		return s.db.Reader.Where("is_suite AND passed AND coalesce(run ->> 'directory', '') = ?", directory).Order("id DESC").Limit(1).Find(&row).Error
	})
	return row.Run, err
}

func (s *Store) loadFingerprints() (map[replay.SelectorKey]replay.ElementFingerprint, error) {
	var rows []elementRow
	err := s.db.WithConnections(func() error { return s.db.Reader.Find(&rows).Error })
	fingerprints := map[replay.SelectorKey]replay.ElementFingerprint{}
	for _, row := range rows {
		fingerprints[replay.SelectorKey{Route: row.Route, Selector: row.Selector}] = row.Fingerprint
	}
	return fingerprints, err
}

func (s *Store) saveFingerprints(redactor *redact.Redactor, fingerprints map[replay.SelectorKey]replay.ElementFingerprint) error {
	const maxRows = 5000
	const batchSize = 200
	var rows []elementRow
	for key, fingerprint := range fingerprints {
		rows = append(rows, redact.Value(redactor, elementRow{key.Route, key.Selector, fingerprint, time.Now().UnixMilli()}))
	}
	if len(rows) == 0 {
		return nil
	}
	return s.db.WithWriter(func(db *gorm.DB) error {
		if err := db.Clauses(clause.OnConflict{UpdateAll: true}).CreateInBatches(rows, batchSize).Error; err != nil {
			return err
		}
		return db.Exec("DELETE FROM flow_elements WHERE seen < (SELECT seen FROM flow_elements ORDER BY seen DESC LIMIT 1 OFFSET ?)", maxRows).Error
	})
}
