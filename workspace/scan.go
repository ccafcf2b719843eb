package workspace

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// Scan limits for directories that no workspace glob, include pattern or working directory selects.
const (
	maxDepth          = 6 // levels below the root of a checkout or monorepo
	maxDepthInPackage = 2 // levels below any other package, as in examples/basic
	maxDirectories    = 50_000
)

var (
	generatedDirectories = []string{"dist", "build", "coverage", "Pods", "DerivedData", "vendor", "__fixtures__", "__tests__"}
	sourceDirectories    = []string{"src", "lib", "android", "ios", "macos", "windows", "assets"}
)

// scanResult contains the apps and nested checkouts of one checkout.
type scanResult struct {
	checkout
	projects        []Project
	nestedCheckouts []checkout // other checkouts inside this one
	warnings        []string

	// invalidApps are not listed, but remain candidates so that a call for one does not select another app.
	invalidApps []Project

	scanner        *scanner
	targetDir      string     // scanned regardless of the limits
	index          *scanIndex // if set, only the directories that lead to its results are visited
	settings       rootSettings
	directoryCount int
}

func (s *scanner) scanCheckout(worktree checkout, targetDir string) *scanResult {
	scan := &scanResult{checkout: worktree, scanner: s, targetDir: targetDir}
	scan.visitRoot()
	scan.identifyProjects()
	return scan
}

func (s *scanResult) visitRoot() {
	root := s.scanner.scanDirectory(s.root, nil)
	s.settings = s.scanner.readRootSettings(root)
	s.visitDirectory(root, maxDepth)
	if s.directoryCount > maxDirectories {
		s.addWarning(fmt.Errorf("%s: stopped searching after %d directories; run rnws closer to the apps, or exclude some directories", s.root, maxDirectories))
	}
	s.addWarning(s.settings.err)
}

// identifyProjects sets each project's branch, commit, worktree name and unique name.
func (s *scanResult) identifyProjects() {
	if len(s.projects) == 0 {
		return
	}
	branch, commit := s.scanner.readHead(s.checkout)
	name := getWorktreeName(s.root, s.scanner.listWorktrees(s.checkout))
	for i := range s.projects {
		project := &s.projects[i]
		project.Branch = branch
		project.Commit = commit
		project.WorktreeName = name
	}
	s.makeNamesUnique()
}

func (s *scanResult) addWarning(err error) {
	if err != nil && !slices.Contains(s.warnings, err.Error()) {
		s.warnings = append(s.warnings, err.Error())
	}
}

// visitDirectory scans dir recursively. It does not follow symlinks, because a project is identified by its real path.
func (s *scanResult) visitDirectory(dir *directory, remainingDepth int) {
	s.directoryCount++
	s.addProject(dir)
	isInPackage := !dir.isMonorepo() && (dir.kind != "" || dir.manifest != nil && dir.parent != nil)
	if isInPackage {
		remainingDepth = maxDepthInPackage
	} else if dir.isMonorepo() {
		remainingDepth = maxDepth
	}
	for _, entry := range dir.entries {
		name := entry.Name()
		if !entry.IsDir() || name == "node_modules" || name == ".git" || dir.isBaseCheckout(name) {
			continue
		}
		path := dir.joinPath(name)
		if s.index != nil && !s.index.leadsToResult(path) {
			continue
		}
		isWithinLimits := remainingDepth > 0 && s.directoryCount <= maxDirectories && name[0] != '.' &&
			!slices.Contains(generatedDirectories, name) && (!isInPackage || !slices.Contains(sourceDirectories, name))
		if s.settings.exclude.matches(getRelativePath(s.root, path)) || !isWithinLimits && !s.isExplicitlyIncluded(dir, path) {
			continue
		}
		child := s.scanner.scanDirectory(path, dir)
		worktree, isCheckout := s.detectNestedCheckout(child)
		if isCheckout {
			s.nestedCheckouts = append(s.nestedCheckouts, worktree)
		} else {
			s.visitDirectory(child, remainingDepth-1)
		}
	}
}

func (s *scanResult) isExplicitlyIncluded(parent *directory, path string) bool {
	if IsWithin(s.targetDir, path) || s.settings.include.matchesPrefix(getRelativePath(s.root, path)) {
		return true
	}
	for ancestor := parent; ancestor != nil; ancestor = ancestor.parent {
		if ancestor.workspaceGlobs.matchesPrefix(getRelativePath(ancestor.path, path)) {
			return true
		}
	}
	return false
}

func (s *scanResult) detectNestedCheckout(dir *directory) (checkout, bool) {
	if dir.hasAnyEntry(".git") {
		if worktree, ok := s.scanner.readGitCheckout(dir.path); ok {
			return worktree, true
		}
	}
	root := dir
	for root.parent != nil {
		root = root.parent
	}
	isInPlainDirectory := !root.hasAnyEntry(".git") && !root.isStandalone()
	return checkout{root: dir.path}, isInPlainDirectory && dir.isStandalone()
}

func (s *scanResult) addProject(dir *directory) {
	for _, err := range dir.readErrors {
		s.addWarning(err)
	}
	if dir.isInvalidApp() {
		configErr := ErrConfigInvalid.New("%w", dir.readErrors[0]).WithNext("fix the app's package.json")
		s.invalidApps = append(s.invalidApps, Project{Name: filepath.Base(dir.path), Root: dir.path, Worktree: s.root, commonGitDir: s.commonDir, err: configErr})
	}
	if dir.kind == "" && dir.manifest != nil && s.settings.include.containsLiteral(getRelativePath(s.root, dir.path)) {
		dir.kind = s.scanner.detectKind(dir)
	}
	if dir.kind == "" || dir.parent == nil && s.settings.exclude.containsLiteral("") {
		return
	}
	installRoot := dir.findInstallRoot()
	project := Project{
		Root: dir.path, Kind: dir.kind, PackageManager: installRoot.detectPackageManager(),
		Worktree: s.root, IsLinked: s.isLinked(), InstallRoot: installRoot.path,
		StartScript: dir.manifest.Scripts["start"], commonGitDir: s.commonDir,
	}
	project.Config, project.err = s.scanner.loadAppConfig(dir, s.settings)
	if err := project.resolveServices(); err != nil && project.err == nil {
		project.err = newConfigError(findConfigDirectory(dir.path, s.root), err)
	}
	s.addWarning(project.err)

	// An app at the worktree root is named after the main checkout, so that it has the same name in every worktree.
	dirName := filepath.Base(dir.path)
	if dir.parent == nil && s.isLinked() {
		dirName = filepath.Base(s.scanner.listWorktrees(s.checkout)[0].root)
	}
	unscopedName := dir.manifest.Name[strings.LastIndex(dir.manifest.Name, "/")+1:]
	project.Name = cmp.Or(project.Config.Name, sanitizeName(unscopedName), sanitizeName(dirName), "app")
	project.aliases = []string{project.Name, dir.manifest.Name, dirName}
	s.projects = append(s.projects, project)
}
