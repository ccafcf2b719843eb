// Package store opens and migrates rnws's SQLite databases: one per project and one per machine. The migrations here
// create all tables; each feature package defines its own models.
package store

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/glebarez/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	sqlitelib "modernc.org/sqlite/lib"

	"rnws/internal/apierror"
)

// Errors of Open.
var (
	ErrTooNew     = apierror.Define("STORE_TOO_NEW", "A newer rnws wrote this store. It is not modified.", "upgrade rnws")
	ErrUnreadable = apierror.Define("STORE_UNREADABLE", "A store cannot be opened or migrated.", "check the permissions of the file that the message names, and the free disk space")
)

const maxIdleConnections = 2 // the default of database/sql

// Schema is the name of a directory of migrations.
type Schema string

// Values of Schema.
const (
	Project Schema = "project"
	Machine Schema = "machine"
)

// DB is an open database. Writer and Reader may be used only inside WithConnections, because corruption recovery
// replaces them.
type DB struct {
	Writer *gorm.DB // one connection, so writers queue here instead of in SQLite
	Reader *gorm.DB // a few read-only connections, which never wait for the writer

	path   string
	schema Schema

	mu                sync.RWMutex // guards the connections and the fields below; write-locked to replace the database
	generation        int
	isClosed          bool
	corruption        *Corruption // non-nil until corruptionHandler has succeeded
	corruptionHandler func(Corruption) error
}

// patchDriver applies the page-size fix that linux/arm64 needs, which the
// glebarez driver leaves out.
var patchDriver = sync.OnceFunc(sqlitelib.PatchIssue199)

// Open opens the database at path, and creates and migrates it as needed. A corrupt file is quarantined.
func Open(path string, schema Schema) (*DB, error) {
	patchDriver()
	db := &DB{path: path, schema: schema}
	err := db.connect()
	if isCorruption(err) {
		err = db.replaceCorruptFile(0, err)
	}
	if errors.Is(err, ErrTooNew) {
		return nil, err
	} else if err != nil {
		return nil, newUnreadableError(path, err)
	}
	return db, nil
}

func newUnreadableError(path string, cause error) error {
	return ErrUnreadable.New("cannot open %s: %w", path, cause).WithDetail("path", path).
		WithNext("free disk space if the disk is full; otherwise run rnws shutdown and rename the file")
}

func (db *DB) connect() error {
	if err := os.MkdirAll(filepath.Dir(db.path), 0o700); err != nil {
		return err
	}
	// SQLite would create a world-readable file, and copies the file's mode to its journals.
	file, err := os.OpenFile(db.path, os.O_CREATE|os.O_RDONLY, 0o600)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil {
		return err
	}
	if err := rejectNewerSchema(db.path, db.schema); err != nil {
		return err
	}
	// auto_vacuum must be first, because it has no effect after the first table is created.
	writer, err := openPool(db.path, 1, "_txlock=immediate&_pragma=auto_vacuum(incremental)&_pragma=journal_mode(wal)"+
		"&_pragma=synchronous(normal)&_pragma=journal_size_limit(8388608)&_pragma=foreign_keys(1)&_pragma=secure_delete(fast)")
	if err != nil {
		return err
	}
	if err := applyMigrations(writer, db.schema); err != nil {
		return errors.Join(err, closePool(writer))
	}
	const maxReaders = 4
	reader, err := openPool(db.path, maxReaders, "_pragma=query_only(1)")
	if err != nil {
		return errors.Join(err, closePool(writer))
	}
	db.Writer = writer
	db.Reader = reader
	return nil
}

// Close closes every connection.
func (db *DB) Close() error {
	db.mu.Lock()
	defer db.mu.Unlock()
	db.isClosed = true
	return db.disconnect()
}

// CloseIdleConnections frees the memory of the readers that are not in use, and the writer's page cache.
func (db *DB) CloseIdleConnections() {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.Writer == nil {
		return
	}
	if pool, err := db.Reader.DB(); err == nil {
		pool.SetMaxIdleConns(0)
		pool.SetMaxIdleConns(maxIdleConnections)
	}
	db.Writer.Exec("PRAGMA shrink_memory") // a failure only retains the cache
}

func (db *DB) disconnect() error {
	reader := db.Reader
	writer := db.Writer
	db.Reader = nil
	db.Writer = nil
	if writer == nil {
		return nil
	}
	return errors.Join(closePool(reader), closePool(writer))
}

// formatURI returns a file URI in which "?", "#" and "%" in path are escaped.
func formatURI(path, options string) string {
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return uri.String()
}

func openPool(path string, maxConnections int, options string) (*gorm.DB, error) {
	db, err := gorm.Open(sqlite.Open(formatURI(path, options+"&_pragma=cache_size(-512)")), &gorm.Config{
		Logger:                 logger.Discard, // the default logger writes to stdout, which carries command results
		SkipDefaultTransaction: true,
	})
	if err != nil {
		return nil, err
	}
	pool, err := db.DB()
	if err != nil {
		return nil, fmt.Errorf("cannot get the connection pool: %w", err)
	}
	pool.SetMaxOpenConns(maxConnections)
	// The writer stays open. SQLite deletes the WAL index with the last connection, and on a full disk no reader could
	// create it again.
	if maxConnections > 1 {
		pool.SetConnMaxIdleTime(5 * time.Minute)
	}
	return db, nil
}

func closePool(db *gorm.DB) error {
	pool, err := db.DB()
	if err != nil {
		return err
	}
	return pool.Close()
}
