package changes

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"rnws/internal/lazy"
	"rnws/internal/redact"
)

var (
	secretHandlePattern = lazy.Regexp(`\[redacted#[0-9a-f]{8}\]|\[typed text\]`)
	durationPattern     = lazy.Regexp(`\b\d+(?:[.,]\d+)? ?ms\b`)
	clockPattern        = lazy.Regexp(`\b\d{1,2}:(\d\d)(?::\d\d(?:[.,]\d+)?)?(?:[ \x{a0}\x{202f}]?[AaPp][Mm]\b)?`)
)

// normalizer replaces the texts that differ between the sides regardless of their code.
type normalizer struct {
	pattern      *regexp.Regexp // nil if there are no local values
	placeholders map[string]string
}

// newNormalizer returns a normalizer for the local values of all recordings. It applies all of them to every side, so
// that a text that merely equals one side's port stays equal.
func newNormalizer(recordings ...Recording) normalizer {
	result := normalizer{placeholders: map[string]string{}}
	var alternatives []string
	for _, recording := range recordings {
		for value, placeholder := range recording.LocalValues {
			if value == "" {
				continue
			}
			result.placeholders[value] = max(result.placeholders[value], placeholder)
			if isNumber(value) {
				alternatives = append(alternatives, `\b`+value+`\b`)
			} else {
				alternatives = append(alternatives, regexp.QuoteMeta(value))
			}
		}
	}
	slices.SortFunc(alternatives, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	if len(alternatives) > 0 {
		result.pattern = regexp.MustCompile(strings.ToValidUTF8(strings.Join(alternatives, "|"), "."))
	}
	return result
}

func isNumber(text string) bool { return strings.Trim(text, "0123456789") == "" }

// normalizeText replaces local values with their placeholders, and the handles of secrets with one mask.
func (n normalizer) normalizeText(text string) string {
	if strings.Contains(text, "[") {
		text = secretHandlePattern().ReplaceAllLiteralString(text, redact.Mask)
	}
	if n.pattern == nil {
		return text
	}
	return n.pattern.ReplaceAllStringFunc(text, func(value string) string { return n.placeholders[value] })
}

func (n normalizer) normalizeElements(elements []Element) []Element {
	elements = slices.Clone(elements)
	for index := range elements {
		element := &elements[index]
		for _, text := range []*string{&element.Text, &element.Label, &element.Hint, &element.TestID} {
			*text = n.normalizeText(*text)
		}
	}
	return elements
}

// timeRange is the period in which an app may have read the clock.
type timeRange struct{ start, end time.Time }

// containsMinute reports whether minute, two digits, is the minute of a time in the range, in UTC or local time. It
// allows for a device whose clock is off by some seconds.
func (r timeRange) containsMinute(minute string) bool {
	const maxClockSkew = 10 * time.Second
	for instant := r.start.Add(-maxClockSkew).Truncate(time.Minute); !instant.After(r.end.Add(maxClockSkew)); instant = instant.Add(time.Minute) {
		if minute == fmt.Sprintf("%02d", instant.UTC().Minute()) || minute == fmt.Sprintf("%02d", instant.Local().Minute()) {
			return true
		}
	}
	return false
}

// maskTimes replaces the durations in milliseconds, and the times of day within r. Two runs of the base often show the
// same minute, so they do not reveal that these vary.
func (r timeRange) maskTimes(text string) string {
	text = durationPattern().ReplaceAllLiteralString(text, "{duration}")
	return clockPattern().ReplaceAllStringFunc(text, func(clock string) string {
		if r.containsMinute(clockPattern().FindStringSubmatch(clock)[1]) {
			return "{time}"
		}
		return clock
	})
}

func splitTokens(text string) []string {
	return strings.FieldsFunc(text, func(character rune) bool {
		return unicode.IsSpace(character) || strings.ContainsRune("/?&=", character)
	})
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// variation describes how a text differs between the two runs of the base.
type variation struct {
	isArbitrary     bool  // words differ, so any text is a possible value
	variableIndexes []int // the tokens that differ
}

// findVariation returns the zero value if first equals second.
func findVariation(first, second string) (result variation) {
	firstTokens, secondTokens := splitTokens(first), splitTokens(second)
	if len(firstTokens) != len(secondTokens) {
		return variation{isArbitrary: true}
	}
	for index, token := range firstTokens {
		if token != secondTokens[index] {
			result.variableIndexes = append(result.variableIndexes, index)
			result.isArbitrary = result.isArbitrary || !hasDigit(token+secondTokens[index])
		}
	}
	return result
}

func (v variation) isVariable() bool { return v.isArbitrary || len(v.variableIndexes) > 0 }

func (v variation) merge(other variation) variation {
	indexes := slices.Concat(v.variableIndexes, other.variableIndexes)
	slices.Sort(indexes)
	return variation{isArbitrary: v.isArbitrary || other.isArbitrary, variableIndexes: slices.Compact(indexes)}
}

// allowsText reports whether text is a possible value of baseText. In a variable text, every number may differ, because two
// runs show only the parts that change fastest.
func (v variation) allowsText(baseText, text string) bool {
	if baseText == text || v.isArbitrary {
		return true
	}
	baseTokens, tokens := splitTokens(baseText), splitTokens(text)
	if !v.isVariable() || len(baseTokens) != len(tokens) {
		return false
	}
	for index, token := range tokens {
		if token != baseTokens[index] && !slices.Contains(v.variableIndexes, index) && (!hasDigit(token) || !hasDigit(baseTokens[index])) {
			return false
		}
	}
	return true
}

// truncatePair shortens two long descriptions, and retains the part in which they first differ.
func truncatePair(before, after string) (truncatedBefore, truncatedAfter string) {
	const maxLength, contextLength = 240, 60
	beforeRunes, afterRunes := []rune(before), []rune(after)
	commonLength := 0
	for commonLength < min(len(beforeRunes), len(afterRunes)) && beforeRunes[commonLength] == afterRunes[commonLength] {
		commonLength++
	}
	truncate := func(runes []rune) string {
		if commonLength > maxLength-contextLength {
			runes = slices.Concat(runes[:contextLength], []rune("…"), runes[commonLength-contextLength:])
		}
		if len(runes) > maxLength {
			return string(runes[:maxLength]) + "…"
		}
		return string(runes)
	}
	return truncate(beforeRunes), truncate(afterRunes)
}
