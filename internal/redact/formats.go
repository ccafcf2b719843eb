package redact

import (
	"bytes"
	"encoding/base64"
	"regexp"
	"strings"

	"rnws/internal/lazy"
)

// format is a credential that is recognizable without a name.
type format struct {
	keywords []string              // pattern runs only on text that contains one of these keywords
	pattern  func() *regexp.Regexp // the first capture group is the secret
	isSecret func(match string) bool
}

var formats = []format{
	{keywords: []string{"ate key-"}, pattern: lazy.Regexp(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.*?)(?:-----END|$)`)},
	{keywords: []string{"eyj"}, pattern: lazy.Regexp(`(eyJ[\w-]{6,}\.[\w-]{2,}(?:\.[\w-]+)*)`)},
	{keywords: []string{"bearer ", "bearer%20"}, pattern: lazy.Regexp(`(?i)\bbearer(?: +|%20)([\w.~+/=|:-]{5,}[\w=/+-])`), isSecret: isBearerToken},
	{keywords: []string{"basic "}, pattern: lazy.Regexp(`\bBasic ([A-Za-z0-9+/]{6,}={0,2})`), isSecret: isBasicCredential},
	{keywords: []string{"sk-"}, pattern: lazy.Regexp(`\b(sk-[\w-]{20,})`), isSecret: hasLongSegment},
	{
		keywords: []string{"_live_", "_test_", "_secret_", "whsec_"},
		pattern:  lazy.Regexp(`\b([sre]k_(?:live|test)_\w{10,}|(?:pi|seti|cs|src)_\w+_secret_\w{6,}|(?:whsec|sb_secret)_[\w-]{20,})`),
	},
	{
		keywords: []string{"ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "npm_", "xox", "akia", "asia", "sbp_", "shpat_", "hf_", "sg."},
		pattern: lazy.Regexp(`\b((?:gh[pousr]|github_pat)_[\w-]{20,}|glpat-[\w-]{20,}|(?:npm|sbp|shpat|hf)_[A-Za-z0-9]{32,}|` +
			`xox[abprs]-[\w-]{10,}|A[KS]IA[A-Z0-9]{16}|SG\.[\w-]{22}\.[\w-]{43})`),
	},
	{
		keywords: []string{"aiza", "ya29.", "gocspx-", "1//0", "amf-", ":apa91"},
		pattern:  lazy.Regexp(`\b(AIza[\w-]{35}|ya29\.[\w.-]{20,}|GOCSPX-[\w-]{20,}|(?:1//0|AMf-)[\w-]{40,}|[\w-]{11,}:APA91[\w-]{20,})`),
	},
	{keywords: []string{"prv9", "prv8", "nsec1"}, pattern: lazy.Regexp(`\b([xt]prv[89][A-Za-z0-9]{100,}|nsec1[a-z0-9]{58})`)},
	{keywords: []string{"pushtoken["}, pattern: lazy.Regexp(`Expo(?:nent)?PushToken\[([\w-]{10,})\]`)},
	{keywords: []string{"hooks.slack.com/"}, pattern: lazy.Regexp(`hooks\.slack\.com/services/\w+/\w+/(\w{20,})`)},
}

var urlPassword = format{pattern: lazy.Regexp(`://[^\s/:@"']*:([^\s/"']+)@`)}

func findFormatSpans(text string, keywords keywordSet) (spans []span) {
	for bit := 0; keywords != 0 && bit < len(formats); bit++ {
		if keywords.has(bit) {
			spans = formats[bit].appendSpans(spans, text)
		}
	}
	if hasUserInfo(text) {
		spans = urlPassword.appendSpans(spans, text)
	}
	return spans
}

func (f format) appendSpans(spans []span, text string) []span {
	for _, match := range f.pattern().FindAllStringSubmatchIndex(text, -1) {
		value := text[match[2]:match[3]]
		if !isRedacted(value) && (f.isSecret == nil || f.isSecret(value)) {
			spans = append(spans, span{start: match[2], end: match[3]})
		}
	}
	return spans
}

func isBearerToken(value string) bool {
	const minLengthWithoutDigits = 16
	return strings.ContainsAny(value, digits) || len(value) >= minLengthWithoutDigits && !isEnumeration(value)
}

// isBasicCredential reports whether value is "user:password" in base64.
func isBasicCredential(value string) bool {
	decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "=")) // a truncated value decodes partially
	return bytes.Contains(decoded, []byte(":")) && !bytes.ContainsFunc(decoded, func(r rune) bool { return r < ' ' || r == '\uFFFD' })
}

// hasLongSegment distinguishes a key from a slug, whose segments are words.
func hasLongSegment(value string) bool {
	const minLength = 16
	for segment := range strings.SplitSeq(value, "-") {
		if len(segment) >= minLength {
			return true
		}
	}
	return isRandom(value)
}

// hasUserInfo reports whether a URL in text has an @ before its path.
func hasUserInfo(text string) bool {
	for hasMore := strings.Contains(text, "@"); hasMore; {
		if _, text, hasMore = strings.Cut(text, "://"); hasMore {
			end := strings.IndexAny(text, "@/ ")
			if end >= 0 && text[end] == '@' {
				return true
			}
		}
	}
	return false
}
