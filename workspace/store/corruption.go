package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	driver "github.com/glebarez/go-sqlite"
	"gorm.io/gorm"
	sqlitelib "modernc.org/sqlite/lib"
)

// Corruption describes a corrupt database that was quarantined and replaced by a new one.
type Corruption struct {
	Path  string // path of the quarantined file
	Cause error
}

// recoverableTables lists the tables, with optional row filters, that are copied from a corrupt database if they are
// readable. They are small, and losing them would repeat work or skip cleanup.
var recoverableTables = map[Schema][]string{
	Project: {"cursors", "sqlite_sequence", "flow_passes", "flow_runs WHERE json_valid(run)", "flow_elements WHERE json_valid(meaning)"},
	Machine: {"ports", "bindings WHERE json_valid(terms)", "changes WHERE json_valid(data)"},
}

var errNotReplaced = errors.New("the corrupt database has not been replaced yet")

// isCorruption reports whether err indicates invalid file content, as opposed to a full, slow or failing disk.
func isCorruption(err error) bool {
	if sqliteErr, ok := errors.AsType[*driver.Error](err); ok {
		code := sqliteErr.Code() & 0xff // primary result code
		return code == sqlitelib.SQLITE_CORRUPT || code == sqlitelib.SQLITE_NOTADB
	}
	_, isInvalidJSON := errors.AsType[*json.SyntaxError](err) // SQLite does not validate JSON columns
	return isInvalidJSON
}

// WithConnections runs action, the only context in which Writer and Reader may be used. action must not call
// WithConnections. If it fails because of corruption, the database is quarantined and action runs again on a new one.
func (db *DB) WithConnections(action func() error) error {
	generation, err := db.runLocked(action)
	if !isCorruption(err) && !errors.Is(err, errNotReplaced) {
		return err
	}
	if err := db.replaceCorruptFile(generation, err); err != nil {
		return newUnreadableError(db.path, err)
	}
	_, err = db.runLocked(action)
	return err
}

// WithWriter is WithConnections that passes Writer to action.
func (db *DB) WithWriter(action func(*gorm.DB) error) error {
	return db.WithConnections(func() error { return action(db.Writer) })
}

func (db *DB) runLocked(action func() error) (generation int, err error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	switch {
	case db.isClosed:
		return db.generation, fs.ErrClosed
	case db.Writer == nil:
		return db.generation, errNotReplaced
	default:
		return db.generation, action()
	}
}

// SetCorruptionHandler registers handler, which runs on each replacement database before any other use, and
// immediately if Open found corruption. handler may use Writer and Reader, but not WithConnections. If it fails, it
// runs again at the next use.
func (db *DB) SetCorruptionHandler(handler func(Corruption) error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.corruptionHandler = handler
	if db.corruption == nil {
		return nil
	}
	return db.runCorruptionHandler()
}

func (db *DB) runCorruptionHandler() error {
	if db.corruptionHandler == nil {
		return nil
	}
	if err := db.corruptionHandler(*db.corruption); err != nil {
		return errors.Join(err, db.disconnect())
	}
	db.corruption = nil
	return nil
}

// replaceCorruptFile quarantines the database and creates a new one. It can be retried after a failure at any step, as
// on a full disk.
func (db *DB) replaceCorruptFile(generation int, cause error) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if generation != db.generation || db.isClosed {
		return nil // another goroutine has already replaced the database
	}
	wasConnected := db.Writer != nil
	_ = db.disconnect() // closing a corrupt database may fail
	if isCorruption(cause) && (wasConnected || db.corruption == nil) {
		db.corruption = &Corruption{Cause: cause}
	}
	if db.corruption.Path == "" {
		quarantinePath, err := quarantineFile(db.path)
		if err != nil {
			return err
		}
		db.corruption.Path = quarantinePath
	}
	if err := db.connect(); err != nil {
		return err
	}
	db.recoverTables()
	if err := db.runCorruptionHandler(); err != nil {
		return err
	}
	db.generation++
	return nil
}

// quarantineFile renames the database at path and returns the new path. It moves the journal files first, because
// SQLite deletes a journal that has no database.
func quarantineFile(path string) (string, error) {
	quarantinePath := fmt.Sprintf("%s.damaged-%s.db", strings.TrimSuffix(path, ".db"), time.Now().UTC().Format("20060102-150405.000000"))
	for _, suffix := range []string{"-wal", "-shm", ""} {
		if err := os.Rename(path+suffix, quarantinePath+suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
	}
	return quarantinePath, nil
}

func (db *DB) recoverTables() {
	if db.Writer.Exec("ATTACH ? AS damaged", formatURI(db.corruption.Path, "mode=ro")).Error != nil {
		return
	}
	for _, rowSource := range recoverableTables[db.schema] {
		table, _, _ := strings.Cut(rowSource, " ")
		db.Writer.Exec("INSERT OR IGNORE INTO main." + table + " SELECT * FROM damaged." + rowSource)
	}
	db.Writer.Exec("DETACH damaged")
}
