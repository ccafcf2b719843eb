package build

import (
	"cmp"
	"context"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"rnws/internal/lazy"
	"rnws/lifecycle/process"
	"rnws/lifecycle/tail"
)

// runStep runs one command of the build. displayName identifies it in the output and in errors.
func (r Request) runStep(ctx context.Context, cmd *exec.Cmd, displayName string) error {
	r.OnOutput("stdout", []string{"$ " + displayName})
	var summary failureSummary
	exitState, err := process.RunTask(ctx, r.getWorkDir(), cmd, func(stream string, lines []tail.Line) {
		var texts []string
		for _, line := range lines {
			if !line.IsProgressBar {
				texts = append(texts, line.Text)
				summary.addLine(stream, line.Text)
			}
		}
		r.OnOutput(stream, texts)
	})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		return ErrFailed.New("cannot run %s: %w", displayName, err).WithNext("fix the cause, then rnws run %s", r.Device.Platform)
	case !exitState.Success():
		return ErrFailed.New("%s failed (%s):\n%s", displayName, exitState, summary.formatText()).WithNext("rnws logs --source native --limit 200")
	default:
		return nil
	}
}

// errorLinePattern matches the error formats of javac, Kotlin, AAPT, Clang, Swift, the linker, CocoaPods and the two
// CLIs.
var errorLinePattern = lazy.Regexp(`^(e: |❌|\[!\] |\w*Error: |(?i:error)[: ]|FAILURE: )|: (fatal )?error: `)

// IsErrorLine reports whether a line of build output is an error message.
func IsErrorLine(line string) bool { return errorLinePattern().MatchString(line) }

// failureSummary collects the lines that explain a failure, which thousands of unrelated lines may follow.
type failureSummary struct {
	errorLines, gradleReport, tailLines []string
	isInGradleReport                    bool // true inside the "What went wrong" section on stderr
}

func (s *failureSummary) addLine(stream, line string) {
	const maxLines = 8
	line = fmt.Sprintf("%.400s", line)
	s.tailLines = append(s.tailLines[max(0, len(s.tailLines)-2*maxLines+1):], line)
	isStderr := stream == "stderr"
	switch {
	case isStderr && strings.HasPrefix(line, "* "):
		s.isInGradleReport = line == "* What went wrong:"
	case isStderr && s.isInGradleReport:
		if len(s.gradleReport) < maxLines {
			s.gradleReport = append(s.gradleReport, line)
		}
	case IsErrorLine(line) && !strings.HasPrefix(line, "FAILURE: ") && len(s.errorLines) < maxLines && !slices.Contains(s.errorLines, line):
		s.errorLines = append(s.errorLines, line)
	}
}

func (s *failureSummary) formatText() string {
	return cmp.Or(strings.Join(slices.Concat(s.errorLines, s.gradleReport), "\n"), strings.Join(s.tailLines, "\n"), "no output")
}
