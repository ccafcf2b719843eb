package apierror

import (
	"regexp"
	"strings"

	"github.com/agnivade/levenshtein"
)

// FindNearest returns the choice with the smallest edit distance to word, or "" if choices is empty.
func FindNearest(word string, choices []string) string {
	const maxWordLength = 100 // the cost of the distance is the product of the two lengths
	word = strings.ToLower(word[:min(len(word), maxWordLength)])
	var bestChoice string
	var minDistance int
	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if bestChoice == "" || distance < minDistance {
			bestChoice = choice
			minDistance = distance
		}
	}
	return bestChoice
}

var safeShellArgPattern = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// QuoteShellArg quotes text as one argument of a POSIX shell command, such as Error.Next.
func QuoteShellArg(text string) string {
	if safeShellArgPattern.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
