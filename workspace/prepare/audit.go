package prepare

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/envlist"
	"rnws/internal/lazy"
	"rnws/internal/op"
)

// addonVersionPattern matches the entry point of an addon that works with one Node ABI. A Node-API addon has another.
var addonVersionPattern = lazy.Regexp(`node_register_module_v(\d+)`)

// checkAddons returns an error if the copy has a compiled addon that the target's Node cannot load.
func (p *dependencyProvider) checkAddons(ctx context.Context, copier *treeCopier) error {
	nodeVersion := ""
	for _, version := range copier.fileVersions {
		if filepath.Ext(version.path) != ".node" || !strings.HasSuffix(filepath.ToSlash(filepath.Dir(version.path)), "/build/Release") {
			continue
		}
		content, _ := os.ReadFile(version.path) // it was read for the copy
		match := addonVersionPattern().FindSubmatch(content)
		if match == nil {
			continue
		}
		if nodeVersion == "" {
			nodeVersion = p.getNodeABIVersion(ctx)
		}
		if nodeVersion != string(match[1]) {
			return fmt.Errorf("%s is built for Node ABI %s, but this worktree's Node has %s", copier.getRelativePath(version.path), match[1], nodeVersion)
		}
	}
	return nil
}

// getNodeABIVersion runs Node in the project, because version managers select the version by directory.
func (r Request) getNodeABIVersion(ctx context.Context) string {
	command := exec.CommandContext(ctx, envlist.LookPath(r.Environ, "node"), "--print", "process.versions.modules")
	command.Dir = r.Project.Root
	command.Env = r.Environ
	output, _ := command.Output() // without Node, the output is empty
	fields := append([]string{"none"}, strings.Fields(string(output))...)
	return fields[len(fields)-1] // a version manager may print a line before it
}

const (
	// installScriptsDuration is how long after the end of an install a changed file counts as the work of a script.
	installScriptsDuration = time.Minute
	// maxEditedFiles is the count above which the files are newer than the install because the tree was copied.
	maxEditedFiles = 100
)

var sourceCodeExtensions = []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".tsx", ".java", ".kt", ".swift", ".m", ".gradle"}

// reportEditedFiles warns of source files that were changed in the source after its install, as for debugging or by a
// patch that no longer exists. It sets modification times so that the same holds for the copy.
func (p *dependencyProvider) reportEditedFiles(ctx context.Context, source installSource, copier *treeCopier) {
	// npm ignores its record of an install if a package's directory is newer.
	now := time.Now()
	_ = os.Chtimes(filepath.Join(p.target.root, source.completionPath), now, now) // without it, npm reads every package
	info, err := os.Stat(filepath.Join(source.root, source.completionPath))
	if err != nil {
		return
	}
	installEndTime := info.ModTime()
	if !p.target.usesPatchPackage() {
		installEndTime = installEndTime.Add(installScriptsDuration)
	}
	var editedPaths []string
	for _, version := range copier.fileVersions {
		if version.modTime.After(installEndTime) && slices.Contains(sourceCodeExtensions, filepath.Ext(version.path)) &&
			!slices.Contains(source.patchedPaths, version.path) && !strings.Contains(filepath.ToSlash(version.path), "/.cache/") {
			editedPaths = append(editedPaths, source.getRelativePath(version.path))
		}
	}
	if len(editedPaths) == 0 || len(editedPaths) > maxEditedFiles {
		return
	}
	slices.Sort(editedPaths)
	for _, path := range editedPaths {
		_ = os.Chtimes(filepath.Join(p.target.checkout, path), now, now.Add(installScriptsDuration+time.Second)) // only a later warning depends on it
	}
	op.Warn(ctx, "the copy includes files that were changed in %s after its install: %s", source.source, formatPaths(editedPaths))
}
