package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"gorm.io/gorm"
)

func collectCorruptions(t *testing.T, db *DB) *[]Corruption {
	t.Helper()
	t.Cleanup(func() { db.Close() })
	var corruptions []Corruption
	if err := db.SetCorruptionHandler(func(corruption Corruption) error {

		corruptions = append(corruptions, corruption)
		return nil

	}); err != nil {
		t.Fatal(err)
	}
	return &corruptions
}

func addEvent(db *gorm.DB) error {
	return db.Exec("INSERT INTO events (time, facet, text, data) VALUES (0, 0, zeroblob(20000), '')").Error
}

func TestNonDatabaseFileIsQuarantinedUnchanged(t *testing.T) {
	path := filepath.Join(t.TempDir(), "project.db")
	content := bytes.Repeat([]byte("not SQLite "), 500)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	db := mustOpen(t, path)
	corruptions := collectCorruptions(t, db)
	if err := db.WithWriter(addEvent); err != nil || len(*corruptions) != 1 {
		t.Fatalf("insert error = %v, corruptions = %v; expected nil and one corruption", err, *corruptions)
	}
	quarantinedContent, _ := os.ReadFile((*corruptions)[0].Path)
	if !bytes.Equal(content, quarantinedContent) {
		t.Error("the quarantined file differs from the corrupt database, expected identical content")
	}
}

func TestConcurrentWritersQuarantineOnceAndRecoverTables(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a #1%", "project.db")
	db := mustOpen(t, path)
	var pageOffset, pageSize int64
	err := errors.Join(addEvent(db.Writer), db.Writer.Exec("INSERT INTO cursors VALUES ('a', 7, 0)").Error,
		db.Reader.Raw("SELECT (rootpage - 1) * page_size, page_size FROM sqlite_schema, pragma_page_size WHERE name = 'events'").Row().Scan(&pageOffset, &pageSize),
		db.Close())
	content, _ := os.ReadFile(path)
	copy(content[pageOffset:], bytes.Repeat([]byte{0xff}, int(pageSize)))
	if err := errors.Join(err, os.WriteFile(path, content, 0o600)); err != nil {
		t.Fatal(err)
	}

	db = mustOpen(t, path)
	corruptions := collectCorruptions(t, db)
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if err := db.WithWriter(addEvent); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	var position, eventCount, firstSeq int
	err = db.Reader.Raw("SELECT (SELECT position FROM cursors), count(*), min(seq) FROM events").Row().Scan(&position, &eventCount, &firstSeq)
	if err != nil || len(*corruptions) != 1 || position != 7 || eventCount != 8 || firstSeq != 2 {
		t.Errorf("cursor = %d, event count = %d, first seq = %d, corruptions = %v, error = %v; expected 7, 8, 2 and one corruption", position, eventCount, firstSeq, *corruptions, err)
	}
}

func TestFullDiskIsNotCorruption(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "project.db"))
	corruptions := collectCorruptions(t, db)
	db.Writer.Exec("PRAGMA max_page_count = 1") // SQLite then reports a full disk
	if err := db.WithWriter(addEvent); err == nil || len(*corruptions) > 0 {
		t.Errorf("insert error = %v, corruptions = %v; expected an error and no corruption", err, *corruptions)
	}
}

func TestFailedReplacementIsRetried(t *testing.T) {
	path := filepath.Join(t.TempDir(), "project.db")
	if err := os.WriteFile(path, bytes.Repeat([]byte("x"), 5000), 0o600); err != nil {
		t.Fatal(err)
	}
	db := mustOpen(t, path)
	callCount := 0
	defer db.Close()
	_ = db.SetCorruptionHandler(func(Corruption) error {
		callCount++
		if callCount < 3 {
			return errors.New("disk full")
		}
		return nil
	})
	if err := db.WithWriter(addEvent); !errors.Is(err, ErrUnreadable) {
		t.Errorf("insert error = %v, expected ErrUnreadable", err)
	}
	err := db.WithWriter(addEvent)
	quarantinedFiles, _ := filepath.Glob(filepath.Join(filepath.Dir(path), "*.damaged-*.db"))
	if err != nil || callCount != 3 || len(quarantinedFiles) != 1 {
		t.Errorf("error = %v, handler calls = %d, quarantined files = %v; expected nil, 3 and one file", err, callCount, quarantinedFiles)
	}
}
