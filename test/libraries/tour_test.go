//go:build long && tools && linux

package libraries

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rnws/test/harness"
	"rnws/test/require"
)

var shouldUpdate = flag.Bool("update", false, "write the actual output to docs/getting-started.md")

const tourAppName = "shop"

var (
	// createAppPattern matches the tour's only sh block. Its group is the SDK.
	createAppPattern = regexp.MustCompile("```sh\nnpx create-expo-app@latest " + tourAppName + " --template default@sdk-(\\d+)\ncd " + tourAppName + "\n```")
	// editPattern matches the content of a diff block. Its groups are the path, the old line and the new line.
	editPattern = regexp.MustCompile(`^--- (.+)\n-(.+)\n\+(.+)\n$`)
	// exitStatusPattern matches the comment of a command that is expected to fail.
	exitStatusPattern = regexp.MustCompile(`# exits with (\d)`)
	// waitingLinePattern matches a line that is printed only while a command is slow.
	waitingLinePattern = regexp.MustCompile(`(?m)^.* \((\d+m)?\d+s\)\n`)
	tokenPattern       = regexp.MustCompile(`token=\S+`)
)

// TestTour follows the README's installation and the tour, as a new user does. It fails if the output of a command
// differs from the documented output.
func TestTour(t *testing.T) {
	tourPath := filepath.Join(harness.GetRepoRoot(), "docs", "getting-started.md")
	tour := readText(t, tourPath)
	if os.Getenv(appVariable) == "" {
		appDirectory := createTourApp(t, tour)
		t.Run("web", func(t *testing.T) {
			installAsInReadme(t)
			runOffline(t, appDirectory, "web")
		})
		return
	}
	runner := newTourRunner(t, os.Getenv(appVariable))
	actualTour := codeBlockPattern.ReplaceAllStringFunc(tour, runner.runBlock)
	if *shouldUpdate {
		runner.WriteFile(tourPath, actualTour)
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// installAsInReadme runs the README's first code block in the checkout, and adds the installed command to the PATH.
func installAsInReadme(t *testing.T) {
	t.Helper()
	prefix := t.TempDir()
	t.Setenv("npm_config_prefix", prefix)
	t.Setenv("PATH", filepath.Join(prefix, "bin")+":"+os.Getenv("PATH"))
	script := codeBlockPattern.FindStringSubmatch(readText(t, filepath.Join(harness.GetRepoRoot(), "README.md")))[2]
	require.RunProgram(t, harness.GetRepoRoot(), nil, "sh", "-ec", script)
	require.RunProgram(t, "", nil, filepath.Join(prefix, "bin", "rnws"), "--version")
}

// createTourApp returns the installed app that the tour's create-expo-app command creates. It does not run that command,
// which contacts Expo's servers, but takes the same template from the npm registry.
func createTourApp(t *testing.T, tour string) string {
	t.Helper()
	match := createAppPattern.FindStringSubmatch(tour)
	if match == nil {
		t.Fatalf("expected the tour to match %s", createAppPattern)
	}
	sdk, err := strconv.ParseUint(match[1], 10, 64)
	require.NoError(t, err)
	templateDirectory := extractPackage(t, fetchPackage(t, "expo-template-default").getSpecForSDK(t, sdk))
	require.RunProgram(t, templateDirectory, nil, "npm", "pkg", "set", "name="+tourAppName)
	return installApp(t, tourAppName, templateDirectory, fetchPackage(t, "expo").getSpecForSDK(t, sdk))
}

// tourRunner runs the tour's code blocks in a copy of the app.
type tourRunner struct {
	*harness.Env
	appDirectory string
	pathReplacer *strings.Replacer // replaces the test's paths with those of a user
}

func newTourRunner(t *testing.T, installedAppDirectory string) tourRunner {
	t.Helper()
	env := harness.New(t)
	binaryPath, err := exec.LookPath("rnws")
	env.RequireNoError(err)
	env.Binary = binaryPath
	// The network namespace has no other server, so the default ports are free.
	env.Environ = slices.DeleteFunc(env.Environ, func(entry string) bool {
		return strings.HasPrefix(entry, "RNWS_FIRST_PORT=") || strings.HasPrefix(entry, "RNWS_DASHBOARD=")
	})
	appDirectory := env.CopyApp(installedAppDirectory)
	env.RemoveMetroCache(appDirectory)
	env.RunGit(appDirectory, "mv", "--force", "gitignore", ".gitignore") // as create-expo-app does
	env.RunGit(appDirectory, "commit", "--amend", "--no-edit")
	pathReplacer := strings.NewReplacer(filepath.Dir(appDirectory), "~/code", env.Home.ProjectDir(appDirectory), "~/.local/state/rnws/…")
	return tourRunner{env, appDirectory, pathReplacer}
}

// runBlock runs a code block, and returns it with the actual output.
func (r tourRunner) runBlock(block string) string {
	groups := codeBlockPattern.FindStringSubmatch(block)
	language, content := groups[1], groups[2]
	switch edit := editPattern.FindStringSubmatch(content); {
	case language == "console" && strings.HasPrefix(content, "$ "):
		lines := []string{"```console"}
		for _, command := range parseTranscript(content) {
			lines = slices.Concat(lines, []string{"$ " + command.commandLine}, r.checkCommand(command))
		}
		return strings.Join(append(lines, "```"), "\n")
	case language == "diff" && edit != nil:
		r.ReplaceInFile(filepath.Join(r.appDirectory, edit[1]), edit[2], edit[3])
	case !createAppPattern.MatchString(block):
		r.T.Fatalf("expected a console block, or a diff block that changes one line, got:\n%s", block)
	}
	return block
}

// checkCommand runs command, compares its exit status and output with the documented ones, and returns its output.
func (r tourRunner) checkCommand(command documentedCommand) []string {
	cmd := exec.CommandContext(r.T.Context(), "sh", "-c", command.commandLine)
	cmd.Dir = r.appDirectory
	cmd.Env = r.Environ
	rawOutput, err := cmd.CombinedOutput()
	output := waitingLinePattern.ReplaceAllString(r.pathReplacer.Replace(string(rawOutput)), "")
	output = tokenPattern.ReplaceAllString(output, "token=…")
	expectedStatus := "0"
	if match := exitStatusPattern.FindStringSubmatch(command.commandLine); match != nil {
		expectedStatus = match[1]
	}
	if fmt.Sprint(cmd.ProcessState.ExitCode()) != expectedStatus {
		r.T.Fatalf("%s: expected exit status %s, got error %v and:\n%s", command.commandLine, expectedStatus, err, output)
	}
	var lines []string
	for line := range strings.Lines(output) {
		lines = append(lines, strings.TrimRight(line, " \n"))
	}
	if abridgedLines, isMatch := matchOutput(command.output, lines); isMatch {
		return abridgedLines
	}
	if !*shouldUpdate {
		r.T.Errorf("%s: expected:\n%s\ngot, and -update would write:\n%s", command.commandLine, strings.Join(command.output, "\n"), output)
	}
	return lines
}
