package sourcemap

import (
	"cmp"
	"strconv"
	"strings"

	"rnws/internal/lazy"
)

// Position is a location in a runtime's script. Line and Column are 1-based, as in a stack trace; CDP's are 0-based. A
// native function has no position and no URL.
type Position struct {
	Function     string
	URL          string
	Line, Column int
}

var asyncBodyPattern = lazy.Regexp(`^\?anon_\d+_`)

// IsAsyncBody reports whether name is Hermes's name for the body of an async function or a generator.
func IsAsyncBody(name string) bool { return asyncBodyPattern().MatchString(name) }

// getFunctionName returns the name as it is in the source: "load" for Hermes's "?anon_0_load".
func getFunctionName(name string) string {
	if !IsAsyncBody(name) {
		return name
	}
	for IsAsyncBody(name) { // an async function is compiled to a generator, whose body is another function
		name = asyncBodyPattern().ReplaceAllLiteralString(name, "")
	}
	return cmp.Or(name, "anonymous")
}

// ParseStack parses an error's text or a component stack in the format of Hermes or V8. message is the text before the
// first frame.
func ParseStack(text string) (message string, stack []Position) {
	messageEnd := len(text)
	offset := 0
	for line := range strings.Lines(text) {
		if position, ok := parseFrame(line); ok {
			messageEnd = min(messageEnd, offset)
			stack = append(stack, position)
		}
		offset += len(line)
	}
	return strings.TrimSpace(text[:messageEnd]), stack
}

// parseFrame parses "at name (location)" or "at location". Paths and names may contain parentheses.
func parseFrame(line string) (Position, bool) {
	frameText, isFrame := strings.CutPrefix(strings.TrimSpace(line), "at ")
	if !isFrame {
		return Position{}, false
	}
	var frame Position
	location := strings.TrimPrefix(frameText, "async ")
	if name, parenthesizedText, ok := strings.Cut(location, " ("); ok && strings.HasSuffix(parenthesizedText, ")") {
		frame.Function = name
		location = strings.TrimPrefix(parenthesizedText[:len(parenthesizedText)-1], "address at ")
	}
	if location == "native" || location == "<anonymous>" {
		return frame, true
	}
	location, column, hasColumn := cutTrailingNumber(location)
	location, lineNumber, hasLine := cutTrailingNumber(location)
	if !hasColumn || !hasLine {
		return Position{}, false
	}
	frame.Line, frame.Column = lineNumber, column
	if !strings.HasPrefix(location, "eval at ") && location != "<anonymous>" { // evaluated code has no URL
		frame.URL = location
	}
	return frame, true
}

func cutTrailingNumber(text string) (prefix string, trailingNumber int, ok bool) {
	colonIndex := strings.LastIndexByte(text, ':')
	value, err := strconv.ParseUint(text[colonIndex+1:], 10, 31)
	if colonIndex < 0 || err != nil {
		return text, 0, false
	}
	return text[:colonIndex], int(value), true
}
