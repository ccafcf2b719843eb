package redact

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const digits = "0123456789"

// rule selects which of a name's scalar values are secrets. The more ambiguous the name,
// the more a value must resemble a credential.
type rule uint8

const (
	ruleNone          rule = iota
	ruleAllowed            // matches no value, and disables format detection
	ruleAlways             // matches every value
	rulePassword           // matches all values except labels, messages and enumerations
	ruleCredential         // also excludes all other prose
	ruleToken              // also excludes capitalized words, tickers and dotted paths
	ruleAuthorization      // matches the values of ruleToken, and a scheme with its credentials
	ruleCookie             // matches name=value and the values of ruleNotWords
	rulePhrase             // matches a word list and the values of rulePassword
	ruleCode               // matches a short code with digits
	ruleCardNumber         // matches 12 to 19 digits
	ruleNotWords           // matches letters mixed with digits
	ruleRandom             // matches generated strings
	ruleLongRandom         // matches generated strings of at least 20 bytes
	ruleKeyMaterial        // matches at least 32 bytes of hexadecimal or base64
)

// maxClassifiedLength is the number of bytes of a value that are classified, which keeps scanning linear.
const maxClassifiedLength = 256

// matches reports whether value, without its quotes, is a secret.
func (r rule) matches(value string) bool {
	if r == ruleNone || r == ruleAllowed || isAbsent(value) {
		return false
	}
	value = value[:min(len(value), maxClassifiedLength)]
	if (r == rulePassword || r == ruleCredential || r == ruleToken) && isRandom(value) { // the usual case, which needs no allocation
		return true
	}
	switch r {
	case rulePassword:
		return isPasswordValue(value)
	case ruleCredential:
		return isCredentialValue(value)
	case ruleToken:
		return isTokenValue(value)
	case ruleAuthorization:
		return isTokenValue(value[getSchemeLength(value):]) || strings.Contains(value, "=")
	case ruleCookie:
		return strings.Contains(value, "=") || isAlphanumericMix(value)
	case rulePhrase:
		return isWordList(value) || len(value) > 1 && rulePassword.matches(value)
	default:
		return r.matchesFormat(value)
	}
}

// matchesFormat applies the rules that depend only on a value's characters.
func (r rule) matchesFormat(value string) bool {
	switch r {
	case ruleCode:
		return isShortCode(value) || isRandom(value)
	case ruleCardNumber:
		digitCount := countDigits(value)
		return digitCount >= 12 && digitCount <= 19 && strings.Trim(value, digits+" -") == ""
	case ruleNotWords:
		return isAlphanumericMix(value) || isRandom(value)
	case ruleRandom:
		return isRandom(value)
	case ruleLongRandom:
		return len(value) >= 20 && isRandom(value)
	case ruleKeyMaterial:
		return len(value) >= 32 && isRandom(value) && !strings.ContainsAny(value, "-.:")
	default:
		return true
	}
}

var absentValues = []string{"", "null", "undefined", "[undefined]", "true", "false", "{}", "[]", "[object Object]", "[Getter]", "[Circular]", "[Promise]", "[Nested too deep]"}

// isAbsent reports whether value shows that there is no credential, as "Bearer undefined" does.
func isAbsent(value string) bool {
	value = value[getSchemeLength(value):]
	return slices.Contains(absentValues, value) || isRedacted(value) || strings.HasPrefix(value, "[Function ") ||
		len(value) <= maxClassifiedLength && (strings.Trim(value, "*•") == "" || isTemplateVariable(value))
}

// isTemplateVariable reports whether value has the form ${NAME}, {name} or {{name}}.
func isTemplateVariable(value string) bool {
	if !strings.HasSuffix(value, "}") || !strings.HasPrefix(value, "${") && !strings.HasPrefix(value, "{") {
		return false
	}
	return isLetters(strings.Map(dropSeparator, strings.Trim(value, "${}"+digits)))
}

var schemes = newWordSet(`bearer basic token digest apikey api-key jwt oauth negotiate dpop key bot client-id`)

// getSchemeLength returns the length of a prefix such as "Bearer ", or 0.
func getSchemeLength(value string) int {
	const maxLength = len("negotiate ")
	end := strings.IndexByte(value[:min(len(value), maxLength)], ' ')
	if end <= 0 || !schemes.contains(value[:end]) {
		return 0
	}
	return len(value) - len(strings.TrimLeft(value[end:], " "))
}

func isPasswordValue(value string) bool {
	return value != "0" && value != "1" && !isEnumeration(value) && !isLabel(value) && !isPath(value)
}

func isCredentialValue(value string) bool {
	return !isEnumeration(value) && !isLabel(value) && !isProse(value) && !isURL(value)
}

func isTokenValue(value string) bool {
	const minLength, minDigitCount, maxTickerLength = 3, 4, 6
	switch {
	case len(value) < minLength || isURL(value) || isPublicAddress(value) || isStyleValue(value):
		return false
	case strings.Trim(value, digits+".-") == "":
		return countDigits(value) >= minDigitCount && !strings.Contains(value, ".")
	case len(value) <= maxTickerLength && isLetters(value) && strings.ToUpper(value[2:]) == value[2:]:
		return false
	default:
		return !isEnumeration(value) && !isLabel(value) && !isProse(value) && !isCapitalized(value) && !isDottedPath(value)
	}
}

func isURL(value string) bool {
	return strings.HasPrefix(value, "https://") || strings.HasPrefix(value, "http://") || strings.HasPrefix(value, "file://") || isPath(value)
}

func isPath(value string) bool {
	return strings.HasPrefix(value, "/") && isLetters(strings.Map(dropSeparator, value)) && !isRandom(value)
}

// isPublicAddress reports whether value is an Ethereum address. A private key has 64 digits.
func isPublicAddress(value string) bool { return len(value) == 42 && strings.HasPrefix(value, "0x") }

func isStyleValue(value string) bool {
	isColor := value[0] == '#' && len(value) <= len("#rrggbbaa") && strings.Trim(value[1:], digits+"abcdefABCDEF") == ""
	return isColor || strings.HasPrefix(value, "--") || strings.HasPrefix(value, "var(") || value[0] == '$' && isLetters(strings.TrimRight(value[1:], digits))
}

// isDottedPath matches color.primary and colors.blue.500.
func isDottedPath(value string) bool {
	parts := strings.Split(value, ".")
	return len(parts) > 1 && !isRandom(value) && !slices.ContainsFunc(parts, func(part string) bool { return !isPlainWord(part) })
}

// isEnumeration matches "required", "same-origin", "signedIn", "PASSWORD_TOO_SHORT" and "errors.password.required".
func isEnumeration(value string) bool {
	if len(value) > maxNameLength || !isLetters(strings.Map(dropSeparator, value)) {
		return false
	}
	var words nameWords
	words.split(value)
	statusCount, commonCount := 0, 0
	for index := range words.wordCount {
		if words.isIn(index, statusWords) {
			statusCount++
		} else if words.isIn(index, commonWords) {
			commonCount++
		}
	}
	isCode := strings.ContainsAny(value, "./") || value == strings.ToUpper(value)
	return statusCount > 0 && (isCode || statusCount+commonCount == words.wordCount)
}

func dropSeparator(r rune) rune {
	if strings.ContainsRune("_-./", r) {
		return -1
	}
	return r
}

// isLabel reports whether value is a caption or a message. Other phrases may be passphrases.
func isLabel(value string) bool {
	words := splitProse(value)
	if len(words) == 0 {
		return isInstruction(value)
	}
	first, _ := utf8.DecodeRuneInString(words[0])
	last, _ := utf8.DecodeLastRuneInString(value)
	switch {
	case !unicode.IsUpper(first) && !unicode.IsLower(first) && unicode.IsLetter(first): // the writing system has no letter case
		return true
	case len(words) == 1:
		return isCapitalized(words[0]) && passwordLabels.contains(words[0]) && last != '!'
	case slices.ContainsFunc(words, statusWords.contains):
		return true
	default:
		const minSentenceWords = 5
		return !unicode.IsLower(first) && (len(words) >= minSentenceWords || strings.ContainsRune(".?…:", last) ||
			slices.ContainsFunc(words, commonWords.contains) || slices.ContainsFunc(words, passwordLabels.contains))
	}
}

// isInstruction recognizes a message that quotes symbols, as in "Use a-z, 0-9 and one of !@#".
func isInstruction(value string) bool {
	const minSentenceWords = 5
	fields := strings.Fields(value)
	return len(fields) > 2 && statusWords.contains(fields[0]) && isVocabulary(fields[1]) ||
		len(fields) >= minSentenceWords && isCapitalized(fields[0]) && isVocabulary(fields[0])
}

func isProse(value string) bool { return len(splitProse(value)) > 1 }

// splitProse returns the words of value, or nil if one of them is not plain.
func splitProse(value string) (words []string) {
	for field := range strings.FieldsSeq(value) {
		trimmed := strings.TrimRight(field, ".,")
		if isRedacted(trimmed) || isTemplateVariable(trimmed) {
			continue
		}
		parts := strings.FieldsFunc(field, func(r rune) bool {
			return r != '@' && r != '#' && r != '_' && r != '%' && unicode.IsPunct(r) || r == '+'
		})
		for _, part := range parts {
			if !isPlainWord(part) && !isScriptWithoutSpaces(part) {
				return nil
			}
		}
		if len(parts) > 0 {
			words = append(words, parts[len(parts)-1])
		}
	}
	return words
}

// isScriptWithoutSpaces matches Chinese, Japanese, Korean and Thai text, where numbers adjoin words.
func isScriptWithoutSpaces(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }) &&
		strings.ContainsFunc(word, func(r rune) bool {
			return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
		})
}

func isPlainWord(word string) bool {
	const maxNumberLength = 4
	return isLetters(word) && !isRandom(word) || word != "" && len(word) <= maxNumberLength && countDigits(word) == len(word)
}

func isLetters(word string) bool {
	return word != "" && !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsMark(r) })
}

func isCapitalized(word string) bool {
	const maxLength = 16
	first, size := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && isLetters(word) && utf8.RuneCountInString(word) <= maxLength && strings.ToLower(word[size:]) == word[size:]
}

// isWordList matches a wallet's mnemonic, which may contain any common word.
func isWordList(value string) bool {
	const minWordCount, minWordLength = 6, 3
	words := strings.Fields(value)
	return len(words) >= minWordCount && value == strings.ToLower(value) &&
		!slices.ContainsFunc(words[:len(words)-1], func(word string) bool { return !isLetters(word) || len(word) < minWordLength })
}

func isShortCode(value string) bool {
	const minLength, maxLength = 3, 12
	code := strings.ReplaceAll(strings.ReplaceAll(value, "-", ""), " ", "")
	isNumber := countDigits(code) == len(code)
	return len(code) >= minLength && len(code) <= maxLength && !strings.ContainsFunc(code, func(r rune) bool { return r >= utf8.RuneSelf || !isWordByte(byte(r)) }) &&
		(isNumber || countDigits(code) > 0 && !strings.Contains(value, " ") && (code == value || code == strings.ToUpper(code)))
}

func isAlphanumericMix(value string) bool {
	const minLength = 6
	return len(value) >= minLength && countDigits(value) > 0 && strings.ContainsFunc(value, unicode.IsLetter) &&
		!strings.ContainsAny(value, " \t\n") && !isURL(value) && !isDate(value) && !isScriptWithoutSpaces(value)
}

func isDate(value string) bool {
	return len(value) >= len("2006-01-02") && value[4] == '-' && value[7] == '-' && countDigits(value[:10]) == 8
}

// isRandom reports whether value looks generated: it alternates often between digits and letters, or between cases.
func isRandom(value string) bool {
	const minLength, longLength = 10, 20
	if len(value) < minLength || isDate(value) || isPublicAddress(value) || strings.Contains(value, "://") {
		return false
	}
	digitChanges, caseChanges := 0, 0
	for i := range len(value) {
		b := value[i]
		switch {
		case b >= utf8.RuneSelf || !isWordByte(b) && strings.IndexByte("._~%+/=:|$-", b) < 0:
			return false
		case i == 0 || !isWordByte(b) || !isWordByte(value[i-1]):
		case isDigit(b) != isDigit(value[i-1]):
			digitChanges++
		case isUpper(b) && isLower(value[i-1]):
			caseChanges++
		}
	}
	return digitChanges >= 3 && (digitChanges+caseChanges)*8 >= min(len(value), 48) || len(value) >= longLength && (digitChanges+caseChanges)*5 >= len(value)
}

func countDigits(value string) (digitCount int) {
	for i := range len(value) {
		if isDigit(value[i]) {
			digitCount++
		}
	}
	return digitCount
}
