package tail

import (
	"slices"
	"strings"

	"rnws/internal/lazy"
)

var progressBarPattern = lazy.Regexp(strings.Join([]string{
	`[▓░]{16} +[\d.]+% \( *\d+/\d+\)$`,                                  // Metro and Expo
	`Progress: resolved \d+, reused \d+, downloaded \d+(, added \d+)?$`, // pnpm, except its final line
	`^\[[#-]{3,}\] \d+/\d+$`,                                            // Yarn 1
	`^<[=-]{13}> \d+% [A-Z]+( \[[^\]]*\])?$`,                            // Gradle's rich console
	`^(\.+\d+%)+\.*$`,                                                   // the Gradle wrapper's download
	`^\[[= ]{10,}\] +\d+% `,                                             // Android's SDK manager, which Gradle runs
}, "|"))

// isProgressBar reports whether text is one frame of a progress bar. It searches for a cheap prefix of each pattern
// first, because it runs on every line of output.
func isProgressBar(text string) bool {
	isCandidate := strings.IndexAny(text, "[<.") == 0 || strings.Contains(text, "% (") || strings.Contains(text, "Progress: ")
	return isCandidate && progressBarPattern().MatchString(text)
}

// parseText returns the Line of raw, a line of plain output. If raw draws frames of a progress bar over each other with
// carriage returns, only its other text is retained.
func parseText(raw string) Line {
	if strings.Contains(raw, "\r") {
		isFrame := func(segment string) bool { return isProgressBar(sanitizeText(segment)) }
		segments := strings.Split(raw, "\r")
		if slices.ContainsFunc(segments, isFrame) {
			text := strings.TrimSpace(sanitizeText(strings.Join(slices.DeleteFunc(segments, isFrame), "\r")))
			if text != "" {
				return Line{Text: text}
			}
			return Line{Text: sanitizeText(raw), IsProgressBar: true}
		}
	}
	text := sanitizeText(raw)
	return Line{Text: text, IsProgressBar: isProgressBar(text)}
}
