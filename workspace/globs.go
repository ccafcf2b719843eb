package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globs match directories by slash-separated relative path. A leading "!" negates a pattern.
type globs []glob

type glob struct {
	pattern   string
	isNegated bool
}

func parseGlobs(patterns []string) globs {
	parsed := make(globs, len(patterns))
	for i, pattern := range patterns {
		pattern, isNegated := strings.CutPrefix(strings.TrimSpace(pattern), "!")
		parsed[i] = glob{strings.TrimPrefix(path.Clean(strings.ReplaceAll(pattern, `\`, "/")), "/"), isNegated}
	}
	return parsed
}

func (g globs) matches(dir string) bool {
	isMatch := false
	for _, element := range g {
		if doublestar.MatchUnvalidated(element.pattern, path.Clean(dir)) {
			if element.isNegated {
				return false
			}
			isMatch = true
		}
	}
	return isMatch
}

// containsLiteral reports whether a pattern equals the path dir.
func (g globs) containsLiteral(dir string) bool {
	return slices.Contains(g, glob{pattern: path.Clean(dir)})
}

// matchesPrefix reports whether dir is a match or an ancestor of a possible match. "**" is ignored, because it would
// make the scan enter every build directory.
func (g globs) matchesPrefix(dir string) bool {
	depth := strings.Count(dir, "/") + 1
	return slices.ContainsFunc(g, func(element glob) bool {
		segments := strings.Split(element.pattern, "/")
		return !element.isNegated && len(segments) >= depth && !slices.Contains(segments[:depth], "**") &&
			doublestar.MatchUnvalidated(strings.Join(segments[:depth], "/"), dir)
	})
}
