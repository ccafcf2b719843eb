package store

import (
	"embed"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/go-gormigrate/gormigrate/v2"
	"gorm.io/gorm"
)

// Each file is one migration, applied in the order of the names. A released
// file is never edited, renamed or removed.
//
//go:embed migrations
var migrationFiles embed.FS

const migrationsTable = "migrations"

// CountMigrations returns the number of migrations of both schemas. It never decreases between versions.
func CountMigrations() int { return len(loadMigrations(Project)) + len(loadMigrations(Machine)) }

func loadMigrations(schema Schema) []*gormigrate.Migration {
	files, _ := fs.Glob(migrationFiles, path.Join("migrations", string(schema), "*.sql")) // cannot fail: the glob pattern is valid
	migrations := make([]*gormigrate.Migration, len(files))
	for i, file := range files {
		migrations[i] = &gormigrate.Migration{
			ID: strings.TrimSuffix(path.Base(file), ".sql"),
			Migrate: func(tx *gorm.DB) error {
				statements, err := migrationFiles.ReadFile(file)
				if err != nil {
					return err
				}
				return tx.Exec(string(statements)).Error
			},
		}
	}
	return migrations
}

// applyMigrations applies the missing migrations of schema in one transaction. It does not set gormigrate's
// UseTransaction, which ignores a failed BEGIN, as on a full disk, and then dereferences a nil row.
func applyMigrations(db *gorm.DB, schema Schema) error {
	return db.Transaction(func(tx *gorm.DB) error {
		return gormigrate.New(tx, &gormigrate.Options{TableName: migrationsTable}, loadMigrations(schema)).Migrate()
	})
}

// rejectNewerSchema returns ErrTooNew if file has a migration that this version does not include. It uses a read-only
// connection, because closing a writable one can checkpoint the file.
func rejectNewerSchema(file string, schema Schema) (err error) {
	db, err := openPool(file, 1, "mode=ro")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closePool(db)) }()

	if !db.Migrator().HasTable(migrationsTable) {
		return nil
	}
	var appliedIDs []string
	if err := db.Table(migrationsTable).Pluck("id", &appliedIDs).Error; err != nil {
		return err
	}
	knownMigrations := loadMigrations(schema)
	for _, id := range appliedIDs {
		if !slices.ContainsFunc(knownMigrations, func(migration *gormigrate.Migration) bool { return migration.ID == id }) {
			return ErrTooNew.New("%s was written by a newer rnws (it has migration %q), and was not modified", file, id).
				WithDetail("path", file).WithNext("upgrade rnws")
		}
	}
	return nil
}
