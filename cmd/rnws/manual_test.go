package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"rnws/supervisor/operations"
)

// readManual returns the text of each page of the manual by its path.
func readManual(t *testing.T) map[string]string {
	t.Helper()
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("expected pages in docs, got error %v", err)
	}
	pages := map[string]string{}
	for _, path := range append(paths, "../../README.md", "../../CHANGELOG.md") {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		pages[filepath.Clean(path)] = strings.ReplaceAll(string(content), "\r\n", "\n")
	}
	return pages
}

func TestManualLinksResolve(t *testing.T) {
	headingPattern := regexp.MustCompile(`(?m)^#+ (.+)$`)
	punctuationPattern := regexp.MustCompile(`[^\w -]`)
	linkPattern := regexp.MustCompile(`\]\(([^):#]*)(#[^)]+)?\)`) // relative links only
	pages := readManual(t)
	anchors := map[string]bool{}
	for path, text := range pages {
		for _, heading := range headingPattern.FindAllStringSubmatch(text, -1) {
			anchors[path+"#"+strings.ReplaceAll(strings.ToLower(punctuationPattern.ReplaceAllString(heading[1], "")), " ", "-")] = true
		}
	}
	for path, text := range pages {
		for _, link := range linkPattern.FindAllStringSubmatch(text, -1) {
			targetPath, fragment := path, link[2]
			if link[1] != "" {
				targetPath = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(targetPath); err != nil || fragment != "" && !anchors[targetPath+fragment] {
				t.Errorf("%s links to %s%s, which does not exist", path, link[1], fragment)
			}
		}
	}
}

func TestManualUsesExistingCommandsAndFlags(t *testing.T) {
	// A command is inline code, or a line of a code block up to its comment or the next command.
	commandPattern := regexp.MustCompile("`rnws ([a-z][^`\n]*)`|(?m:^\\$ rnws ([^#;|\n]+))|(?m:^rnws ([^#;&|\n]+)(?:  #|$))")
	flagPattern := regexp.MustCompile(`^--([a-z-]+)`)
	codePattern := regexp.MustCompile("(?ms)^```(?:sh|console)\n.*?^```$|`rnws [^`\n]*`")
	goBlockPattern := regexp.MustCompile("(?ms)^```go\n.*?^```$") // the contributor's guide declares an example command
	root := (&cli{printer: &printer{}}).newRootCommand(operations.All)
	root.InitDefaultCompletionCmd()
	for path, text := range readManual(t) {
		code := strings.Join(codePattern.FindAllString(goBlockPattern.ReplaceAllString(text, ""), -1), "\n")
		for _, match := range commandPattern.FindAllStringSubmatch(code, -1) {
			commandLine := strings.Join(match[1:], "")
			args := splitExample(commandLine)
			command, _, err := root.Find(args)
			if err != nil {
				t.Errorf("%s: rnws %s: %v", path, commandLine, err)
				continue
			}
			command.InitDefaultHelpFlag()
			for _, arg := range args {
				if flag := flagPattern.FindStringSubmatch(arg); flag != nil && command.Flag(flag[1]) == nil {
					t.Errorf("%s: rnws %s: %s has no flag %s", path, commandLine, command.CommandPath(), arg)
				}
			}
		}
	}
}
