package sourcemap

import (
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// Frame is a location in a source file. Line and Column are 1-based. If no map covers the position, File is the
// script's name and Path is empty.
type Frame struct {
	Function  string `json:"function,omitempty"`
	File      string `json:"file,omitempty"` // relative to the project's root, or starting with node_modules
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	IsAppCode bool   `json:"own,omitempty"` // in the app or a workspace package, not in a library
	// IsApproximate is true if files changed after the app loaded its code and before rnws read the map. The location
	// can then be wrong until the next reload.
	IsApproximate bool `json:"unsure,omitempty"`

	Path     string `json:"-"` // absolute path of the source file
	checksum uint32 // CRC-32 of an app file at the time when its map was read
}

// Location formats the frame as file:line:column.
func (f Frame) Location() string {
	if f.File == "" {
		return "native"
	}
	location := fmt.Sprintf("%s:%d:%d", f.File, f.Line, f.Column)
	if f.IsApproximate {
		location += " (may have moved: reload the app)"
	}
	return location
}

func (f Frame) String() string { return strings.TrimSpace(f.Function + " " + f.Location()) }

// FindFirstAppFrame returns the first frame that has IsAppCode.
func FindFirstAppFrame(frames []Frame) (Frame, bool) {
	for _, frame := range frames {
		if frame.IsAppCode {
			return frame, true
		}
	}
	return Frame{}, false
}

// FormatCodeFrame returns the frame's source line, marked, with contextLineCount lines before and after it. It returns
// "" for a library, and for a file that differs from the code that ran.
func (f Frame) FormatCodeFrame(contextLineCount int) string {
	if !f.IsAppCode || f.IsApproximate {
		return ""
	}
	text, checksum := readSource(f.Path)
	lines := strings.Split(strings.TrimSuffix(strings.TrimPrefix(text, "\ufeff"), "\n"), "\n")
	if checksum != f.checksum || f.Line > len(lines) {
		return ""
	}
	const maxLineWidth = 160
	lastLine := min(f.Line+contextLineCount, len(lines))
	var rows []string
	for lineNumber := max(f.Line-contextLineCount, 1); lineNumber <= lastLine; lineNumber++ {
		marker := " "
		line := []rune(lines[lineNumber-1])
		if lineNumber == f.Line {
			marker = ">"
		}
		if len(line) > maxLineWidth {
			line = append(line[:maxLineWidth], '…')
		}
		row := fmt.Sprintf("%s %*d | %s", marker, len(fmt.Sprint(lastLine)), lineNumber, string(line))
		rows = append(rows, strings.TrimRight(row, " \t\r"))
	}
	return strings.Join(rows, "\n")
}

const maxSourceSize = 4 << 20

// readSource returns zero values for a file that cannot be opened.
func readSource(path string) (text string, checksum uint32) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0
	}
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, maxSourceSize)) // a partial read produces a different checksum
	return string(content), crc32.ChecksumIEEE(content)
}

// isAppFile returns false for libraries and for Metro's virtual modules: its prelude and those of require.context.
func isAppFile(root, path string) bool {
	return filepath.IsAbs(path) && !strings.Contains(path, "?ctx=") && !strings.Contains("/"+getDisplayPath(root, path), "/node_modules/")
}

func getDisplayPath(root, path string) string {
	if relativePath, err := filepath.Rel(root, path); err == nil {
		path = relativePath
	}
	path, _, _ = strings.Cut(filepath.ToSlash(path), "?ctx=")
	if index := strings.LastIndex(path, "/node_modules/"); index >= 0 {
		return path[index+1:]
	}
	return strings.TrimPrefix(path, "\x00")
}

// FormatStack returns one line, starting with prefix, for the first frame and for each app frame. If there are no app
// frames, it returns the top frames. includeAll selects every frame.
func FormatStack(frames []Frame, prefix string, includeAll bool) (lines []string) {
	const (
		maxLines      = 10
		topFrameCount = 3
	)
	_, hasAppFrame := FindFirstAppFrame(frames)
	for i, frame := range frames {
		if includeAll || len(lines) < maxLines && (frame.IsAppCode || i == 0 && frame.File != "" || !hasAppFrame && i < topFrameCount) {
			lines = append(lines, prefix+" "+frame.String())
		}
	}
	if hiddenCount := len(frames) - len(lines); hiddenCount > 0 {
		lines[len(lines)-1] += fmt.Sprintf(" (+%d more)", hiddenCount)
	}
	return lines
}

// NewFrame returns the frame for a source location that needs no source map, as React 18 reports them. root is the
// project's root.
func NewFrame(root, path string, line, column int) Frame {
	frame := Frame{File: getDisplayPath(root, path), Line: line, Column: column, IsAppCode: isAppFile(root, path), Path: path}
	if frame.IsAppCode {
		_, frame.checksum = readSource(path)
	}
	return frame
}
