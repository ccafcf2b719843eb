package agents

import (
	_ "embed"
	"errors"
	"strings"
)

//go:embed skills/rnws/SKILL.md
var skillText string

// splitSkill returns the skill's YAML front matter, and the guide that follows it after an empty line.
func splitSkill() (frontMatter, guide string) {
	frontMatter, guide, _ = strings.Cut(strings.ReplaceAll(skillText, "\r\n", "\n"), "\n\n")
	return frontMatter + "\n", guide
}

const (
	guideStartMarker = "<!-- rnws:start (rnws init rewrites all from here to rnws:end) -->"
	guideEndMarker   = "<!-- rnws:end -->"
)

// newGuideTransform returns a transform that appends or replaces the marked guide section. A new file starts with
// header.
func newGuideTransform(header string) transform {
	return func(text, eol string) (string, error) {
		_, guide := splitSkill()
		section := guideStartMarker + "\n" + guide + guideEndMarker
		if text == "" {
			text = header
		}
		startIndex := strings.Index(text, guideStartMarker)
		endIndex := strings.Index(text, guideEndMarker)
		switch {
		case startIndex < 0 && endIndex < 0:
			return appendParagraph(text, section+"\n", eol), nil
		case startIndex < 0 || endIndex < startIndex || strings.Count(text, guideStartMarker) > 1:
			return "", errors.New("expected exactly one pair of the markers rnws:start and rnws:end")
		default:
			return text[:startIndex] + strings.ReplaceAll(section, "\n", eol) + text[endIndex+len(guideEndMarker):], nil
		}
	}
}
