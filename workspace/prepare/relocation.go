package prepare

import (
	"bytes"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rnws/locks"
	"rnws/workspace"
)

// relocation maps paths of the checkout source to the checkout target.
type relocation struct{ source, target string }

// getRelativePath returns a path in source relative to it, with forward slashes.
func (r relocation) getRelativePath(path string) string {
	return strings.TrimPrefix(filepath.ToSlash(strings.TrimPrefix(path, r.source)), "/")
}

func (r relocation) getTargetPath(path string) string {
	return filepath.Join(r.target, r.getRelativePath(path))
}

// resolveLink returns the absolute path to which a link at linkPath with the content linkTarget points.
func resolveLink(linkPath, linkTarget string) string {
	if filepath.IsAbs(linkTarget) {
		return filepath.Clean(linkTarget)
	}
	return filepath.Join(filepath.Dir(linkPath), linkTarget)
}

// relocateLink returns the content for the copy of the link at linkPath, whose content is linkTarget.
func (r relocation) relocateLink(linkPath, linkTarget string) string {
	sourceDestination := resolveLink(linkPath, linkTarget)
	if filepath.IsAbs(linkTarget) && !workspace.IsWithin(sourceDestination, r.source) {
		if realDirectory, err := workspace.ResolvePath(filepath.Dir(sourceDestination)); err == nil && workspace.IsWithin(realDirectory, r.source) {
			sourceDestination = filepath.Join(realDirectory, filepath.Base(sourceDestination))
		}
	}
	newLinkPath := r.getTargetPath(linkPath)
	unchangedDestination := resolveLink(newLinkPath, linkTarget)
	switch {
	case !workspace.IsWithin(sourceDestination, r.source):
		// A relative link that leaves the checkout, as for "file:../library", is relative to each checkout if possible.
		if locks.FileExists(unchangedDestination) && !workspace.IsWithin(unchangedDestination, r.source) {
			return linkTarget
		}
		return sourceDestination
	case unchangedDestination == r.getTargetPath(sourceDestination):
		return linkTarget
	case filepath.IsAbs(linkTarget):
		return r.getTargetPath(sourceDestination)
	}
	relativePath, _ := filepath.Rel(filepath.Dir(newLinkPath), r.getTargetPath(sourceDestination)) // both are in target
	return relativePath
}

// relocateText returns content, of the source file at path, with each reference to source replaced by target, and
// whether there is one. It does not modify content.
func (r relocation) relocateText(path string, content []byte) (newContent []byte, hasPath bool) {
	encoders := []func(string) string{filepath.ToSlash}
	if runtime.GOOS == "windows" {
		encoders = append(encoders, filepath.FromSlash, func(path string) string { return strings.ReplaceAll(path, `\`, `\\`) })
	}
	newContent = content
	for _, encode := range encoders {
		source := []byte(encode(r.source))
		if bytes.Contains(newContent, source) {
			// A short path such as /app also occurs in published packages, for example as a route.
			isAmbiguous := strings.Count(filepath.ToSlash(r.source), "/") < 3 && isPackageFile(r.getRelativePath(path))
			newContent = replacePath(newContent, source, []byte(encode(r.target)), isAmbiguous)
		}
	}
	return newContent, !bytes.Equal(newContent, content)
}

// isPackageFile reports whether relativePath is in a package, as opposed to a file that the package manager generates.
func isPackageFile(relativePath string) bool {
	const separator = "node_modules/"
	index := strings.LastIndex(relativePath, separator)
	return index >= 0 && !strings.HasPrefix(relativePath[index+len(separator):], ".")
}

// replacePath replaces each occurrence of the path source that is not part of a longer name or of another path. If
// requiresModules is true, it only replaces those that continue with node_modules.
func replacePath(content, source, target []byte, requiresModules bool) []byte {
	var result []byte
	for {
		before, after, isFound := bytes.Cut(content, source)
		result = append(result, before...)
		if !isFound {
			return result
		}
		isEnd := len(after) == 0 || !isNameByte(after[0])
		isInTarget := len(target) > len(source) && bytes.HasPrefix(content[len(before):], target) // target is inside source
		isInModules := bytes.HasPrefix(bytes.TrimLeft(after, `/\`), []byte("node_modules"))
		if canPrecedePath(result) && isEnd && !isInTarget && (isInModules || !requiresModules) {
			result = append(result, target...)
		} else {
			result = append(result, source...)
		}
		content = after
	}
}

// canPrecedePath reports whether an absolute path can start at the end of text. In "http://app" and "${BASE}/app",
// "/app" is not one.
func canPrecedePath(text []byte) bool {
	hasSuffix := func(suffix string) bool { return bytes.HasSuffix(text, []byte(suffix)) }
	if slices.ContainsFunc([]string{":/", "}"}, hasSuffix) {
		return false
	}
	return len(text) == 0 || !isNameByte(text[len(text)-1]) || slices.ContainsFunc([]string{"-I", "-L", "-F"}, hasSuffix)
}

func isNameByte(value byte) bool {
	return value >= 0x80 || value >= '0' && value <= '9' || value >= 'a' && value <= 'z' || value >= 'A' && value <= 'Z' || strings.IndexByte("._-+@~", value) >= 0
}

// checkTargetIsPlainText returns an error if target, written into the script or JSON file at path, could be read as
// syntax. It ignores the directories that target shares with source, because the file already contains them.
func (r relocation) checkTargetIsPlainText(path string) error {
	commonDirectory := r.source
	for !workspace.IsWithin(r.target, commonDirectory) && commonDirectory != filepath.Dir(commonDirectory) {
		commonDirectory = filepath.Dir(commonDirectory)
	}
	newText := filepath.ToSlash(strings.TrimPrefix(r.target, commonDirectory))
	index := strings.IndexAny(newText, "\"'`$\\\r\n;&|<>")
	if index < 0 {
		return nil
	}
	return fmt.Errorf("%s contains the path of its checkout, and cannot be rewritten to a path with the character %q", r.getRelativePath(path), newText[index])
}
