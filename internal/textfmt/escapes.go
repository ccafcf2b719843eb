package textfmt

import "strings"

const escape = "\x1b"

// StripEscapes removes ANSI escape sequences such as colors, cursor movements and hyperlinks. The text after an
// unterminated sequence is preserved.
func StripEscapes(text string) string {
	segment, remainder, hasEscape := strings.Cut(text, escape)
	if !hasEscape {
		return text
	}
	result := append(make([]byte, 0, len(text)), segment...)
	for hasEscape {
		segment, remainder, hasEscape = strings.Cut(remainder, escape)
		result = append(result, trimSequence(segment, strings.HasPrefix(remainder, `\`))...)
	}
	return string(result)
}

// trimSequence returns segment, the text between two escape characters, without its leading sequence.
// isBeforeTerminator means that the second escape character starts a string terminator.
func trimSequence(segment string, isBeforeTerminator bool) string {
	// A sequence is parameter bytes up to lastParameter, and then one final byte.
	start := 0
	lastParameter := byte('/')
	switch {
	case segment == "":
		return ""
	case segment[0] == '[':
		start = 1
		lastParameter = '?'
	case strings.ContainsAny(segment[:1], "]PX^_"):
		_, suffix, hasBell := strings.Cut(segment, "\a")
		if hasBell || isBeforeTerminator {
			return suffix
		}
	}
	end := start
	for end < len(segment) && segment[end] >= ' ' && segment[end] <= lastParameter {
		end++
	}
	if end < len(segment) && segment[end] >= ' ' && segment[end] <= '~' {
		end++
	}
	return segment[end:]
}
