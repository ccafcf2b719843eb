package redact

import "strings"

// separator is the syntax between a name and its value in free text.
type separator uint8

const (
	noSeparator      separator = iota
	spaceSeparator             // token abc, token is abc, set("token", "abc")
	colonSeparator             // token: abc, "token" => "abc"
	equalsSeparator            // token=abc
	encodedSeparator           // token%3Dabc
	tagSeparator               // <token>abc</token>
)

func skipBytes(text string, index int, set string) int {
	for index < len(text) && strings.IndexByte(set, text[index]) >= 0 {
		index++
	}
	return index
}

// readSeparator classifies what follows the name text[start:end], and returns the index of the value.
func readSeparator(text string, start, end int) (kind separator, valueStart int) {
	index := end + len(getOpeningQuote(text[end:]))
	isQuoted := index > end
	if strings.HasPrefix(text[index:], "]=") {
		index++
	} else if strings.HasPrefix(text[index:], "%5D=") {
		index += len("%5D")
	}
	afterSpaces := skipBytes(text, index, " \t")
	remaining := text[afterSpaces:]
	switch {
	case remaining == "":
		return noSeparator, 0
	case remaining[0] == ':' && !strings.HasPrefix(remaining, "::") && !strings.HasPrefix(remaining, "://"):
		valueStart = skipBytes(text, afterSpaces+1, " \t")
		if isQuoted || !endsArgument(text[valueStart:]) {
			return colonSeparator, valueStart
		}
		valueStart = skipBytes(text, valueStart+1, ",+ ")
		if getOpeningQuote(text[valueStart:]) == "" {
			return noSeparator, 0
		}
		return colonSeparator, valueStart
	case strings.HasPrefix(remaining, `, "`) && isQuoted, strings.HasPrefix(remaining, ", '") && isQuoted:
		return spaceSeparator, afterSpaces + len(", ")
	case strings.HasPrefix(remaining, "=>") && isQuoted, strings.HasPrefix(remaining, "-> "):
		return colonSeparator, skipBytes(text, afterSpaces+len("=>"), " \t")
	case remaining[0] == '=' && afterSpaces == index:
		return equalsSeparator, index + 1
	case strings.HasPrefix(remaining, "= "):
		return equalsSeparator, skipBytes(text, afterSpaces+1, " \t")
	case isQuoted:
		return noSeparator, 0
	default:
		return readUnquotedSeparator(text, start, end, afterSpaces)
	}
}

// readUnquotedSeparator classifies the separators that follow only a name without quotes. They start at afterSpaces.
func readUnquotedSeparator(text string, start, end, afterSpaces int) (kind separator, valueStart int) {
	remaining := text[afterSpaces:]
	switch {
	case strings.HasPrefix(remaining, "%3D"):
		return encodedSeparator, afterSpaces + len("%3D")
	case remaining[0] == '>' && afterSpaces == end && start > 0 && (text[start-1] == '<' || text[start-1] == ':'):
		return tagSeparator, end + 1
	case strings.HasPrefix(remaining, "is: "):
		return colonSeparator, afterSpaces + len("is: ")
	case strings.HasPrefix(remaining, "is "):
		return spaceSeparator, afterSpaces + len("is ")
	case afterSpaces > end:
		return spaceSeparator, afterSpaces
	default:
		return noSeparator, 0
	}
}

// endsArgument reports whether text starts with a closing quote, as after the colon in log("token:", token).
func endsArgument(text string) bool {
	return len(getOpeningQuote(text)) == 1 && (strings.HasPrefix(text[1:], ", ") || strings.HasPrefix(text[1:], " + "))
}

func newScalar(text string, start, end int) scalar {
	return scalar{text[start:end], span{start: start, end: end}}
}

// getOpeningQuote returns the quote that text starts with, including the backslashes of nested JSON.
func getOpeningQuote(text string) string {
	const maxEscapes = 15
	if text == "" || isWordByte(text[0]) || text[0] == ' ' {
		return ""
	}
	index := skipBytes(text[:min(len(text), maxEscapes)], 0, `\`)
	if index == len(text) || text[index] != '"' && text[index] != '\'' && text[index] != '`' {
		return ""
	}
	return text[:index+1]
}

// readQuoted reads the string literal at index. A truncated literal extends to the end of text.
func readQuoted(text string, index int) (value scalar, isQuoted bool) {
	quote := getOpeningQuote(text[index:])
	if quote == "" {
		return scalar{}, false
	}
	// A quote escaped n times closes after n backslashes; each literal backslash before it adds 2n+2.
	start := index + len(quote)
	escapeCount := len(quote) - 1
	backslashCount := 0
	for i := start; i < len(text); i++ {
		if text[i] == quote[escapeCount] && backslashCount%(2*escapeCount+2) == escapeCount {
			return newScalar(text, start, i-escapeCount), true
		}
		if text[i] == quote[escapeCount] && backslashCount < escapeCount { // the enclosing literal ends
			return newScalar(text, start, i-backslashCount), true
		}
		backslashCount++
		if text[i] != '\\' {
			backslashCount = 0
		}
	}
	return newScalar(text, start, len(text)), true
}

// readValue reads the value at start. r determines whether an unquoted value may contain spaces.
func readValue(text string, start int, kind separator, r rule) scalar {
	if value, isQuoted := readQuoted(text, start); isQuoted && kind != tagSeparator {
		return value
	}
	// A value that is not redacted is scanned again, so only a secret is read beyond this limit.
	limit := min(len(text), start+2*maxClassifiedLength)
	value := readUnquoted(text[:limit], start, kind, r)
	if value.span.end == limit && limit < len(text) && r.matches(value.value) {
		return readUnquoted(text, start, kind, r)
	}
	return value
}

func readUnquoted(text string, start int, kind separator, r rule) scalar {
	remaining := text[start:]
	if kind == tagSeparator {
		content, _, _ := strings.Cut(remaining, "<")
		return newScalar(text, start, start+len(content))
	}
	end := findWordEnd(text, start, r == rulePassword)
	word := text[start:end]
	switch {
	case kind == encodedSeparator:
		word, _, _ = strings.Cut(word, "%26")
		return newScalar(text, start, start+len(word))
	case isSourceCode(word, text[end:]) || isRedacted(word) && r != ruleCookie:
		return scalar{}
	case r == ruleCookie && strings.Contains(word, "="), r == ruleAuthorization && hasParameters(text[end:]):
		return newScalar(text, start, start+getLineLength(remaining, r == ruleCookie))
	case getSchemeLength(remaining) > 0 || r == ruleAuthorization && isCapitalized(word) && isRandom(text[min(end+1, len(text)):findWordEnd(text, min(end+1, len(text)), false)]):
		return newScalar(text, start, findWordEnd(text, skipBytes(text, end, " "), false))
	case r == ruleCardNumber || r == ruleCode && countDigits(word) == len(word):
		return newScalar(text, start, start+len(strings.TrimRight(remaining[:skipBytes(remaining, 0, digits+" -")], " -")))
	case kind == colonSeparator && isLetters(strings.TrimRight(word, ".!?")):
		return readPhrase(text, start, end, r)
	default:
		return newScalar(text, start, end)
	}
}

// findWordEnd returns the end of the unquoted value at start. A password may contain delimiters, so a delimiter ends a
// password only before a space or the next name.
func findWordEnd(text string, start int, isPassword bool) int {
	for end := start; end < len(text); end += max(1, getPlaceholderLength(text[end:])) {
		b := text[end]
		if isWordByte(b) || strings.IndexByte(" \t\r\n\"'`\\&,;)]}<", b) < 0 {
			continue
		}
		if b == '}' && strings.HasPrefix(text[start:], "${") {
			return end + 1
		}
		if !isPassword || b <= ' ' || b == '"' || end+1 == len(text) || !isWordByte(text[end+1]) || startsWithAssignment(text[end+1:]) ||
			b == '\\' && text[end+1] == 'n' {
			return end
		}
	}
	return len(text)
}

func startsWithAssignment(text string) bool {
	for i := range min(len(text), maxNameLength) {
		if !isWordByte(text[i]) && strings.IndexByte("_-.%[]", text[i]) < 0 {
			return text[i] == '=' || text[i] == ':'
		}
	}
	return false
}

// isSourceCode recognizes getToken() and form.password, which code excerpts assign to secret names.
func isSourceCode(word, remaining string) bool {
	if strings.HasPrefix(remaining, " ") && (word == "await" || word == "new" || word == "async" || word == "typeof") {
		return true
	}
	if class, _, isObject := strings.Cut(strings.Replace(word, "{", "@", 1), "@"); isObject && (isDottedPath(class) || strings.Contains(word, "{") && isLetters(class)) {
		return true // native logs print Java objects in this form
	}
	if variable, isVariable := strings.CutPrefix(word, "$"); isVariable && isLetters(variable) && (*policy)(nil).getRule(variable) != ruleNone {
		return true // a GraphQL or shell variable
	}
	callee, _, isCall := strings.Cut(word, "(")
	path := strings.ReplaceAll(callee, "?.", ".")
	if isCall {
		return (isLetters(path) || isDottedPath(path)) && (strings.HasSuffix(word, "(") || strings.HasPrefix(remaining, ")") || strings.HasPrefix(remaining, ", "))
	}
	object, _, isMember := strings.Cut(path, ".")
	return isMember && isLetters(object) && countDigits(path) == 0 && (*policy)(nil).getRule(path) != ruleNone && !isRandom(path)
}

// hasParameters reports whether text continues an Authorization scheme with name=value.
func hasParameters(text string) bool {
	if !strings.HasPrefix(text, " ") || !startsWithAssignment(text[1:]) {
		return false
	}
	word := text[1:findWordEnd(text, 1, false)]
	return strings.Contains(strings.TrimRight(word, "="), "=") || strings.HasPrefix(text[1+len(word):], `"`) && strings.HasSuffix(word, "=")
}

// getLineLength returns the length of a header's value, which extends to the end of the line or of the enclosing string.
func getLineLength(text string, stopsAtQuote bool) int {
	for i := range len(text) {
		if strings.HasPrefix(text[i:], `="`) {
			stopsAtQuote = false // the value contains quotes
		}
		if text[i] == '\r' || text[i] == '\n' || stopsAtQuote && text[i] == '"' {
			return i
		}
	}
	return len(text)
}

// readPhrase reads the words after "name:", of which text[start:firstEnd] is the first. It
// returns no value for a message, and all the words for a passphrase.
func readPhrase(text string, start, firstEnd int, r rule) scalar {
	end, passphraseEnd := firstEnd, 0
	for end+1 < len(text) && text[end] == ' ' && !startsWithAssignment(text[end+1:]) {
		wordEnd := findWordEnd(text, end+1, false)
		word := text[end+1 : wordEnd]
		if !isPlainWord(strings.TrimRight(word, ".!?")) {
			break
		}
		if passphraseEnd == 0 && isVocabulary(word) {
			passphraseEnd = end
		}
		end = wordEnd
	}
	firstWord := strings.TrimRight(text[start:firstEnd], ".!?")
	phrase := newScalar(text, start, end)
	switch {
	case r == ruleAlways || r == ruleAllowed || r == rulePhrase:
		return phrase
	case isRandom(firstWord):
		return newScalar(text, start, firstEnd)
	case statusWords.contains(firstWord) || end > firstEnd && (commonWords.contains(firstWord) || r != rulePassword):
		return scalar{}
	case passphraseEnd > 0 && !isUpper(firstWord[0]):
		return newScalar(text, start, passphraseEnd)
	default:
		return phrase
	}
}
