package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/Masterminds/semver/v3"
)

func mustOpen(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path, Project)
	if err != nil {
		t.Fatal(err)
	}
	return db
}

func TestRowsPersistAtPathWithSpecialCharacters(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my app é日本 #1%20", "project.db")
	db := mustOpen(t, path)
	if err := errors.Join(db.Writer.Exec("INSERT INTO cursors VALUES ('a', 7, 0)").Error, db.Close()); err != nil {
		t.Fatal(err)
	}

	db = mustOpen(t, path)
	defer db.Close()
	var position int
	if err := db.Reader.Raw("SELECT position FROM cursors").Scan(&position).Error; err != nil || position != 7 {
		t.Errorf("position = %d, error = %v; expected 7", position, err)
	}
	if db.Reader.Exec("DELETE FROM cursors").Error == nil {
		t.Error("DELETE on Reader succeeded, expected an error")
	}
	if info, err := os.Stat(path); err != nil || info.Size() == 0 || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("os.Stat() = %v, %v; expected a non-empty file with mode 0600", info, err)
	}
}

func TestOpenRejectsNewerSchemaWithoutWriting(t *testing.T) {
	path := filepath.Join(t.TempDir(), "project.db")
	db := mustOpen(t, path)
	if err := errors.Join(db.Writer.Exec("INSERT INTO migrations (id) VALUES ('999_later')").Error, db.Close()); err != nil {
		t.Fatal(err)
	}
	contentBefore, _ := os.ReadFile(path)

	if _, err := Open(path, Project); !errors.Is(err, ErrTooNew) {
		t.Errorf("Open() error = %v, expected ErrTooNew", err)
	}
	contentAfter, _ := os.ReadFile(path)
	if !bytes.Equal(contentBefore, contentAfter) {
		t.Error("Open modified a database with a newer schema, expected it unchanged")
	}
}

func TestSQLiteVersionHasWALCorruptionFix(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "project.db"))
	defer db.Close()
	var version string
	if err := db.Reader.Raw("SELECT sqlite_version()").Scan(&version).Error; err != nil {
		t.Fatal(err)
	}
	if semver.MustParse(version).LessThan(semver.MustParse("3.51.3")) {
		t.Errorf("SQLite version = %s, expected at least 3.51.3", version)
	}
}

func TestApplyMigrationsReturnsErrorOfFailedBegin(t *testing.T) {
	// BEGIN IMMEDIATE fails with query_only, as it does if a full disk has no space for the WAL index.
	pool, err := openPool(filepath.Join(t.TempDir(), "project.db"), 1, "_txlock=immediate&_pragma=query_only(1)")
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(applyMigrations(pool, Project), closePool(pool))
	if err == nil || !strings.Contains(err.Error(), "readonly database") {
		t.Errorf("applyMigrations() error = %v, expected SQLite's error for a read-only database", err)
	}
}
