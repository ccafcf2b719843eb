package locks

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// WriteRecord atomically writes value as JSON to a file that only this user can read.
func WriteRecord(path string, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, bytes.NewReader(data))
}

// ReadRecord reads a file written by WriteRecord. If it does not exist, the error is fs.ErrNotExist.
func ReadRecord[T any](path string) (T, error) {
	var value T
	data, err := os.ReadFile(path)
	if err != nil {
		return value, err
	}
	if err := json.Unmarshal(data, &value); err != nil {
		return value, fmt.Errorf("%s is corrupt: %w", path, err)
	}
	return value, nil
}

// RemoveFile removes the file at path. A missing file is not an error.
func RemoveFile(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// FileExists reports whether path can be accessed with os.Stat.
func FileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
