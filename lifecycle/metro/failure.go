package metro

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"rnws/internal/lazy"
	"rnws/internal/textfmt"
)

// These constants limit a failure's text. In minified code, a code frame line can be as long as the file.
const (
	maxFailureLineLength = 400
	maxFailureLines      = 20
)

// Failure describes a build error. Line and Column are 1-based.
type Failure struct {
	Type      string `json:"type"`
	Message   string `json:"message"`
	File      string `json:"file,omitempty"`
	Line      int    `json:"line,omitempty"`
	Column    int    `json:"column,omitempty"`
	CodeFrame string `json:"codeFrame,omitempty"`
}

var codeFrameLinePattern = lazy.Regexp(`^([> ]) *(\d*) \|(?: ([ \t]*\^)?|$)`)

// ParseFailure parses the response body of a failed build. For an unresolved import, the location is available only in
// the code frame.
func ParseFailure(body []byte) Failure {
	var payload struct {
		Type, Name, Message, Filename, OriginModulePath string
		LineNumber                                      int
	}
	_ = json.Unmarshal(body, &payload) // middleware errors are plain text or HTML
	failure := Failure{Type: cmp.Or(payload.Type, payload.Name, "Error"), File: cmp.Or(payload.OriginModulePath, payload.Filename), Line: payload.LineNumber}

	var messageLines, frameLines []string
	for line := range strings.Lines(textfmt.StripEscapes(cmp.Or(payload.Message, string(body)))) {
		line = strings.TrimRight(line, " \r\n")
		truncatedLine := fmt.Sprintf("%.*s", maxFailureLineLength, line)
		match := codeFrameLinePattern().FindStringSubmatch(line)
		if match == nil {
			if line != "" {
				messageLines = append(messageLines, truncatedLine)
			}
			continue
		}
		frameLines = append(frameLines, truncatedLine)
		if match[1] == ">" && failure.Line == 0 {
			failure.Line, _ = strconv.Atoi(match[2])
		}
		if match[2] == "" && failure.Column == 0 {
			failure.Column = len(match[3])
		}
	}
	failure.Message = strings.Join(messageLines[:min(len(messageLines), maxFailureLines)], "\n")
	failure.CodeFrame = strings.Join(frameLines[:min(len(frameLines), maxFailureLines)], "\n")
	return failure
}

// FormatLocation returns the location as file:line:column, without the parts that are unknown.
func (f Failure) FormatLocation() string {
	location := f.File
	for _, coordinate := range []int{f.Line, f.Column} {
		if location != "" && coordinate > 0 {
			location += ":" + strconv.Itoa(coordinate)
		}
	}
	return location
}
