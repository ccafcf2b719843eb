package fingerprint

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"rnws/devices/internal/artifact"
	"rnws/internal/lazy"
)

const (
	// maxTextBytes is the size of the largest script that is searched for variables and paths.
	maxTextBytes = 16 << 20
	// timestampResolution is that of the coarsest file system. A write this soon after another may leave a file's
	// version unchanged.
	timestampResolution = 2 * time.Second
)

// fileVersion changes whenever a file is written or replaced.
type fileVersion struct{ Size, ModifiedNanos, ChangedNanos int64 }

// fileSummary is what a scan needs from the content of one version of a file.
type fileSummary struct {
	Version  fileVersion
	IsRecent bool   `json:",omitempty"` // read within timestampResolution of a write, and so not reusable
	Digest   string // empty if the file has no content that matters

	Variables  []string `json:",omitempty"` // the environment variables that the file reads
	References []string `json:",omitempty"` // the relative paths that it mentions
	IsPlugin   bool     `json:",omitempty"` // it is a config plugin
}

var (
	// variablePattern matches a read of the environment in JavaScript, Gradle, Ruby, CMake and a manifest's placeholder.
	variablePattern  = lazy.Regexp(`(?:process\.env\??\.?|System\.env\.?|getenv(?:\(\))?|environmentVariable|ENV(?:\.fetch)?)[(\[{]?\s*\\?["']?([A-Z][A-Z0-9_]+)\b`)
	referencePattern = lazy.Regexp(`\.\.?/[\w@.+/-]*\w|["']\.env[\w.]*["']`)
	// A script that destructures process.env names its variables elsewhere.
	destructuringPattern = lazy.Regexp(`\{([^{}]*)\}\s*=\s*process\.env`)
	identifierPattern    = lazy.Regexp(`\b([A-Z][A-Z0-9_]+)\b`)

	// ignoredLinePatterns match the lines that differ between machines or worktrees without changing the app.
	ignoredLinePatterns = map[string]func() *regexp.Regexp{
		"local.properties": lazy.Regexp(`(?m)^\s*([#!].*|(sdk|ndk|cmake)\.dir\s*=.*)?(\n|\z)`),
		"Podfile.lock":     lazy.Regexp(`(?m)^(  \S+|PODFILE CHECKSUM): [0-9a-f]{40}\r?\n`),
	}
)

func isJavaScript(name string) bool {
	switch filepath.Ext(name) {
	case ".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".map", ".flow":
		return true
	}
	return false
}

func isBuildScript(name string) bool {
	switch filepath.Ext(name) {
	case ".gradle", ".kts", ".cmake", ".podspec", ".rb", ".pbxproj", ".xcconfig":
		return true
	}
	return name == "Podfile" || name == "CMakeLists.txt"
}

func newFileVersion(info fs.FileInfo) fileVersion {
	return fileVersion{info.Size(), info.ModTime().UnixNano(), getChangeNanos(info)}
}

// summarizeFile reads the file at path, whose version was read just before.
func summarizeFile(path string, version fileVersion) (summary fileSummary, err error) {
	summary = fileSummary{Version: version, IsRecent: time.Since(time.Unix(0, version.ModifiedNanos)).Abs() < timestampResolution}
	name := filepath.Base(path)
	ignoredLinePattern := ignoredLinePatterns[name]
	if version.Size > maxTextBytes || ignoredLinePattern == nil && !isBuildScript(name) && !isJavaScript(name) {
		summary.Digest, err = artifact.HashFile(path)
		return summary, err
	}
	content, err := os.ReadFile(path)
	text := string(content)
	if ignoredLinePattern != nil {
		if text = ignoredLinePattern().ReplaceAllString(text, ""); text != "" {
			summary.Digest = hashText(text)
		}
		return summary, err
	}
	summary.Digest = hashText(text)
	slashPath := filepath.ToSlash(path)
	summary.IsPlugin = isJavaScript(name) && strings.Contains(text, "config-plugins") && !strings.Contains(slashPath, modulesSegment+"@expo/")
	if summary.IsPlugin || isBuildScript(name) || !isInstalledFile(slashPath) {
		summary.Variables = findVariables(text)
	}
	if !isInstalledFile(slashPath) {
		for _, match := range referencePattern().FindAllString(text, -1) {
			summary.References = append(summary.References, strings.Trim(match, `"'`))
		}
		slices.Sort(summary.References)
		summary.References = slices.Compact(summary.References)
	}
	return summary, err
}

// findVariables returns the sorted names of the environment variables that the script text reads.
func findVariables(text string) (names []string) {
	matches := variablePattern().FindAllStringSubmatch(text, -1)
	for _, match := range destructuringPattern().FindAllStringSubmatch(text, -1) {
		matches = append(matches, identifierPattern().FindAllStringSubmatch(match[1], -1)...)
	}
	for _, match := range matches {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return slices.Compact(names)
}
