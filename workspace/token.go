package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"strings"
)

// LoadOrCreateToken returns the secret in the home's file name, and generates it if the file is missing or too short.
func (h Home) LoadOrCreateToken(name string) (string, error) {
	content, err := os.ReadFile(h.Path(name))
	storedToken := strings.TrimSpace(string(content))
	newToken := rand.Text()
	if len(storedToken) >= len(newToken) {
		return storedToken, nil
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	return newToken, os.WriteFile(h.Path(name), []byte(newToken), 0o600)
}
