package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// sanitizeName makes text valid as the name part of a selector, and distinguishable from a path or a flag.
func sanitizeName(text string) string {
	return strings.Trim(strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || r == '.' || r == '_' {
			return r
		}
		return '-'
	}, text), ".-")
}

// makeNamesUnique renames apps with equal names to their relative paths. A configured name takes precedence over an
// inferred one.
func (s *scanResult) makeNamesUnique() {
	s.renameDuplicates(func(project Project, duplicates []Project) string {
		configuredProjects := slices.DeleteFunc(slices.Clone(duplicates), func(duplicate Project) bool { return duplicate.Config.Name == "" })
		if project.Config.Name != "" && len(configuredProjects) == 1 {
			return project.Name
		}
		if project.Config.Name != "" {
			s.addWarning(fmt.Errorf("%s: the name %q is also used by another project", getConfigPath(project.Root), project.Name))
		}
		return cmp.Or(sanitizeName(project.getRelativeRoot()), project.Name+"-root")
	})
	s.renameDuplicates(func(project Project, _ []Project) string {
		return project.Name + "-" + ShortHash(project.getRelativeRoot())[:6]
	})
}

// renameDuplicates sets the name of each project that has a duplicate name to the result of getNewName.
func (s *scanResult) renameDuplicates(getNewName func(project Project, duplicates []Project) string) {
	projectsByName := map[string][]Project{}
	for _, project := range s.projects {
		projectsByName[strings.ToLower(project.Name)] = append(projectsByName[strings.ToLower(project.Name)], project)
	}
	for i, project := range s.projects {
		duplicates := projectsByName[strings.ToLower(project.Name)]
		if len(duplicates) > 1 {
			s.projects[i].Name = getNewName(project, duplicates)
		}
	}
}

// filterByName returns the projects with name, or if there is none, those with that alias. The comparison is
// case-insensitive.
func filterByName(projects []Project, name string) []Project {
	equalsName := func(text string) bool { return strings.EqualFold(text, name) }
	exactMatches := filterProjects(projects, func(project Project) bool { return equalsName(project.Name) })
	if len(exactMatches) > 0 {
		return exactMatches
	}
	return filterProjects(projects, func(project Project) bool { return slices.ContainsFunc(project.aliases, equalsName) })
}

func filterProjects(projects []Project, predicate func(Project) bool) []Project {
	var matches []Project
	for _, project := range projects {
		if predicate(project) {
			matches = append(matches, project)
		}
	}
	return matches
}
