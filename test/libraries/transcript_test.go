//go:build long && tools && linux

package libraries

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// ellipsis is a line of documented output that matches any number of omitted lines.
const ellipsis = "…"

// codeBlockPattern matches a fenced code block. Its groups are the language and the content.
var codeBlockPattern = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// variablePattern matches the parts of a line that differ between runs or machines.
var variablePattern = regexp.MustCompile(strings.Join([]string{
	`\d\d:\d\d:\d\d(\.\d+)?`,          // a time of day
	`\b(\d+m)?\d+(\.\d+)?( ms|s)\b`,   // a duration
	`\d{8}-\d{6}(-\w+)+`,              // an artifact's name
	`\b(web-)?[0-9a-f]{8,12}\b`,       // a commit or a browser's id
	`(\bpid |--since |\(\+|\be)\d+\b`, // a process, an event, a count of library frames, or an element's ref
	`-?\d+,-?\d+ \d+x\d+`,             // a rectangle, which depends on the installed fonts
}, "|"))

// documentedCommand is a command of a console block, with the lines of output that follow it.
type documentedCommand struct {
	commandLine string
	output      []string
}

// parseTranscript splits the content of a console block, which starts with "$ ", into its commands.
func parseTranscript(content string) (commands []documentedCommand) {
	for _, text := range strings.Split("\n"+strings.TrimSuffix(content, "\n"), "\n$ ")[1:] {
		lines := strings.Split(text, "\n")
		commands = append(commands, documentedCommand{lines[0], lines[1:]})
	}
	return commands
}

// matchOutput reports whether the lines of actual equal those of documented, except for omitted lines and variable parts.
// If so, it returns actual with the same lines omitted.
func matchOutput(documented, actual []string) (abridged []string, isMatch bool) {
	if len(documented) == 0 {
		return nil, len(actual) == 0
	}
	if documented[0] == ellipsis {
		for omittedCount := range len(actual) + 1 {
			if remainder, isMatch := matchOutput(documented[1:], actual[omittedCount:]); isMatch {
				return slices.Insert(remainder, 0, ellipsis), true
			}
		}
		return nil, false
	}
	if len(actual) == 0 || variablePattern.ReplaceAllString(documented[0], "?") != variablePattern.ReplaceAllString(actual[0], "?") {
		return nil, false
	}
	remainder, isMatch := matchOutput(documented[1:], actual[1:])
	return slices.Insert(remainder, 0, actual[0]), isMatch
}

func TestMatchOutput(t *testing.T) {
	actual := []string{"ready, pid 12 (3.5s)", "a", "b", `e7 text "1" 0,4 10x20`}
	for documented, expected := range map[string]bool{
		"ready, pid 345 (1m2s)\n…\n" + `e9 text "1" 0,5 12x20`: true,
		"…\na\n…\nb\n…":                 true,
		"…\n" + `e7 text "2" 0,4 10x20`: false,
		"…\nb\na\n…":                    false,
		"ready, pid 12 (3.5s)":          false,
		"a\n…":                          false,
	} {
		if _, isMatch := matchOutput(strings.Split(documented, "\n"), actual); isMatch != expected {
			t.Errorf("matchOutput(%q) = %t, expected %t", documented, isMatch, expected)
		}
	}
}

func TestVariablePartsAreIgnored(t *testing.T) {
	for documented, actual := range map[string]string{
		"04:00:04 at a.tsx:30:49 (+19 more)":    "13:59:00 at a.tsx:30:49 (+8 more)",
		"-- later errors: --since 72":           "-- later errors: --since 105",
		"web-de4d2e42a026 922d4194, in 376 ms":  "web-745a144f92eb 0706048a, in 117.0s",
		"artifacts/20270109-040202-222.diff.md": "artifacts/20270110-101010-98765.diff.md",
	} {
		if _, isMatch := matchOutput([]string{documented}, []string{actual}); !isMatch {
			t.Errorf("expected %q to match %q", documented, actual)
		}
	}
}
