package importgraph

import (
	"iter"
	"strings"
)

type tokenKind byte

const (
	punctuationToken tokenKind = iota
	wordToken
	stringToken  // text excludes the quotes
	literalToken // a regular expression, or a piece of a template
)

type token struct {
	kind tokenKind
	text string
	end  int
}

func (t token) isText(text string) bool { return t.kind <= wordToken && t.text == text }

// tokenize splits JavaScript, TypeScript, Flow or JSX into tokens and drops comments. It has no grammar, so it treats
// text between JSX tags as code. A quote or slash in such text affects only its own line.
func tokenize(source string) iter.Seq[token] {
	return func(yield func(token) bool) {
		l := lexer{source: source}
		for l.skipSpace(); l.offset < len(source); l.skipSpace() {
			l.lastToken = l.readToken()
			if !yield(l.lastToken) {
				return
			}
		}
	}
}

type lexer struct {
	source     string
	offset     int
	lastToken  token
	braceStack []bool // one element per open brace; true for a template's ${
}

func (l *lexer) skipSpace() {
	for l.offset < len(l.source) {
		switch remainder := l.source[l.offset:]; {
		case remainder[0] <= ' ':
			l.offset++
		case strings.HasPrefix(remainder, "//"):
			l.skipPast(strings.IndexAny(remainder, "\r\n"), 1)
		case strings.HasPrefix(remainder, "/*"):
			l.skipPast(strings.Index(remainder[2:], "*/"), 4)
		default:
			return
		}
	}
}

func (l *lexer) skipPast(matchIndex, width int) {
	l.offset += matchIndex + width
	if matchIndex < 0 {
		l.offset = len(l.source)
	}
}

func (l *lexer) readToken() token {
	start := l.offset
	char := l.source[l.offset]
	l.offset++
	kind := punctuationToken
	switch {
	case isWordByte(char):
		for l.offset < len(l.source) && isWordByte(l.source[l.offset]) {
			l.offset++
		}
		kind = wordToken
	case char == '"' || char == '\'':
		l.skipDelimited(char)
		return token{stringToken, l.source[start+1 : max(l.offset-1, start+1)], l.offset}
	case char == '/' && l.expectsValue():
		l.skipDelimited(char)
		kind = literalToken
	case char == '{':
		l.braceStack = append(l.braceStack, false)
	case char == '`', char == '}' && l.closeBrace():
		l.skipTemplate()
		kind = literalToken
	}
	return token{kind, l.source[start:l.offset], l.offset}
}

func isWordByte(char byte) bool {
	return char|0x20 >= 'a' && char|0x20 <= 'z' || char >= '0' && char <= '9' || char == '_' || char == '$' || char >= 0x80
}

// expectsValue reports whether a slash here starts a regular expression, rather than a division or a closing tag.
func (l *lexer) expectsValue() bool {
	return l.lastToken.isText("return") || l.lastToken.kind == punctuationToken && !strings.ContainsAny(l.lastToken.text, ")]}<")
}

func (l *lexer) closeBrace() (resumesTemplate bool) {
	if depth := len(l.braceStack); depth > 0 {
		resumesTemplate = l.braceStack[depth-1]
		l.braceStack = l.braceStack[:depth-1]
	}
	return resumesTemplate
}

// skipDelimited advances past the end of a string or a regular expression.
func (l *lexer) skipDelimited(delimiter byte) {
	for isInCharacterClass := false; l.offset < len(l.source); {
		char := l.source[l.offset]
		l.offset++
		switch {
		case char == '\\':
			l.offset = min(l.offset+1, len(l.source))
		case char == '\n', char == delimiter && !isInCharacterClass:
			return
		case delimiter == '/' && (char == '[' || char == ']'):
			isInCharacterClass = char == '['
		}
	}
}

func (l *lexer) skipTemplate() {
	for l.offset < len(l.source) {
		char := l.source[l.offset]
		l.offset++
		switch {
		case char == '\\':
			l.offset = min(l.offset+1, len(l.source))
		case char == '`':
			return
		case char == '$' && strings.HasPrefix(l.source[l.offset:], "{"):
			l.offset++
			l.braceStack = append(l.braceStack, true)
			return
		}
	}
}
