package workspace

import (
	"path/filepath"
	"strings"

	"rnws/internal/apierror"
)

// Errors of project selection.
var (
	ErrProjectNotFound  = apierror.Define("PROJECT_NOT_FOUND", "No app has the requested name or path, or the working directory contains no app.", "rnws ls")
	ErrProjectAmbiguous = apierror.Define("PROJECT_AMBIGUOUS", "More than one app matches. Select one with --project.", "select one with --project; rnws ls lists them")
)

// query is a parsed project selector.
type query struct {
	dir      string // real path
	isPath   bool   // the selector was a path, so only apps under dir match
	name     string
	worktree string
}

func parseQuery(dir, selector string) (parsedQuery query, err error) {
	selector = strings.TrimSpace(selector)
	parsedQuery.isPath = filepath.IsAbs(selector) || strings.HasPrefix(selector, ".") ||
		strings.Contains(filepath.ToSlash(selector), "/") && !strings.Contains(selector, "@")
	switch {
	case filepath.IsAbs(selector):
		dir = selector
	case parsedQuery.isPath:
		dir = filepath.Join(dir, selector)
	case selector != "":
		// The first character may be the @ of a package's scope.
		parsedQuery.name = selector
		name, worktree, _ := strings.Cut(selector[1:], "@")
		if worktree != "" {
			parsedQuery.name = selector[:1] + name
			parsedQuery.worktree = worktree
		}
	}
	parsedQuery.dir, err = resolveDirectory(dir)
	return parsedQuery, err
}

// selectProject returns the project that matches the query. It scans other worktrees only if the result depends on
// them.
func (s *scanner) selectProject(selector query) (Project, error) {
	currentCheckout := s.findCheckout(selector.dir)
	if selector.worktree != "" {
		return s.selectInWorktree(selector, currentCheckout)
	}
	scan := s.scanCheckout(currentCheckout, selector.dir)
	if project, ok := scan.findEnclosingProject(selector.dir); ok && selector.name == "" {
		return project, project.err
	}
	matches := selector.filterMatches(scan.listCandidates())
	if len(matches) > 0 {
		return selector.requireSingleMatch(matches)
	}
	workspace := s.discoverProjects(selector.dir)
	matches = selector.filterMatches(workspace.ListLocalProjects())
	if len(matches) > 0 {
		return selector.requireSingleMatch(matches)
	}
	return Project{}, selector.newNotFoundError(workspace)
}

func (s *scanner) selectInWorktree(selector query, currentCheckout checkout) (Project, error) {
	var candidates []Project
	for _, worktree := range s.listWorktrees(currentCheckout) {
		if worktree.matchesName(selector.worktree) {
			candidates = append(candidates, s.scanCheckout(worktree, selector.dir).listCandidates()...)
		}
	}
	matches := selector.filterMatches(candidates)
	if len(matches) > 0 {
		return selector.requireSingleMatch(matches)
	}
	workspace := s.discoverProjects(selector.dir)
	candidates = filterProjects(workspace.Projects, func(project Project) bool { return checkout{root: project.Worktree}.matchesName(selector.worktree) })
	matches = selector.filterMatches(candidates)
	if len(matches) > 0 {
		return selector.requireSingleMatch(matches)
	}
	return Project{}, selector.newNotFoundError(workspace)
}

func (q query) filterMatches(projects []Project) []Project {
	if q.name != "" {
		return filterByName(projects, q.name)
	}
	return filterProjects(projects, func(project Project) bool { return !q.isPath || IsWithin(project.Root, q.dir) })
}

func (q query) requireSingleMatch(matches []Project) (Project, error) {
	if len(matches) == 1 {
		return matches[0], matches[0].err
	}
	choices := listFullNames(matches)
	return Project{}, ErrProjectAmbiguous.New("%d apps match: %s", len(choices), formatNameList(choices)).
		WithNext("select an app, for example: --project %s", apierror.QuoteShellArg(choices[0])).WithDetail("choices", choices)
}

func (q query) newNotFoundError(workspace *Workspace) error {
	choices := listFullNames(workspace.Projects)
	message := "there is no Expo or React Native app in " + q.dir
	requestedName := q.name + "@" + filepath.Base(workspace.CurrentWorktree)
	if q.worktree != "" {
		requestedName = q.name + "@" + q.worktree
	}
	if q.name != "" {
		message = "there is no project " + requestedName[:min(len(requestedName), 200)]
	}
	if len(workspace.Warnings) > 0 {
		message += " (" + workspace.Warnings[0] + ")"
	}
	if len(choices) == 0 {
		return ErrProjectNotFound.New("%s", message).WithNext("change to the app's directory, or pass --project PATH").WithDetail("choices", choices)
	}
	return ErrProjectNotFound.New("%s; the choices are %s", message, formatNameList(choices)).
		WithNext("select an app, for example: --project %s", apierror.QuoteShellArg(apierror.FindNearest(requestedName, choices))).WithDetail("choices", choices)
}

func listFullNames(projects []Project) []string {
	names := make([]string, len(projects))
	for i, project := range projects {
		names[i] = project.FullName()
	}
	return names
}

func formatNameList(names []string) string {
	const maxListedNames = 12
	if len(names) > maxListedNames {
		return strings.Join(names[:maxListedNames], ", ") + " and more (see rnws ls)"
	}
	return strings.Join(names, ", ")
}
