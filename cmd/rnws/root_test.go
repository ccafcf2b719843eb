package main

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/supervisor/operations"
)

func TestHelpDescribesEveryCommand(t *testing.T) {
	for _, command := range (&cli{printer: &printer{}}).newRootCommand(operations.All).Commands() {
		if !command.Hidden && (command.Short == "" || command.GroupID == "" || command.Example == "") {
			t.Errorf("command %q: summary = %q, help section = %q, example = %q; expected all set", command.Name(), command.Short, command.GroupID, command.Example)
		}
	}
}

// splitExample splits a command line whose quotes enclose complete arguments.
func splitExample(example string) (tokens []string) {
	for _, match := range regexp.MustCompile(`"([^"]*)"|'([^']*)'|(\S+)`).FindAllStringSubmatch(example, -1) {
		tokens = append(tokens, strings.Join(match[1:], ""))
	}
	return tokens
}

func TestEveryOperationHasValidExamples(t *testing.T) {
	for _, operation := range operations.All {
		if len(operation.Examples) == 0 {
			t.Errorf("operation %q has no Examples", operation.Name)
		}
		for _, example := range operation.Examples {
			tokens := splitExample(example)
			command, commandArgs, findErr := (&cli{printer: &printer{}}).newRootCommand(operations.All).Find(tokens[1:])
			parseErr := command.ParseFlags(commandArgs)
			args, collectErr := operation.CollectArgs(command.Flags(), command.Flags().Args())
			_, decodeErr := operation.Decode(args)
			if err := errors.Join(findErr, parseErr, collectErr, decodeErr); err != nil || command.CommandPath() != "rnws "+operation.Name {
				t.Errorf("example %q runs %q with error %v, expected %q and no error", example, command.CommandPath(), err, operation.Name)
			}
		}
	}
}

func TestEveryErrorCodeHasValidNextStep(t *testing.T) {
	root := (&cli{printer: &printer{}}).newRootCommand(operations.All)
	commandPattern := regexp.MustCompile(`rnws ([^,;]+?)(?: or |[,;]|$)`)
	for code := range apierror.ListDefinitions() {
		next := code.New("failure").WithNext("").Next
		if next == "" {
			t.Errorf("an error with code %s has no next step", code)
		}
		for _, match := range commandPattern.FindAllStringSubmatch(next, -1) {
			command, args, err := root.Find(strings.Fields(match[1]))
			if err != nil || command == root || command.ParseFlags(args) != nil {
				t.Errorf("next step of %s: %q is not a valid command", code, match[0])
			}
		}
	}
}

type fullDiskWriter struct{}

func (fullDiskWriter) Write([]byte) (int, error) { return 0, errors.New("no space left on device") }

func TestFailedWriteToStdoutIsAnError(t *testing.T) {
	t.Setenv("RNWS_HOME", t.TempDir())
	for _, args := range [][]string{{"ls", "-C", t.TempDir()}, {"ls", "--json", "-C", t.TempDir()}, {"--help"}, {"--version"}} {
		var stderr strings.Builder
		exitStatus := runCLI(t.Context(), args, &printer{stdout: checkedWriter{writer: fullDiskWriter{}}, stderr: &stderr})
		if exitStatus != exitError || !strings.Contains(stderr.String(), "cannot write to stdout: no space left") {
			t.Errorf("rnws %q: exit status %d, stderr %q; expected status %d and the write error", args, exitStatus, stderr.String(), exitError)
		}
	}
}
