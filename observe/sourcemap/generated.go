package sourcemap

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"rnws/lifecycle/metro"
)

// generatedText reads a script in parallel with the segments of its source map, to compute the data that Hermes needs
// and the map lacks. The text is never stored, because it contains environment variables.
type generatedText struct {
	scanner      *bufio.Scanner
	asyncScanner asyncScanner

	lineNumber int32 // the 0-based index of the current line
	line       []byte
	// The current offset within line, in UTF-16 code units and in bytes.
	unitOffset, byteOffset int
}

func newGeneratedText(script io.Reader) *generatedText {
	scanner := bufio.NewScanner(script)
	scanner.Buffer(nil, metro.MaxMessageBytes)
	return &generatedText{scanner: scanner, lineNumber: -1}
}

func (g *generatedText) readLine() bool {
	g.line = nil
	g.unitOffset, g.byteOffset = 0, 0
	if !g.scanner.Scan() {
		return false
	}
	g.line = g.scanner.Bytes()
	g.lineNumber++
	g.asyncScanner.scanLine(int(g.lineNumber)+1, g.line)
	return true
}

// toHermesColumn converts a segment's column. Source maps count UTF-16 code units and Hermes
// counts UTF-8 bytes. Hermes also locates a property access at its dot, so the dot joins the
// property's segment: otherwise it belongs to the object, which can end on an earlier source line.
func (g *generatedText) toHermesColumn(s segment) int32 {
	for g.lineNumber < s.Line {
		if !g.readLine() {
			break
		}
	}
	column := int(s.Column)
	if g.lineNumber != s.Line || column < 0 {
		return s.Column
	}
	if column < g.unitOffset {
		g.unitOffset, g.byteOffset = 0, 0
	}
	for g.unitOffset < column && g.byteOffset < len(g.line) {
		char, size := utf8.DecodeRune(g.line[g.byteOffset:])
		g.unitOffset += utf16.RuneLen(char)
		g.byteOffset += size
	}
	prefix := g.line[:g.byteOffset]
	switch {
	case bytes.HasSuffix(prefix, []byte("?.")):
		return int32(g.byteOffset - 2)
	case bytes.HasSuffix(prefix, []byte(".")) && !bytes.HasSuffix(prefix, []byte("...")):
		return int32(g.byteOffset - 1)
	default:
		return int32(g.byteOffset + max(0, column-g.unitOffset))
	}
}

// readToEnd returns the script's async functions.
func (g *generatedText) readToEnd() ([]AsyncFunction, error) {
	for g.readLine() {
	}
	return g.asyncScanner.functions, g.scanner.Err()
}
