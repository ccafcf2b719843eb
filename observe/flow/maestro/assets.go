package maestro

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// ResolvePath resolves path relative to the directory of flowFile. It accepts both / and \ as separators.
func ResolvePath(flowFile, path string) string {
	path = filepath.FromSlash(strings.ReplaceAll(path, `\`, "/"))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(flowFile), path)
}

// AddImageExtension appends .png unless path has the extension of an image.
func AddImageExtension(path string) string {
	if slices.Contains([]string{".png", ".jpg", ".jpeg", ".gif", ".bmp"}, strings.ToLower(filepath.Ext(path))) {
		return path
	}
	return path + ".png"
}

func hashFile(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		return "", errors.New("the path is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	_, err = io.Copy(digest, file)
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

// addAsset records the hash of a binary file that the current flow references at line. A path with ${…} is resolved
// when the step runs.
func (l *loader) addAsset(name string, line int, isRequired bool) {
	path := ResolvePath(l.file, name)
	if strings.Contains(name, "${") || l.Assets[path] != "" {
		return
	}
	switch digest, err := hashFile(path); {
	case err == nil:
		l.Assets[path] = digest
	case !errors.Is(err, os.ErrNotExist):
		l.addProblem(line, "%s cannot be read: %v", name, err)
	case isRequired:
		l.addProblem(line, "%s does not exist", name)
		l.Problems[len(l.Problems)-1].IsMissing = true
	}
}
