package agents

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"

	"rnws/workspace"
)

const maxFileBytes = 1 << 20

// transform returns the new text of a file. text has no byte order mark, and added lines must end with eol.
type transform func(text, eol string) (string, error)

// fileEdit applies transform to the file at path, which is relative to the worktree root.
type fileEdit struct {
	path      string
	transform transform
}

func (e fileEdit) apply(worktreeRoot string) (state string, err error) {
	path, err := resolveSymlinks(filepath.Join(worktreeRoot, e.path))
	if err != nil {
		return "", err
	}
	if !workspace.IsWithin(path, worktreeRoot) {
		return "", fmt.Errorf("a symlink points outside the worktree, to %s", path)
	}
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "created", e.createFile(path)
	} else if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", fmt.Errorf("expected a regular file of at most %d MB", maxFileBytes>>20)
	}
	oldContent, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	switch newContent, err := e.transform.applyToContent(string(oldContent)); {
	case err != nil || newContent == string(oldContent):
		return "unchanged", err
	case info.Mode().Perm()&0o200 == 0:
		return "", fmt.Errorf("the file is read-only (mode %#o)", info.Mode().Perm())
	default:
		return "updated", atomic.WriteFile(path, strings.NewReader(newContent))
	}
}

func (e fileEdit) createFile(path string) error {
	text, err := e.transform.applyToContent("")
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return err
	}
	// Creating an empty file first applies the user's umask, whose mode the atomic write preserves.
	if err := os.WriteFile(path, nil, 0o666); err != nil {
		return err
	}
	return atomic.WriteFile(path, strings.NewReader(text))
}

// applyToContent runs the transform on a file's complete content, and preserves its byte order mark and line endings.
func (t transform) applyToContent(content string) (string, error) {
	if strings.Contains(content, "\x00") {
		return "", errors.New("the file is UTF-16 or binary; save it as UTF-8")
	}
	text := strings.TrimPrefix(content, "\ufeff")
	eol := "\n"
	if strings.Contains(text, "\r\n") {
		eol = "\r\n"
	}
	newText, err := t(text, eol)
	return content[:len(content)-len(text)] + newText, err
}

// resolveSymlinks resolves path, so that a symlink such as AGENTS.md to CLAUDE.md is not replaced by a regular file.
// The last components of path need not exist.
func resolveSymlinks(path string) (string, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return filepath.EvalSymlinks(path)
	}
	dir, err := resolveSymlinks(filepath.Dir(path))
	return filepath.Join(dir, filepath.Base(path)), err
}

// appendParagraph appends a blank line and paragraph to text, and converts the line feeds of paragraph to eol.
func appendParagraph(text, paragraph, eol string) string {
	for text != "" && !strings.HasSuffix(text, eol+eol) {
		text += eol
	}
	return text + strings.ReplaceAll(paragraph, "\n", eol)
}
