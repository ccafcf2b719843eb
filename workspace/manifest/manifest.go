// Package manifest reads package.json and the other small text files that
// describe a JavaScript package.
package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// FileName is the name of the manifest in a package's directory.
const FileName = "package.json"

// Manifest is the part of package.json that rnws reads.
type Manifest struct {
	Name           string            `json:"name"`
	Version        string            `json:"version"`
	Main           string            `json:"main"`
	ReactNative    string            `json:"react-native"` // an entry that Metro prefers to Browser and Main
	Browser        string            `json:"browser"`
	Imports        json.RawMessage   `json:"imports"`
	Types          string            `json:"types"`
	Exports        json.RawMessage   `json:"exports"`
	PackageManager string            `json:"packageManager"`
	Scripts        map[string]string `json:"scripts"`
	Engines        map[string]string `json:"engines"`
	Workspaces     Workspaces        `json:"workspaces"`

	Dependencies         map[string]string `json:"dependencies"`
	DevDependencies      map[string]string `json:"devDependencies"`
	PeerDependencies     map[string]string `json:"peerDependencies"`
	OptionalDependencies map[string]string `json:"optionalDependencies"`
}

// Workspaces are the globs that match a monorepo's packages.
type Workspaces []string

// UnmarshalJSON accepts an array, or Yarn's and Bun's object with a "packages" array.
func (w *Workspaces) UnmarshalJSON(raw []byte) error {
	var object struct{ Packages []string }
	if json.Unmarshal(raw, &object) != nil {
		_ = json.Unmarshal(raw, &object.Packages) // any other JSON type means no packages
	}
	*w = object.Packages
	return nil
}

// Read parses the manifest of the package in dir. Its errors include the file path.
func Read(dir string) (*Manifest, error) {
	path := filepath.Join(dir, FileName)
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	var parsed Manifest
	err = json.Unmarshal(text, &parsed)
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		line := 1 + bytes.Count(text[:max(syntaxErr.Offset-1, 0)], []byte("\n"))
		return nil, fmt.Errorf("%s: line %d: %w", path, line, err)
	}
	// Package managers tolerate fields of unexpected types, such as comment arrays in "scripts".
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && typeErr.Field == "" {
		return nil, fmt.Errorf("%s: must contain a JSON object", path)
	}
	return &parsed, nil
}

// HasDependency reports whether name is in dependencies or devDependencies.
func (m *Manifest) HasDependency(name string) bool {
	_, isDependency := m.Dependencies[name]
	_, isDevDependency := m.DevDependencies[name]
	return isDependency || isDevDependency
}

// ReadText returns a file of at most 4 MB as UTF-8 with no byte order mark.
func ReadText(path string) ([]byte, error) { return ReadTextWithLimit(path, 4) }

// ReadTextWithLimit is ReadText for a file of at most maxMegabytes.
func ReadTextWithLimit(path string, maxMegabytes int64) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxMegabytes<<20 {
		return nil, fmt.Errorf("%s: must be a regular file of at most %d MB", path, maxMegabytes)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}
