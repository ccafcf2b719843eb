package maestro

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits of a flow with all its subflows.
const (
	maxFileBytes = 1 << 20
	maxBytes     = 16 << 20
	maxFiles     = 500
	maxNodes     = 200_000 // with aliases expanded
	maxDepth     = 60
	maxProblems  = 50
)

// Problem is a reason why a flow cannot run.
type Problem struct {
	File      string `json:"file" redact:"-"`
	Line      int    `json:"line"`
	Message   string `json:"message"`
	IsMissing bool   `json:"missingFile,omitempty"` // a referenced subflow, script or asset does not exist
}

// Format returns "file:line: message", with the file relative to dir if it is inside dir.
func (p Problem) Format(dir string) string {
	return fmt.Sprintf("%s:%d: %s", ShortenPath(dir, p.File), p.Line, p.Message)
}

// ShortenPath returns path relative to dir with forward slashes, or path unchanged if it is outside dir.
func ShortenPath(dir, path string) string {
	if relativePath, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(relativePath) {
		return filepath.ToSlash(relativePath)
	}
	return path
}

// Bundle is a flow with every file that it needs.
type Bundle struct {
	*Flow
	Texts    map[string]string // file contents by path, as UTF-8 with line feeds
	Assets   map[string]string // the SHA-256 of each media file and reference image, by path
	Problems []Problem
}

type loader struct {
	Bundle
	flows map[string]*Flow // parsed flows by path; nil while the flow is being parsed, which detects cycles
	file  string
	appID string

	byteCount, nodeCount, depth int
}

// Load reads a flow with its subflows and scripts. A Bundle with Problems must not be run.
func Load(path string) Bundle {
	l := &loader{Bundle: Bundle{Texts: map[string]string{}, Assets: map[string]string{}}, flows: map[string]*Flow{}, file: path}
	l.Flow = l.loadFlow(path, 1)
	if l.Flow == nil {
		l.Flow = &Flow{File: path}
	}
	return l.Bundle
}

// FindCommonDirectory returns the deepest directory that contains all of the bundle's files.
func (b Bundle) FindCommonDirectory() string {
	commonDirectory := filepath.Dir(b.File)
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(b.Texts)), maps.Keys(b.Assets)) {
		for ShortenPath(commonDirectory, path) == path && filepath.Dir(commonDirectory) != commonDirectory {
			commonDirectory = filepath.Dir(commonDirectory)
		}
	}
	return commonDirectory
}

// Hash returns the SHA-256 of the bundle. It does not depend on the common directory or on line endings.
func (b Bundle) Hash() string {
	commonDirectory := b.FindCommonDirectory()
	texts := map[string]string{}
	hasher := sha256.New()
	for path, text := range b.Texts {
		texts[ShortenPath(commonDirectory, path)] = text
	}
	for path, digest := range b.Assets {
		texts[ShortenPath(commonDirectory, path)] = digest
	}
	fmt.Fprintf(hasher, "%q", ShortenPath(commonDirectory, b.File))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		fmt.Fprintf(hasher, "%q%q", name, texts[name])
	}
	return fmt.Sprintf("sha256:%x", hasher.Sum(nil))
}

func (l *loader) addProblem(line int, format string, args ...any) {
	problem := Problem{File: l.file, Line: line, Message: fmt.Sprintf(format, args...)}
	if len(l.Problems) < maxProblems && !slices.Contains(l.Problems, problem) {
		l.Problems = append(l.Problems, problem)
	}
}

// readFile reads a file that the current file references at line. It records a Problem on failure.
func (l *loader) readFile(path string, line int) (text string, isRead bool) {
	text, isRead = l.Texts[path]
	if isRead {
		return text, true
	}
	text, err := ReadText(path)
	name := ShortenPath(filepath.Dir(l.file), path)
	switch {
	case len(l.Texts) >= maxFiles:
		l.addProblem(line, "the flow needs more than %d files", maxFiles)
	case l.byteCount+len(text) > maxBytes:
		l.addProblem(line, "the flow's files exceed %d MiB in total", maxBytes>>20)
	case errors.Is(err, os.ErrNotExist):
		l.addProblem(line, "%s does not exist", name)
		l.Problems[len(l.Problems)-1].IsMissing = true
	case err != nil:
		l.addProblem(line, "%s cannot be read: %v", name, err)
	default:
		l.Texts[path] = text
		l.byteCount += len(text)
		return text, true
	}
	return "", false
}

// ReadText reads a file of at most maxFileBytes, decodes it by its byte order mark, and normalizes line endings to LF.
func ReadText(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() || info.Size() > maxFileBytes {
		return "", errors.New("not a regular file of at most 1 MiB")
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(transform.NewReader(file, unicode.BOMOverride(encoding.Nop.NewDecoder())))
	if err == nil && !utf8.Valid(data) {
		err = errors.New("it is not UTF-8; convert the file to UTF-8")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), err
}

func (l *loader) loadFlow(path string, line int) *Flow {
	if flow, isVisited := l.flows[path]; isVisited {
		if flow == nil {
			l.addProblem(line, "%s runs itself recursively", filepath.Base(path))
		}
		return flow
	}
	text, isRead := l.readFile(path, line)
	if !isRead {
		return nil
	}
	parentFile := l.file
	parentAppID := l.appID
	l.file = path
	l.flows[path] = nil
	l.flows[path] = l.parseFlow(text)
	l.file = parentFile
	l.appID = parentAppID
	return l.flows[path]
}
