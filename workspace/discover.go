package workspace

import (
	"os"
	"path/filepath"
	"slices"

	"rnws/internal/apierror"
)

// Workspace is the set of projects that can be selected from one directory.
type Workspace struct {
	Projects        []Project // the current worktree's projects are first
	Warnings        []string  // one message per file that could not be read
	CurrentWorktree string    // real path of the worktree that contains the directory

	dir          string
	commonGitDir string
	invalidApps  []Project
}

// Discover returns the apps in all worktrees of the repository that contains dir and of the repositories under dir.
// Outside git, it returns the apps under dir and in the enclosing package workspace.
func Discover(dir string) (*Workspace, error) { return (&scanner{}).discoverFromPath(dir) }

// DiscoverInWorktree is Discover without the other worktrees of the repository that contains dir.
func DiscoverInWorktree(dir string) (*Workspace, error) {
	return (&scanner{skipsOtherWorktrees: true}).discoverFromPath(dir)
}

func (s *scanner) discoverFromPath(dir string) (*Workspace, error) {
	dir, err := resolveDirectory(dir)
	if err != nil {
		return nil, err
	}
	return s.discoverProjects(dir), nil
}

// Load returns the project whose root directory is root.
func Load(root string) (Project, error) {
	root, err := resolveDirectory(root)
	if err != nil {
		return Project{}, err
	}
	var dirScanner scanner
	if project, ok := dirScanner.scanCheckout(dirScanner.findCheckout(root), root).findEnclosingProject(root); ok && project.Root == root {
		return project, project.err
	}
	return Project{}, ErrProjectNotFound.New("%s is not an Expo or React Native app", root).WithNext("rnws ls")
}

// ListNearbyProjects returns the apps under the scanned directory and the app that contains it, each with its copies
// in other worktrees. It returns all projects if there is no such app, or if the directory is the worktree root.
func (w *Workspace) ListNearbyProjects() []Project {
	nearbyProjects := filterProjects(w.Projects, func(project Project) bool { return IsWithin(project.Root, w.dir) })
	if enclosingProject, ok := findInnermostProject(w.Projects, w.dir); ok && enclosingProject.Worktree == w.CurrentWorktree {
		nearbyProjects = append(nearbyProjects, enclosingProject)
	}
	if len(nearbyProjects) == 0 || w.dir == w.CurrentWorktree {
		return w.Projects
	}
	type appKey struct{ commonGitDir, relativeRoot string }
	getAppKey := func(project Project) appKey {
		if project.commonGitDir == "" {
			return appKey{relativeRoot: project.Root}
		}
		return appKey{project.commonGitDir, project.getRelativeRoot()}
	}
	selectedApps := map[appKey]bool{}
	for _, project := range nearbyProjects {
		selectedApps[getAppKey(project)] = true
	}
	return filterProjects(w.Projects, func(project Project) bool { return selectedApps[getAppKey(project)] })
}

// ListLocalProjects returns the apps of the current worktree and of other repositories under the scanned directory,
// including those whose package.json is invalid.
func (w *Workspace) ListLocalProjects() []Project {
	return filterProjects(slices.Concat(w.Projects, w.invalidApps), func(project Project) bool {
		return project.Worktree == w.CurrentWorktree || IsWithin(project.Root, w.dir) && (project.commonGitDir == "" || project.commonGitDir != w.commonGitDir)
	})
}

func (s *scanner) discoverProjects(dir string) *Workspace {
	currentCheckout := s.findCheckout(dir)
	workspace := &Workspace{CurrentWorktree: currentCheckout.root, dir: dir, commonGitDir: currentCheckout.commonDir}
	completedScans := s.scanOtherWorktrees(currentCheckout, dir)
	queue := []checkout{currentCheckout}
	visitedCheckouts := map[checkout]bool{}
	var checkoutsWithProjects []checkout
	for ; len(queue) > 0; queue = queue[1:] {
		worktree := queue[0]
		if visitedCheckouts[worktree] || s.skipsOtherWorktrees && worktree != currentCheckout && worktree.commonDir != "" && worktree.commonDir == currentCheckout.commonDir {
			continue
		}
		visitedCheckouts[worktree] = true
		scan := completedScans[worktree]
		if scan == nil {
			scan = s.scanCheckout(worktree, dir)
		}
		workspace.Projects = append(workspace.Projects, scan.projects...)
		workspace.invalidApps = append(workspace.invalidApps, scan.invalidApps...)
		workspace.Warnings = append(workspace.Warnings, scan.warnings...)
		queue = append(queue, s.listWorktrees(worktree)...)
		queue = append(queue, slices.DeleteFunc(scan.nestedCheckouts, func(nestedCheckout checkout) bool { return !IsWithin(nestedCheckout.root, dir) })...)
		if len(scan.projects) > 0 {
			checkoutsWithProjects = append(checkoutsWithProjects, worktree)
		}
	}
	// Worktrees of different repositories can have the same directory name.
	for _, worktree := range checkoutsWithProjects {
		name := getWorktreeName(worktree.root, checkoutsWithProjects)
		for i, project := range workspace.Projects {
			if project.Worktree == worktree.root && len(name) > len(project.WorktreeName) {
				workspace.Projects[i].WorktreeName = name
			}
		}
	}
	return workspace
}

func (s *scanResult) findEnclosingProject(dir string) (Project, bool) {
	return findInnermostProject(s.listCandidates(), dir)
}

func (s *scanResult) listCandidates() []Project { return slices.Concat(s.projects, s.invalidApps) }

func findInnermostProject(projects []Project, dir string) (match Project, ok bool) {
	for _, project := range projects {
		if IsWithin(dir, project.Root) && len(project.Root) > len(match.Root) {
			match = project
			ok = true
		}
	}
	return match, ok
}

// resolveDirectory resolves symlinks and letter case in path. For a file it returns the parent directory.
func resolveDirectory(path string) (string, error) {
	realPath, err := filepath.Abs(path)
	if err == nil {
		realPath, err = ResolvePath(realPath)
	}
	if err != nil {
		return "", ErrProjectNotFound.New("directory %.300s does not exist", apierror.QuoteShellArg(path)).WithNext("rnws ls")
	}
	if info, err := os.Stat(realPath); err == nil && !info.IsDir() {
		return filepath.Dir(realPath), nil
	}
	return realPath, nil
}
