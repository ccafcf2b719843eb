package dedup

import (
	"hash/fnv"
	"math/bits"
	"strings"
	"unicode"

	"rnws/devices"
	"rnws/internal/lazy"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// maxHeadlineBytes limits a headline to less than the length at which Metro truncates an echo.
const maxHeadlineBytes = 200

// fingerprint contains the features that both renderings of a console message share. The script writes objects as
// JSON. An echo has a symbolicated stack and the output of pretty-format, which sorts keys, stops at depth 3 and calls
// toJSON.
type fingerprint struct {
	exactKey    uint64    // hash of all words; equal unless one rendering omits something
	headlineKey uint64    // hash of the words before the first structured value or line break
	wordSet     [4]uint64 // one bit for each word, to rank messages with the same headline
	wordCount   int
	hasHeadline bool
	isVerbatim  bool // the message has no stack and no getter, which the two renderings format differently
	isWeb       bool
}

var (
	// errorWrapperPattern matches what the script, React Native or Hermes adds around an error's message.
	errorWrapperPattern = lazy.Regexp(`\[runtime not ready\]: |Uncaught( \(in promise[^)]*\):? ?"?)?|, js engine: \w+|^Warning: `)
	// errorObjectPattern matches the start of the JSON that the script writes for an Error with fields.
	errorObjectPattern = lazy.Regexp(`\{"error":"(\w*(?:Error|Exception|Violation)\b|[^"]*\\n {4}at )`)
)

func newFingerprint(event timeline.Event) fingerprint {
	text := textfmt.StripEscapes(event.Text)
	if strings.Contains(text, `{"error":"`) {
		text = errorObjectPattern().ReplaceAllString(text, " $1")
	}
	if event.Level == timeline.Error {
		prefix := text[:min(len(text), 2*maxHeadlineBytes)]
		text = errorWrapperPattern().ReplaceAllString(prefix, " ") + text[len(prefix):]
	}

	level := uint64(max(event.Level, timeline.Info)) // an echo of console.trace has the level of console.log
	result := fingerprint{exactKey: level, headlineKey: level, isWeb: event.Platform == devices.Web}
	if result.isWeb {
		result.exactKey = ^level
	}
	result.isVerbatim = event.Level != timeline.Error && !strings.Contains(text, `"[Getter]"`)
	const multiplier = 1099511628211
	headlineBytes := 0
	forEachWord(text[:findHeadlineEnd(text)], func(word string) {
		if headlineBytes < maxHeadlineBytes {
			word = word[:min(len(word), maxHeadlineBytes)]
			result.headlineKey = result.headlineKey*multiplier + hashWord(word)
			result.hasHeadline = true
			headlineBytes += len(word)
		}
	})
	orderedText, unorderedText, _ := strings.Cut(text, "{")
	addWord := func(word string) {
		hash := hashWord(word)
		result.exactKey += hash
		result.wordCount++
		result.wordSet[hash>>6&3] |= 1 << (hash & 63)
	}
	forEachWord(orderedText, func(word string) {
		result.exactKey *= multiplier
		addWord(word)
	})
	forEachWord(unorderedText, addWord)
	return result
}

// findHeadlineEnd returns the index from which the two renderings of a message can differ.
func findHeadlineEnd(text string) int {
	followsColon := false
	for i := range len(text) {
		suffix := text[i+1:]
		switch text[i] {
		case '{', '<', '"', '\n':
			return i
		case '\\':
			if strings.HasPrefix(suffix, "n") {
				return i
			}
		case '[': // an array, unless it is a tag such as "[auth]" or an echo's "[Error: message]"
			if suffix == "" || !unicode.IsLetter(rune(suffix[0])) || strings.HasPrefix(suffix, "undefined") {
				return i
			}
		case ':':
			followsColon = true
		case ']': // where the script's text continues with the error's stack
			if followsColon {
				return i
			}
		}
	}
	return len(text)
}

// forEachWord visits each run of letters, digits and non-ASCII bytes, except the type names that
// only one rendering writes.
func forEachWord(text string, visit func(word string)) {
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isWordByte(text[i]) {
			continue
		}
		switch word := text[start:i]; word {
		case "", "Error", "Map", "Set", "Promise", "Array", "Object", "object":
		default:
			visit(word)
		}
		if i+1 < len(text) && text[i] == '\\' && strings.IndexByte(`\nrt`, text[i+1]) >= 0 {
			i++
		}
		start = i + 1
	}
}

func hashWord(word string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(word))
	// FNV is almost linear in the last byte, so sums of unmixed hashes would collide.
	sum := hash.Sum64()
	sum = (sum ^ sum>>32) * 0x9e3779b97f4a7c15
	return sum ^ sum>>32
}

func isWordByte(b byte) bool {
	return b > unicode.MaxASCII || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// getSimilarity scores an echo and a delivered message with the same headlineKey, from 0 to 1. The score is negative
// if they cannot be the same message.
func getSimilarity(echo, delivered fingerprint) float64 {
	var sharedCount, echoCount, deliveredCount int
	for i := range echo.wordSet {
		sharedCount += bits.OnesCount64(echo.wordSet[i] & delivered.wordSet[i])
		echoCount += bits.OnesCount64(echo.wordSet[i])
		deliveredCount += bits.OnesCount64(delivered.wordSet[i])
	}
	hasOtherValues := delivered.isVerbatim && echo.wordCount == delivered.wordCount && echo.wordSet != delivered.wordSet
	isUnrelated := !echo.hasHeadline && 2*sharedCount < min(echoCount, deliveredCount)
	if hasOtherValues || isUnrelated || echo.isWeb && !delivered.isWeb {
		return -1
	}
	return float64(sharedCount) / float64(max(1, echoCount+deliveredCount-sharedCount))
}
