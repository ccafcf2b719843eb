package maestro

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"
)

// backtrackingTimeout limits one match of a pattern that Go's linear-time engine cannot compile.
const backtrackingTimeout = time.Second

// pattern matches a text or an id. A string that is not a valid regular expression is matched literally.
type pattern struct {
	literal     string
	matchString func(string) bool // nil for a literal
	err         error             // set once a match has timed out
}

func compilePattern(text string) (*pattern, error) {
	result := &pattern{literal: text}
	if regexp.QuoteMeta(text) == text {
		return result, nil
	}
	_, err := syntax.Parse(text, syntax.Perl)
	if err == nil {
		if regex, err := regexp.Compile(`(?is)^(?:` + text + `)$`); err == nil { // after an unterminated \Q, the text is matched literally
			result.matchString = regex.MatchString
		}
		return result, nil
	}
	syntaxErr, ok := errors.AsType[*syntax.Error](err)
	if !ok || !isJavaOnlySyntax(syntaxErr) {
		return result, nil
	}
	regex, err := regexp2.Compile(`(?is)\A(?:` + text + `)\z`)
	if err != nil {
		return nil, fmt.Errorf("rnws cannot compile the pattern %.60q: %w", text, err)
	}
	regex.MatchTimeout = backtrackingTimeout
	result.matchString = func(value string) bool {
		if result.err != nil {
			return false
		}
		isMatch, err := regex.MatchString(value)
		if err != nil { // err quotes value, which may be secret
			result.err = fmt.Errorf("a pattern match exceeded the timeout of %s; remove the pattern's nested repetition", backtrackingTimeout)
		}
		return isMatch
	}
	return result, nil
}

func isJavaOnlySyntax(syntaxErr *syntax.Error) bool {
	return slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!", "(?>", `\1`, `\2`, `\3`, `\k`, `\u`, `\h`, `\R`, `\p{`}, func(prefix string) bool {
		return strings.HasPrefix(syntaxErr.Expr, prefix)
	})
}

func (p *pattern) matchesAny(values ...string) bool {
	isMatch := func(value string) bool {
		return strings.EqualFold(value, p.literal) || p.matchString != nil && p.matchString(value)
	}
	return slices.ContainsFunc(values, func(value string) bool {
		return value != "" && (isMatch(value) || strings.Contains(value, "\n") && isMatch(strings.ReplaceAll(value, "\n", " ")))
	})
}
