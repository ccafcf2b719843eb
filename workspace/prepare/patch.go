package prepare

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"rnws/internal/lazy"
)

var hunkHeaderPattern = lazy.Regexp(`^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@`)

// patchedFile is the expected content of one file after a unified diff is applied.
type patchedFile struct {
	path      string
	isDeleted bool
	hunks     []string // the context and added lines of each hunk, as normalizeLines returns them
}

// normalizeLines returns text with a newline before and after each line, and without space at the end of a line.
func normalizeLines(text string) string {
	var result strings.Builder
	for line := range strings.Lines(text) {
		result.WriteString("\n" + strings.TrimRight(line, " \t\r\n"))
	}
	return result.String() + "\n"
}

func parsePatch(text string) (files []patchedFile) {
	var oldPath, hunk string
	oldCount, newCount := 0, 0 // the remaining lines of the current hunk
	for line := range strings.Lines(text) {
		if oldCount > 0 || newCount > 0 {
			if line[0] != '+' && line[0] != '\\' {
				oldCount--
			}
			if line[0] != '-' && line[0] != '\\' {
				newCount--
				hunk += strings.TrimSuffix(line[1:], "\n") + "\n"
			}
			if oldCount <= 0 && newCount <= 0 && hunk != "" {
				files[len(files)-1].hunks = append(files[len(files)-1].hunks, normalizeLines(hunk))
			}
			continue
		}
		line = strings.TrimRight(line, "\t\n")
		header := hunkHeaderPattern().FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "--- a/"):
			oldPath = strings.TrimPrefix(line, "--- a/")
		case line == "+++ /dev/null":
			files = append(files, patchedFile{path: oldPath, isDeleted: true})
		case strings.HasPrefix(line, "+++ b/"):
			files = append(files, patchedFile{path: strings.TrimPrefix(line, "+++ b/")})
		case header != nil && len(files) > 0:
			hunk = ""
			oldCount, newCount = parseLineCount(header[1]), parseLineCount(header[2])
		}
	}
	return files
}

func parseLineCount(text string) int {
	count, err := strconv.Atoi(text)
	if err != nil {
		return 1 // a hunk header omits the count 1
	}
	return count
}

// checkPatchApplied returns an error unless the files under directory contain the result of the patch at patchPath.
// It returns their paths.
func checkPatchApplied(patchPath, directory string) (patchedPaths []string, err error) {
	patchText, err := readText(patchPath)
	if err != nil {
		return nil, err
	}
	for _, file := range parsePatch(string(patchText)) {
		path := filepath.Join(directory, file.path)
		content, err := readText(path)
		if strings.Contains(file.path, "/android/build/") { // build output, which is in a patch by mistake and is not copied
			continue
		}
		isApplied := file.isDeleted == (err != nil)
		lines := normalizeLines(string(content))
		for _, hunk := range file.hunks {
			isApplied = isApplied && strings.Contains(lines, hunk)
		}
		if !isApplied {
			return nil, fmt.Errorf("the patch %s is not applied to %s", filepath.Base(patchPath), file.path)
		}
		patchedPaths = append(patchedPaths, path)
	}
	return patchedPaths, nil
}
