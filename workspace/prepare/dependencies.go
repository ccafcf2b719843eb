package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/gitbase"
	"rnws/workspace/manifest"
)

// Method is the way in which node_modules was created.
type Method string

// Values of Method.
const (
	MethodClone   Method = "clone" // with copy-on-write
	MethodCopy    Method = "copy"
	MethodInstall Method = "install" // the package manager's offline, frozen install
)

// DependenciesResult describes the node_modules directories that were created.
type DependenciesResult struct {
	Method      Method   `json:"method"`
	Source      string   `json:"source" redact:"-"`      // the checkout whose install matches
	Directories []string `json:"directories" redact:"-"` // relative to the install root
	FileCount   int      `json:"files,omitempty"`
	Command     string   `json:"command,omitempty"` // set for MethodInstall
}

// String returns the result as one line.
func (r DependenciesResult) String() string {
	if r.Method == MethodInstall {
		return fmt.Sprintf("installed %s with %s", formatPaths(r.Directories), r.Command)
	}
	verb := map[Method]string{MethodClone: "cloned", MethodCopy: "copied"}[r.Method]
	return fmt.Sprintf("%s %s from %s, %s", verb, formatPaths(r.Directories), r.Source, textfmt.FormatCount(r.FileCount, "file"))
}

// offlineInstallArguments are those of the package managers that install from their store faster than a copy.
var offlineInstallArguments = map[workspace.PackageManager][]string{
	workspace.PNPM: {"install", "--offline", "--frozen-lockfile"},
	workspace.Bun:  {"install", "--offline", "--frozen-lockfile"},
}

// hasEntries reports whether path is anything but a missing path or an empty directory.
func hasEntries(path string) bool {
	info, err := os.Lstat(path)
	if err != nil || !info.IsDir() {
		return err == nil
	}
	directory, err := os.Open(path)
	if err != nil {
		return true
	}
	defer directory.Close()
	names, _ := directory.Readdirnames(1) // the error is io.EOF for an empty directory
	return len(names) > 0
}

// provideDependencies creates a missing node_modules. It returns nil if there is one, or if no source matches.
func (r Request) provideDependencies(ctx context.Context) (result *DependenciesResult, err error) {
	modulesPath := filepath.Join(r.getInstallRoot(), modulesName)
	// While a staging area exists, node_modules may be incomplete.
	if !entryExists(stagingArea{installRoot: r.getInstallRoot()}.getPath()) && (hasEntries(modulesPath) || len(r.Sources.Checkouts) == 0) {
		return nil, nil
	}
	err = r.useStagingArea(ctx, func(staging stagingArea) error {
		if hasEntries(modulesPath) {
			return nil
		}
		provider := dependencyProvider{Request: r, staging: staging}
		result, err = provider.trySources(ctx)
		return err
	})
	return result, err
}

// A dependencyProvider creates node_modules for one install root.
type dependencyProvider struct {
	Request
	staging         stagingArea
	target          installTarget
	hasTriedInstall bool
}

func (p *dependencyProvider) trySources(ctx context.Context) (*DependenciesResult, error) {
	p.target = installTarget{lockfile: lockfile{root: p.getInstallRoot()}, checkout: p.Project.Worktree}
	checkouts := slices.DeleteFunc(slices.Clone(p.Sources.Checkouts), func(checkout string) bool {
		return !hasEntries(filepath.Join(p.target.getSourceRoot(checkout), modulesName))
	})
	if len(checkouts) == 0 || entryExists(filepath.Join(p.target.root, ".pnp.cjs")) {
		return nil, nil
	}
	targetLockfile, err := readLockfile(p.Project.PackageManager, p.target.root)
	if err != nil {
		op.Warn(ctx, "node_modules was not taken from another worktree: %v", err)
		return nil, nil
	}
	p.target.lockfile = targetLockfile
	p.target.manifests = readPackageManifests(p.target.root)

	var reasons []string
	for _, checkout := range checkouts {
		result, err := p.useSource(ctx, checkout)
		// A full disk and a canceled call would fail for every source.
		if err == nil || ctx.Err() != nil || apierror.From(err).Code == apierror.DiskFull {
			return result, cmp.Or(context.Cause(ctx), err)
		}
		reasons = append(reasons, fmt.Sprintf("%s: %v", checkout, err))
	}
	const maxReasons = 3
	if len(reasons) > maxReasons {
		reasons = append(reasons[:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	op.Warn(ctx, "node_modules for this %s was not taken from another worktree. %s", p.target.name, strings.Join(reasons, "; "))
	return nil, nil
}

func (p *dependencyProvider) useSource(ctx context.Context, checkout string) (*DependenciesResult, error) {
	source, err := p.target.inspectSource(checkout)
	if err != nil {
		return nil, err
	}
	directories, err := p.selectDirectories(ctx, source)
	if err != nil {
		return nil, err
	}
	if p.shouldInstall(source) && len(directories) == len(source.directories) {
		p.hasTriedInstall = true
		result, err := p.installOffline(ctx, source)
		if err == nil || ctx.Err() != nil || !source.isVerified {
			return result, err
		}
		op.ReportProgress(ctx, "the offline install failed: %s", textfmt.FirstLine(err.Error()))
	}
	if !source.isVerified {
		return nil, fmt.Errorf("its install %w against the binary %s", errUnverifiable, p.target.name)
	}
	return p.copyDirectories(ctx, source, directories)
}

// selectDirectories returns the node_modules directories of source that the target lacks.
func (p *dependencyProvider) selectDirectories(ctx context.Context, source installSource) ([]string, error) {
	directories := slices.DeleteFunc(slices.Clone(source.directories), func(directory string) bool {
		path := filepath.Join(p.target.root, directory)
		parent, err := workspace.ResolvePath(filepath.Dir(path))
		return hasEntries(path) || err != nil || !workspace.IsWithin(parent, p.target.root)
	})
	if !entryExists(filepath.Join(p.target.checkout, ".git")) {
		return directories, nil
	}
	// Without git, the directories are assumed to be untracked.
	output, _ := gitbase.Repository{Directory: p.target.root, Environ: p.Environ}.RunGit(ctx, "ls-files", "-z", "--", ":(glob)**/"+modulesName+"/**")
	for _, trackedPath := range gitbase.SplitPaths(output) {
		if slices.Contains(directories, getModulesDirectory(trackedPath)) {
			return nil, fmt.Errorf("the copy would write the tracked file %s", trackedPath)
		}
	}
	return directories, nil
}

// shouldInstall reports whether the package manager is faster than a copy of source, and writes only node_modules.
func (p *dependencyProvider) shouldInstall(source installSource) bool {
	hasScripts := p.target.containsManifest(func(packageManifest *manifest.Manifest) bool { return getInstallScripts(packageManifest) != "" })
	if p.RunInstall == nil || p.hasTriedInstall || offlineInstallArguments[p.target.manager] == nil || hasScripts || source.mayEditConfig {
		return false
	}
	return !source.isVerified || !supportsCloning(filepath.Join(source.root, manifest.FileName), p.staging.getPath("probe"))
}

// supportsCloning reports whether the file at sourcePath can be cloned to probePath.
func supportsCloning(sourcePath, probePath string) bool {
	defer locks.RemoveFile(probePath) //nolint:errcheck // the staging area is removed too
	if cloneTree(sourcePath, probePath) {
		return true
	}
	copier := &treeCopier{relocation: relocation{sourcePath, sourcePath}}
	return copier.copyFile(sourcePath, probePath, false) == nil && copier.hasCloned.Load()
}

func (p *dependencyProvider) installOffline(ctx context.Context, source installSource) (*DependenciesResult, error) {
	args := offlineInstallArguments[p.target.manager]
	result := &DependenciesResult{Method: MethodInstall, Source: source.source, Command: string(p.target.manager) + " " + strings.Join(args, " ")}
	op.ReportProgress(ctx, "running %s", result.Command)
	var missingDirectories []string
	for _, directory := range listSortedKeys(p.target.manifests) {
		directory = strings.TrimPrefix(directory+"/"+modulesName, "./")
		if !hasEntries(filepath.Join(p.target.root, directory)) {
			missingDirectories = append(missingDirectories, directory)
		}
	}
	err := p.staging.beginChange(missingDirectories)
	if err == nil {
		err = p.RunInstall(ctx, args...)
	}
	if err == nil && source.isVerified {
		_, err = p.target.verifyInstall(p.target.root)
	}
	if err != nil {
		return nil, errors.Join(err, p.staging.undoChange())
	}
	result.Directories = slices.DeleteFunc(missingDirectories, func(directory string) bool { return !hasEntries(filepath.Join(p.target.root, directory)) })
	return result, p.staging.commitChange()
}

// isCacheEntry reports whether the entry at path, in node_modules, is a cache or build output of the source checkout.
func isCacheEntry(path string, entry fs.DirEntry) bool {
	isCache := entry.Name() == ".cache" || strings.HasPrefix(entry.Name(), ".vite")
	return isCache && filepath.Base(filepath.Dir(path)) == modulesName || isBuildOutput(path, entry)
}

func (p *dependencyProvider) copyDirectories(ctx context.Context, source installSource, directories []string) (*DependenciesResult, error) {
	op.ReportProgress(ctx, "copying node_modules from %s", source.source)
	stagedRoot := p.staging.getPath("modules")
	getStagedPath := func(index int) string { return filepath.Join(stagedRoot, strconv.Itoa(index)) }
	defer os.RemoveAll(stagedRoot)
	copier, err := copyConsistently(source.relocation, p.staging, isCacheEntry, stagedRoot, func(copier *treeCopier) error {
		err := os.Mkdir(stagedRoot, 0o700)
		for index := 0; err == nil && index < len(directories); index++ {
			err = copier.copyDirectory(ctx, filepath.Join(source.root, directories[index]), getStagedPath(index))
		}
		if err == nil { // an install may have run in the source between the first inspection and the copy
			_, err = p.target.inspectSource(source.source)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := p.checkAddons(ctx, copier); err != nil {
		return nil, err
	}
	if err := p.staging.publishDirectories(directories, getStagedPath); err != nil {
		return nil, err
	}
	p.reportEditedFiles(ctx, source, copier)
	copier.warnOfBinaryPaths(ctx)
	result := &DependenciesResult{Method: MethodCopy, Source: source.source, Directories: directories, FileCount: len(copier.fileVersions)}
	if copier.hasCloned.Load() {
		result.Method = MethodClone
	}
	return result, nil
}
