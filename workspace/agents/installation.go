package agents

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/locks"
	"rnws/workspace/manifest"
)

// systemDirectories are on the PATH of a client that was opened from a desktop instead of a shell.
var systemDirectories = []string{"/usr/bin", "/bin"}

// installation describes how this rnws was installed. The clients' files are shared through git, so a command that is
// built from it must also work in other worktrees and for other users.
type installation struct {
	// command starts rnws if no projectBinary exists: "rnws", or npx with a package version.
	command []string
	// projectBinary is the worktree-relative path of node_modules/.bin/rnws, if rnws is a dependency of the repository.
	projectBinary string
	// searchDirectories contain the command and node on this machine. They are appended to the client's PATH.
	searchDirectories []string
	userHome          string
	isWindows         bool
}

func detectInstallation(worktreeRoot, workingDirectory string) (installation, error) {
	executablePath, err := os.Executable()
	if err != nil {
		return installation{}, err
	}
	userHome, _ := os.UserHomeDir() // without one, the directories stay absolute
	installed := installation{command: []string{"rnws"}, userHome: userHome, isWindows: runtime.GOOS == "windows"}
	commandPath := findPermanentCommand("rnws")
	// An npm package has its binary in bin, beside its package.json.
	packageManifest, err := manifest.Read(filepath.Dir(filepath.Dir(executablePath)))
	isNPMPackage := err == nil && strings.HasPrefix(packageManifest.Name, "rnws-")
	if isNPMPackage {
		installed.projectBinary = findProjectBinary(worktreeRoot, workingDirectory, executablePath)
	}
	switch {
	case installed.projectBinary != "" && isInstalledFromFile(filepath.Join(worktreeRoot, installed.projectBinary)):
	case isNPMPackage && (installed.projectBinary != "" || commandPath == "" && !isInstalledFromFile(executablePath)):
		installed.command = []string{"npx", "--yes", "--prefer-offline", "rnws@" + packageManifest.Version}
		commandPath = findPermanentCommand("npx")
	case commandPath == "":
		commandPath = executablePath
	}
	for _, path := range []string{commandPath, findPermanentCommand("node")} {
		directory := filepath.Dir(path)
		if path != "" && !slices.Contains(systemDirectories, directory) && !slices.Contains(installed.searchDirectories, directory) {
			installed.searchDirectories = append(installed.searchDirectories, directory)
		}
	}
	return installed, nil
}

// isInstalledFromFile reports whether the package that owns the outermost node_modules in path depends on rnws by a
// file or a URL. npx would then download another publisher's package of that name.
func isInstalledFromFile(path string) bool {
	installDirectory, _, _ := strings.Cut(filepath.ToSlash(path), "/node_modules/")
	installManifest, err := manifest.Read(filepath.FromSlash(installDirectory))
	if err != nil {
		return false
	}
	specifier := cmp.Or(installManifest.DevDependencies["rnws"], installManifest.Dependencies["rnws"])
	return strings.Contains(specifier, "/") || strings.HasPrefix(specifier, "file:") || strings.HasSuffix(specifier, ".tgz")
}

// findPermanentCommand returns the path of name on PATH, or "". It skips the directories that npx, Yarn and Bun add for
// one run, and resolves the link that fnm creates for one shell.
func findPermanentCommand(name string) string {
	for _, directory := range filepath.SplitList(os.Getenv("PATH")) {
		baseName := filepath.Base(directory)
		if !filepath.IsAbs(directory) || baseName == ".bin" || slices.ContainsFunc([]string{"xfs-", "yarn--", "bun-node-"}, func(prefix string) bool { return strings.HasPrefix(baseName, prefix) }) {
			continue
		}
		if strings.Contains(directory, "fnm_multishells") {
			directory, _ = filepath.EvalSymlinks(directory)
		}
		if path, err := exec.LookPath(filepath.Join(directory, name)); err == nil && directory != "" {
			return path
		}
	}
	return ""
}

// findProjectBinary returns the worktree-relative path of the package manager's link to rnws, or "" if executablePath
// is outside the worktree or has no link, as with Yarn's Plug'n'Play. The link is in the outermost node_modules that
// contains executablePath. pnpm and Bun create it in the workspace package that depends on rnws instead, so the
// ancestors of workingDirectory are searched too.
func findProjectBinary(worktreeRoot, workingDirectory, executablePath string) string {
	relativePath, err := filepath.Rel(worktreeRoot, executablePath)
	installDirectory, _, isInModules := strings.Cut("/"+filepath.ToSlash(relativePath), "/node_modules/")
	if err != nil || !filepath.IsLocal(relativePath) || !isInModules {
		return ""
	}
	directories := []string{"." + installDirectory}
	packageDirectory, _ := filepath.Rel(worktreeRoot, workingDirectory) // empty on an error, which is not a local path
	for ; filepath.IsLocal(packageDirectory) && packageDirectory != "."; packageDirectory = filepath.Dir(packageDirectory) {
		directories = append(directories, packageDirectory)
	}
	for _, directory := range directories {
		linkPath := filepath.Join(directory, "node_modules", ".bin", "rnws")
		if locks.FileExists(filepath.Join(worktreeRoot, linkPath)) {
			return filepath.ToSlash(linkPath)
		}
	}
	return ""
}

// buildCommand returns the command line of the MCP server. If directory is not empty, the server acts in it.
func (i installation) buildCommand(directory string) []string {
	args := []string{"mcp"}
	if directory != "" {
		args = append(args, "-C", directory)
	}
	switch {
	case i.isWindows: // a desktop program has the user's PATH, and only cmd runs npm's .cmd files
		return slices.Concat([]string{"cmd", "/c"}, i.command, args)
	case i.projectBinary == "" && len(i.searchDirectories) == 0:
		return slices.Concat(i.command, args)
	}
	// Clients expand ${NAME} themselves, so the script uses no braces.
	var statements []string
	if len(i.searchDirectories) > 0 {
		statements = append(statements, `export PATH="$PATH":`+i.formatSearchPath())
	}
	if i.projectBinary != "" && directory != "" {
		statements = append(statements, `cd "$3"`)
	}
	if i.projectBinary != "" {
		// A new worktree has no node_modules yet, and uses those of the main checkout.
		binary := `"$root"/` + apierror.QuoteShellArg(i.projectBinary)
		statements = append(statements, `for root in "$(git rev-parse --show-toplevel)" "$(git rev-parse --git-common-dir)/.." .`,
			`do [ -x `+binary+` ] && exec `+binary+` "$@"`, "done")
	}
	quotedCommand := make([]string, len(i.command))
	for index, arg := range i.command {
		quotedCommand[index] = apierror.QuoteShellArg(arg)
	}
	statements = append(statements, "exec "+strings.Join(quotedCommand, " ")+` "$@"`)
	return slices.Concat([]string{"/bin/sh", "-c", strings.Join(statements, "; "), "rnws"}, args)
}

// formatSearchPath returns searchDirectories as one shell word, with $HOME in place of the user's home directory.
func (i installation) formatSearchPath() string {
	quotedDirectories := make([]string, len(i.searchDirectories))
	for index, directory := range i.searchDirectories {
		quotedDirectories[index] = apierror.QuoteShellArg(directory)
		if relativePath, isInHome := strings.CutPrefix(directory, i.userHome+"/"); isInHome && i.userHome != "" {
			quotedDirectories[index] = `"$HOME"/` + apierror.QuoteShellArg(relativePath)
		}
	}
	return strings.Join(quotedDirectories, ":")
}
