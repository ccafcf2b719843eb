package tail

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"rnws/internal/textfmt"
	"rnws/lifecycle/metro"
)

const (
	// maxLineBytes is the length at which a line is truncated.
	maxLineBytes = 16 << 10

	// echoMarker precedes a console call of an app, which the preload writes as a JSON string on one line.
	echoMarker = "\x1ernws-echo "

	// buildMarker precedes a build result, which the preload writes as a JSON object on one line.
	buildMarker = "\x1ernws-build "
)

// parseLine parses one line of output without its newline. Unterminated text before a marker is returned as a separate
// Line.
func parseLine(raw []byte) []Line {
	prefix, record, hasBuildMarker := bytes.Cut(raw, []byte(buildMarker))
	if hasBuildMarker {
		if build, ok := metro.ParseBuildRecord(record); ok {
			return append(parseLine(prefix), Line{Text: sanitizeText(build.Text), Build: &build})
		}
	}
	plainOutput, encodedEcho, isEcho := bytes.Cut(raw, []byte(echoMarker))
	var echo string
	if isEcho && json.Unmarshal(encodedEcho, &echo) != nil {
		plainOutput = raw
		isEcho = false
	}
	var lines []Line
	line := parseText(string(plainOutput))
	if line.Text != "" {
		lines = append(lines, line)
	}
	if isEcho {
		lines = append(lines, Line{Text: sanitizeText(echo), IsEcho: true})
	}
	return lines
}

// sanitizeText removes escape sequences and control characters from raw, and truncates it to maxLineBytes.
func sanitizeText(raw string) string {
	truncationSuffix := ""
	if len(raw) > maxLineBytes {
		raw = raw[:maxLineBytes]
		truncationSuffix = " [cut]"
	}
	text := textfmt.StripEscapes(strings.ToValidUTF8(raw, "?"))
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return ' '
		case unicode.IsControl(r) && r != '\n' && r != '\t':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	return strings.TrimRightFunc(text, unicode.IsSpace) + truncationSuffix
}
