package cache

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"rnws/internal/lazy"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

// maxInputFiles is far above the file count of any real configuration.
const maxInputFiles = 500

// maxTextBytes is the length of an input that is scanned as text. A larger file is data, such as a video.
const maxTextBytes = 4 << 20

// Glob patterns of the input files, applied in the project root and in each of its ancestors in the worktree.
var (
	lockfileGlobs   = []string{"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "patches/*"}
	configFileGlobs = []string{"package.json", "app.json", "tsconfig*.json", "*.config.*", ".babelrc*", ".env*", ".browserslistrc"}
)

var (
	configScriptPattern     = lazy.Regexp(`^((babel|metro|app)\.config\.|\.babelrc)`)
	referencePattern        = lazy.Regexp(`(require\(\s*|resolve\(\s*|from\s+)?["'` + "`" + `]([\w@./-]+)["'` + "`]")
	variableNamePattern     = lazy.Regexp(`\b[A-Z][A-Z0-9_]+\b`)
	implicitVariablePattern = lazy.Regexp(`^(EXPO_|BABEL_|APP_|NODE_ENV$)`)
)

// inputs are the files and variables that can change Metro's output for a module without changing its cache key.
type inputs struct {
	project      workspace.Project
	digests      map[string]string // keyed by path in the worktree
	variables    map[string]bool   // identifiers in the files that may be environment variable names
	lastModified time.Time         // latest mtime of the files that a running Metro may read again
}

// readInputs hashes the inputs of project. It returns an error if the project's cache must neither be seeded nor be
// used as a seed.
func readInputs(project workspace.Project) (*inputs, error) {
	result := &inputs{project: project, digests: map[string]string{}, variables: map[string]bool{}}
	if err := result.addPackages(); err != nil {
		return nil, err
	}
	hasLockfile := false
	for _, dir := range result.project.ListRootAndAncestors() {
		for _, file := range globFiles(dir, lockfileGlobs) {
			hasLockfile = hasLockfile || filepath.Dir(file) == dir
			if _, err := result.addFile(file); err != nil {
				return nil, err
			}
		}
		for _, file := range globFiles(dir, configFileGlobs) {
			if err := result.addConfigFile(file, configScriptPattern().MatchString(filepath.Base(file))); err != nil {
				return nil, err
			}
		}
	}
	if !hasLockfile {
		return nil, errors.New("it has no lockfile")
	}
	return result, nil
}

func globFiles(dir string, globs []string) (files []string) {
	for _, glob := range globs {
		names, _ := fs.Glob(os.DirFS(dir), glob) // the patterns are well formed
		for _, name := range names {
			file := filepath.Join(dir, name)
			if isFile(file) {
				files = append(files, file)
			}
		}
	}
	return files
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// addPackages verifies that the framework's packages are installed inside the worktree. Expo Router's entry contains the
// relative path from node_modules to the routes, so a shared node_modules would resolve to another worktree's routes.
func (in *inputs) addPackages() error {
	findOtherWorktree := in.project.NewOtherWorktreeFinder()
	names := []string{"expo", "expo-router"}
	if in.project.Kind == workspace.Bare {
		names[0] = "react-native"
	}
	for _, name := range names {
		dir := in.findInstalledPackage(name)
		if dir == "" && name != names[0] {
			continue
		}
		if !workspace.IsWithin(dir, in.project.Worktree) || findOtherWorktree(dir) != "" {
			return errors.New("its node_modules is outside its worktree")
		}
		in.digests[in.getRelativePath(dir)] = name
	}
	return nil
}

// findInstalledPackage returns the real path of the package name in the nearest node_modules, or "".
func (in *inputs) findInstalledPackage(name string) string {
	for _, dir := range in.project.ListRootAndAncestors() {
		if resolved, err := filepath.EvalSymlinks(filepath.Join(dir, "node_modules", name)); err == nil {
			return resolved
		}
	}
	return ""
}

func (in *inputs) getRelativePath(path string) string {
	relativePath, _ := filepath.Rel(in.project.Worktree, path) // both paths are absolute
	return filepath.ToSlash(relativePath)
}

// addFile records the digest of file and returns its first maxTextBytes+1 bytes.
func (in *inputs) addFile(file string) ([]byte, error) {
	if len(in.digests) >= maxInputFiles {
		return nil, fmt.Errorf("its configuration references more than %d files", maxInputFiles)
	}
	reader, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	digest := sha256.New()
	text, err := io.ReadAll(io.TeeReader(io.LimitReader(reader, maxTextBytes+1), digest))
	if err == nil {
		_, err = io.Copy(digest, reader)
	}
	in.digests[in.getRelativePath(file)] = fmt.Sprintf("%x", digest.Sum(nil))
	return text, err
}

// addConfigFile records file. If isScript is true, it also records the worktree's files that the script references.
func (in *inputs) addConfigFile(file string, isScript bool) error {
	if in.digests[in.getRelativePath(file)] != "" && !isScript {
		return nil
	}
	content, err := in.addFile(file)
	if err != nil {
		return err
	}
	if isScript && len(content) > maxTextBytes {
		return fmt.Errorf("its %s is larger than %d MB", in.getRelativePath(file), maxTextBytes>>20)
	}
	text := string(content)
	if info, err := os.Stat(file); err == nil && info.ModTime().After(in.lastModified) && filepath.Base(file) != manifest.FileName {
		in.lastModified = info.ModTime()
	}
	for _, identifier := range variableNamePattern().FindAllString(text, -1) {
		in.variables[identifier] = true
	}
	if !isScript {
		return nil
	}
	for _, match := range referencePattern().FindAllStringSubmatch(text, -1) {
		referencedFile := in.resolveReference(filepath.Dir(file), match[2], match[1] != "")
		if referencedFile != "" && in.digests[in.getRelativePath(referencedFile)] == "" {
			if err := in.addConfigFile(referencedFile, slices.Contains(scriptExtensions, filepath.Ext(referencedFile))); err != nil {
				return err
			}
		}
	}
	return nil
}

var scriptExtensions = []string{".js", ".cjs", ".mjs", ".ts"}

// resolveReference returns the file that the string literal name in a script refers to, or "" if there is none or the
// lockfile covers it. A directory is resolved only if it is imported or is a package; in an alias it is the app's
// source code.
func (in *inputs) resolveReference(baseDir, name string, isImported bool) string {
	path := filepath.Join(baseDir, name)
	if !strings.HasPrefix(name, ".") {
		parts := strings.Split(name, "/")
		packageNameLength := min(1+strings.Count(parts[0], "@"), len(parts))
		packageDir := in.findInstalledPackage(filepath.Join(parts[:packageNameLength]...))
		if packageDir == "" {
			return ""
		}
		path = filepath.Join(packageDir, filepath.Join(parts[packageNameLength:]...))
		isImported = true
	}
	if slices.Contains(strings.Split(in.getRelativePath(path), "/"), "node_modules") {
		return ""
	}
	stems := []string{path}
	if isImported {
		if packageManifest, err := manifest.Read(path); err == nil && packageManifest.Main != "" {
			stems = append(stems, filepath.Join(path, packageManifest.Main))
		}
		stems = append(stems, filepath.Join(path, "index"))
	}
	for _, stem := range stems {
		for _, extension := range append([]string{"", ".json"}, scriptExtensions...) {
			if isFile(stem + extension) {
				return stem + extension
			}
		}
	}
	return ""
}

// FilterBuildVariables returns the entries of environ that project's configuration files or its bundle may read.
func FilterBuildVariables(project workspace.Project, environ []string) []string {
	in := &inputs{project: project, digests: map[string]string{}, variables: map[string]bool{}}
	for _, dir := range in.project.ListRootAndAncestors() {
		for _, file := range globFiles(dir, configFileGlobs) {
			_ = in.addConfigFile(file, configScriptPattern().MatchString(filepath.Base(file))) // an unreadable file names no variable
		}
	}
	return in.filterEnvironment(environ)
}

// filterEnvironment returns the entries of environ that the inputs may read.
func (in *inputs) filterEnvironment(environ []string) []string {
	return slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isConfigured := in.project.Config.Env[name]
		return !isConfigured && !in.variables[name] && !implicitVariablePattern().MatchString(name)
	})
}

// hashEnvironment returns a digest of the start command and of the variables that the inputs may read.
func (in *inputs) hashEnvironment(environ []string) string {
	relevantEntries := in.filterEnvironment(environ)
	// The preload keys the modules that may inline a placeholder's value, so only the templates must be equal.
	for i, entry := range relevantEntries {
		name, _, _ := strings.Cut(entry, "=")
		if template, ok := in.project.Config.EnvTemplates[name]; ok {
			relevantEntries[i] = name + "=" + template
		}
	}
	slices.Sort(relevantEntries)
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", in.project.Config.Start, relevantEntries)))
}
