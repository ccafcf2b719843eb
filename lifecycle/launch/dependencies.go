package launch

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/locks"
	"rnws/workspace"
)

// NewInstallPlan returns a plan that is only valid for running the package manager. Unlike NewPlan, it does not require
// the watch folders, which may be in node_modules.
func NewInstallPlan(project workspace.Project, options Options) *Plan {
	return &Plan{Options: options, Project: project, Env: mergeEnvironment(options.Environ, project.Config.Env)}
}

// GetInstallRoot returns the directory in which the package manager installs.
func (p *Plan) GetInstallRoot() string { return cmp.Or(p.Project.InstallRoot, p.Project.Root) }

// DescribeInstall returns the install command and its directory, for messages.
func (p *Plan) DescribeInstall() string {
	return fmt.Sprintf("%s install in %s", p.GetPackageManager(), p.GetInstallRoot())
}

func (p *Plan) newDependenciesMissingError(packages []string, detail string) error {
	const maxListedPackages = 5
	names := strings.Join(packages[:min(len(packages), maxListedPackages)], ", ")
	if len(packages) > maxListedPackages {
		names += fmt.Sprintf(" and %d more", len(packages)-maxListedPackages)
	}
	return ErrDependenciesMissing.New("%s is missing %s, so it needs %s%s", p.Project.Name, names, p.DescribeInstall(), detail).
		WithDetail("packages", packages).WithNext("run %s, or rnws up --install", p.DescribeInstall())
}

// DiagnoseStartFailure returns ErrDependenciesMissing if the message of err, a failed start, names an uninstalled
// dependency or a command that was not found. Otherwise it returns err.
func (p *Plan) DiagnoseStartFailure(err error) error {

	var manifest struct{ Dependencies, DevDependencies map[string]any }
	data, _ := os.ReadFile(filepath.Join(p.Project.Root, "package.json"))
	_ = json.Unmarshal([]byte(strings.TrimPrefix(string(data), "\ufeff")), &manifest) // the package manager has already reported an invalid package.json
	missingPackages := slices.Concat(slices.Sorted(maps.Keys(manifest.Dependencies)), slices.Sorted(maps.Keys(manifest.DevDependencies)))
	missingPackages = slices.DeleteFunc(missingPackages, func(name string) bool { return p.resolveModulePath(name) != "" })

	errorPatterns := []string{"not found", "not recognized", "Couldn't find the node_modules"}
	for _, name := range missingPackages {
		errorPatterns = append(errorPatterns, "'"+name, `"`+name, " "+name)
	}
	if len(missingPackages) == 0 || !slices.ContainsFunc(errorPatterns, func(pattern string) bool { return strings.Contains(err.Error(), pattern) }) {
		return err
	}
	return p.newDependenciesMissingError(missingPackages, ": "+err.Error())
}

// listModuleDirectories returns the node_modules directories in Node's resolution order.
func listModuleDirectories(root string) []string {
	var directories []string
	for dir := root; ; dir = filepath.Dir(dir) {
		directories = append(directories, filepath.Join(dir, "node_modules"))
		if dir == filepath.Dir(dir) {
			return directories
		}
	}
}

// resolveModulePath returns path under the nearest node_modules that contains it, or "".
func (p *Plan) resolveModulePath(path string) string {
	for _, directory := range listModuleDirectories(p.Project.Root) {
		candidate := filepath.Join(directory, filepath.FromSlash(path))
		if locks.FileExists(candidate) {
			return candidate
		}
	}
	return ""
}
