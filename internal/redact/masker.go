package redact

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// minWordLength is the length in characters below which a value is common in unrelated text.
const minWordLength = 4

// Literal is a value to mask: typed text or a flow parameter.
type Literal struct {
	Value, Placeholder string
	// IsSecret masks a long value inside words too, and a short or common one only where it is assigned.
	IsSecret bool
}

// boundary specifies which characters may surround a match.
type boundary uint8

const (
	noBoundary         boundary = iota
	wordBoundary                // no adjacent letter or digit
	tokenBoundary               // the match is also not part of a token such as row-1 or 127.0.0.1
	assignmentBoundary          // the complete value of name=value or name: "value"
)

// Masker replaces literals, case-insensitively, also where they are JSON-escaped or
// percent-encoded. It is immutable. A nil Masker replaces nothing.
type Masker struct {
	literals []Literal
	patterns []literalPattern
}

type literalPattern struct {
	folded, placeholder string
	boundary            boundary
}

// NewMasker returns nil if no literal can be masked.
func NewMasker(literals ...Literal) *Masker {
	const minSecretLength = 3
	m := &Masker{}
	for _, literal := range literals {
		literal.Value = strings.TrimSpace(strings.ToValidUTF8(literal.Value, ""))
		if literal.Value == "" || literal.IsSecret && utf8.RuneCountInString(literal.Value) < minSecretLength {
			continue
		}
		m.literals = append(m.literals, literal)
		for _, form := range listEncodings(literal.Value) {
			m.patterns = append(m.patterns, literalPattern{form, literal.Placeholder, literal.getBoundary()})
		}
	}
	if len(m.literals) == 0 {
		return nil
	}
	return m
}

func (l Literal) getBoundary() boundary {
	length := utf8.RuneCountInString(l.Value)
	switch {
	case l.IsSecret && (length < minWordLength || isCommonWord(l.Value)):
		return assignmentBoundary
	case l.IsSecret && length >= prefixLength || isDistinctive(l.Value):
		return noBoundary
	case length < minWordLength || countDigits(l.Value) == len(l.Value):
		return tokenBoundary
	default:
		return wordBoundary
	}
}

func isCommonWord(value string) bool { return isVocabulary(value) || weakPasswords.contains(value) }

// listEncodings returns the case-folded forms in which value may appear.
func listEncodings(value string) []string {
	const truncatedLength = 80 // the length at which replies truncate a quoted value
	values := []string{value}
	characters := []rune(value)
	if len(characters) > truncatedLength {
		values = append(values, string(characters[:truncatedLength]))
	}
	var forms []string
	for _, value := range values {
		htmlEscaped, _ := json.Marshal(value) // every string can be encoded
		for _, quoted := range []string{strconv.Quote(value), quoteJSON(value), string(htmlEscaped)} {
			forms = append(forms, quoted[1:len(quoted)-1])
		}
		query := url.QueryEscape(value)
		component := strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*").Replace(query)
		forms = append(forms, value, query, component)
	}
	for index, form := range forms {
		forms[index] = foldCase(form)
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// foldCase converts text to lowercase without changing any byte offset.
func foldCase(text string) string {
	folded := []byte(text)
	for index, r := range text {
		if r < utf8.RuneSelf {
			if isUpper(byte(r)) {
				folded[index] |= 0x20
			}
		} else if lower := unicode.ToLower(r); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
			utf8.EncodeRune(folded[index:], lower)
		}
	}
	return string(folded)
}

// Text replaces each literal in text with its placeholder.
func (m *Masker) Text(text string) string {
	return replaceSpans(text, m.findSpans(text), usePlaceholder)
}

func (m *Masker) findSpans(text string) (spans []span) {
	if m == nil {
		return nil
	}
	folded := ""
	for _, pattern := range m.patterns {
		if len(text) < len(pattern.folded) {
			continue
		}
		if folded == "" {
			folded = foldCase(text)
		}
		for end := 0; ; {
			offset := strings.Index(folded[end:], pattern.folded)
			if offset < 0 {
				break
			}
			start := end + offset
			end = start + len(pattern.folded)
			if pattern.boundary.surrounds(text[:start], text[end:]) && !isInPlaceholder(text, start, end) {
				spans = append(spans, span{start, end, pattern.placeholder})
			}
		}
	}
	return spans
}

// matchValue returns the placeholder for a complete scalar that equals a literal or is a prefix of one, such as a
// debounced copy of typed text. Otherwise it returns "".
func (m *Masker) matchValue(value string) string {
	if m == nil {
		return ""
	}
	for _, literal := range m.literals {
		if literal.Value == value || len(value) >= minWordLength && strings.HasPrefix(literal.Value, value) && !isCommonWord(value) {
			return literal.Placeholder
		}
	}
	return ""
}

func (b boundary) surrounds(before, after string) bool {
	switch b {
	case wordBoundary:
		return !endsWithWord(before) && !startsWithWord(after)
	case tokenBoundary:
		joinsBefore := before != "" && strings.IndexByte(".-_", before[len(before)-1]) >= 0 && endsWithWord(before[:len(before)-1])
		joinsAfter := after != "" && strings.IndexByte(".-_", after[0]) >= 0 && startsWithWord(after[1:])
		return wordBoundary.surrounds(before, after) && !joinsBefore && !joinsAfter
	case assignmentBoundary:
		if strings.HasSuffix(before, "=") {
			return after == "" || strings.IndexByte("&; \n\"", after[0]) >= 0
		}
		before, isQuoted := strings.CutSuffix(before, getOpeningQuote(after))
		return isQuoted && getOpeningQuote(after) != "" && strings.HasSuffix(strings.TrimSuffix(before, " "), ":")
	default:
		return true
	}
}

// isWordRune excludes the scripts that do not separate words with spaces.
func isWordRune(r rune) bool { return r < '\u0e00' && (unicode.IsLetter(r) || unicode.IsDigit(r)) }

func startsWithWord(text string) bool {
	r, _ := utf8.DecodeRuneInString(text)
	return isWordRune(r)
}

// endsWithWord is false after an escape such as \n or %20.
func endsWithWord(text string) bool {
	r, _ := utf8.DecodeLastRuneInString(text)
	length := len(text)
	return isWordRune(r) && (length < 2 || text[length-2] != '\\') && (length < 3 || text[length-3] != '%')
}

// isInPlaceholder keeps masking idempotent when a value equals a parameter's name or a word of a placeholder.
func isInPlaceholder(text string, start, end int) bool {
	searchStart := max(0, start-maxNameLength)
	index := strings.LastIndexAny(text[searchStart:start], "[{")
	if index < 0 {
		return false
	}
	index += searchStart
	if text[index] == '[' {
		return index+getPlaceholderLength(text[index:]) > end
	}
	name, _, isClosed := strings.Cut(text[index:min(len(text), end+maxNameLength)], "}")
	return isClosed && index > 0 && text[index-1] == '$' && index+len(name) >= end
}
