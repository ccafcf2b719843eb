// Package launch builds the command and the environment that start a project's Metro.
package launch

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/process"
	"rnws/workspace"
)

// Plan is the validated input of one Metro start. It contains the caller's environment, so it is never written to
// disk.
type Plan struct {
	Options
	Project         workspace.Project
	AllWatchFolders []string            // real paths of the requested and the configured watch folders
	Env             process.Environment // the caller's environment with the project's variables applied
}

// NewPlan validates options and combines them with the configuration of project.
func NewPlan(project workspace.Project, options Options) (*Plan, error) {
	project = project.WithServicePorts(options.ServicePorts)
	plan := &Plan{Options: options, Project: project, Env: mergeEnvironment(options.Environ, project.Config.Env)}
	if plan.GetRequestedPort() < 0 || plan.GetRequestedPort() > ports.MaxPort {
		return nil, apierror.InvalidInput.New("invalid port %d", plan.GetRequestedPort()).WithNext("specify a port from 1 to %d", ports.MaxPort)
	}
	if plan.Timeout < 0 {
		return nil, apierror.InvalidInput.New("the timeout %s is negative", plan.Timeout).WithNext("specify a positive duration such as 90s")
	}
	if !slices.Contains([]workspace.PackageManager{workspace.NPM, workspace.Yarn, workspace.PNPM, workspace.Bun}, plan.GetPackageManager()) {
		return nil, apierror.InvalidInput.New("%q is not a package manager", plan.GetPackageManager()).WithNext("specify npm, yarn, pnpm or bun")
	}
	for _, directory := range slices.Concat(options.WatchFolders, project.Config.WatchFolders) {
		realPath, _ := workspace.ResolvePath(directory)
		if info, err := os.Stat(realPath); err != nil || !info.IsDir() || !filepath.IsAbs(directory) {
			return nil, apierror.InvalidInput.New("the watch folder %s is not a directory", directory).WithNext("create the directory, or correct the watch folder path")
		}
		plan.AllWatchFolders = append(plan.AllWatchFolders, realPath)
	}
	plan.WatchFolders = plan.AllWatchFolders[:len(options.WatchFolders)]
	return plan, nil
}

// GetRequestedPort returns the port from the options or the project config, or 0.
func (p *Plan) GetRequestedPort() int { return cmp.Or(p.Port, p.Project.Config.Port) }

// GetPackageManager returns the requested package manager, or else the project's.
func (p *Plan) GetPackageManager() workspace.PackageManager {
	return cmp.Or(p.PackageManager, p.Project.PackageManager, workspace.NPM)
}

// getStartScript returns the shell command that starts Metro, or "" to run the project's CLI directly.
func (p *Plan) getStartScript() string {
	return strings.TrimSpace(cmp.Or(p.Project.Config.Start, p.Project.StartScript))
}

// getCLI returns the name of the package that runs Metro, and the path of its executable under node_modules.
func (p *Plan) getCLI() (packageName, program string) {
	if p.Project.Kind == workspace.Expo {
		return "expo", "expo/bin/cli"
	}
	return "react-native", "react-native/cli.js"
}

// CheckCLIInstalled fails if the start needs a CLI that is not installed, which would fail or make npx download it.
// The dependencies of any other script are unknown until it runs.
func (p *Plan) CheckCLIInstalled() error {
	packageName, program := p.getCLI()
	if p.Install || p.resolveModulePath(program) != "" {
		return nil
	}
	if p.getStartScript() == "" || strings.Contains(p.getStartScript(), packageName+" start") && p.resolveModulePath(".bin/"+packageName) == "" {
		return p.newDependenciesMissingError([]string{packageName}, "")
	}
	return nil
}

// BuildCommand returns the command that starts Metro, and its description for logs.
func (p *Plan) BuildCommand(env process.Environment, port int, lan bool) (*exec.Cmd, string, error) {
	root := p.Project.Root
	script := p.getStartScript()
	var argv []string
	packageName, program := p.getCLI()
	switch {
	case script == "":
		argv = append([]string{"node", p.resolveModulePath(program), "start"}, buildArguments(packageName+" start", port, lan, p.ResetCache)...)
	case p.Project.Config.Start != "":
		commandLine := strings.Join(append([]string{script}, buildArguments(script, port, lan, p.ResetCache)...), " ")
		return NewProjectCommand(commandLine, root, env), "the configured start command", nil
	case p.GetPackageManager() == workspace.NPM: // the other package managers would forward the "--"
		argv = append([]string{"npm", "run", "start", "--"}, buildArguments(script, port, lan, p.ResetCache)...)
	default:
		argv = append([]string{string(p.GetPackageManager()), "run", "start"}, buildArguments(script, port, lan, p.ResetCache)...)
	}
	cmd, err := env.NewCommand(root, argv[0], argv[1:]...)
	return cmd, strings.Join(argv, " "), err
}

// NewProjectCommand returns a shell command that runs in directory and, like a package script, finds the programs of
// the installed packages.
func NewProjectCommand(commandLine, directory string, env process.Environment) *exec.Cmd {
	for _, moduleDirectory := range slices.Backward(listModuleDirectories(directory)) {
		env = env.PrependPath(filepath.Join(moduleDirectory, ".bin"))
	}
	cmd := NewShellCommand(commandLine)
	cmd.Dir = directory
	cmd.Env = env
	return cmd
}

var (
	// opaqueScriptPattern matches a script whose last command is not Metro or would misinterpret Metro's arguments: a
	// pipeline, a group, or a runner of other scripts.
	opaqueScriptPattern = lazy.Regexp(`(^|[^|])\|[^|]|\s&(\s|$)|\s#|[;)}]$|\b(fi|done|esac)$|\b(expo|react-native) start\b.*(&&|;|\|\|)|` +
		`\b(npm (run|start)|npm-run-all2?|run-[ps]|concurrently|turbo|(ba|z)?sh -c)\b[^&;]*$`)
	// taskRunnerPattern matches a script whose last command would consume Metro's arguments, or forward them to a
	// program that may not be Metro.
	taskRunnerPattern = lazy.Regexp(`(^|[\s/;&])(g?make|just|task|mise|moonx?|lerna|lage|rushx?|wireit|conc|mprocs|yarn|pnpm|bun|npm|node --run|nx (run-many|affected))(\s[^&;]*)?$`)
	// cliStartPattern matches a script whose last command is the CLI's start subcommand.
	cliStartPattern     = lazy.Regexp(`\b(expo|react-native) start\b[^&;]*$`)
	expoHostFlagPattern = lazy.Regexp(`\s(--(host|lan|localhost|tunnel|offline)|-m)\b`)
)

// buildArguments returns the arguments to append to script. They need no quoting in any shell. The preload sets the
// same options inside the CLI, which covers the scripts for which the result is nil.
func buildArguments(script string, port int, lan, resetCache bool) []string {
	if opaqueScriptPattern().MatchString(script) || taskRunnerPattern().MatchString(script) && !cliStartPattern().MatchString(script) {
		return nil
	}
	args := []string{"--port", strconv.Itoa(port)}
	switch {
	case lan:
	case strings.Contains(script, "react-native start"):
		args = append(args, "--host", "127.0.0.1")
	case strings.Contains(script, "expo start") && !expoHostFlagPattern().MatchString(script): // Expo rejects a second host flag
		args = append(args, "--localhost")
	}
	if resetCache {
		args = append(args, "--reset-cache")
	}
	return args
}
