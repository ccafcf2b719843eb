package debugger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/sourcemap"
)

// parseBreakpointLocation parses FILE, FILE:LINE or, as in a stack trace, FILE:LINE:COLUMN. It resolves FILE against
// the project's root, then against the caller's directory.
func parseBreakpointLocation(env debugEnv, text string) (breakpoint Breakpoint, err error) {
	breakpoint.File = strings.TrimSpace(text)
	for range 2 {
		colonIndex := strings.LastIndexByte(breakpoint.File, ':')
		if lineNumber, err := strconv.Atoi(breakpoint.File[colonIndex+1:]); err == nil && colonIndex > 0 {
			breakpoint.File = breakpoint.File[:colonIndex]
			breakpoint.Line = lineNumber
		}
	}
	root := env.Project().Root
	candidates := []string{filepath.Join(root, breakpoint.File), filepath.Join(env.Caller().Dir, breakpoint.File)}
	if filepath.IsAbs(breakpoint.File) {
		candidates = []string{breakpoint.File}
	}
	for _, candidate := range candidates {
		if info, err := os.Stat(candidate); err != nil || !info.Mode().IsRegular() {
			continue
		}
		breakpoint.path, err = filepath.EvalSymlinks(candidate)
		if err == nil { // Metro's source maps use real paths
			relativePath, err := filepath.Rel(root, breakpoint.path)
			breakpoint.File = filepath.ToSlash(relativePath)
			return breakpoint, err
		}
	}
	return breakpoint, apierror.InvalidInput.New("the file %.200q does not exist in %s", breakpoint.File, root).WithNext("use a path relative to the project's root, such as app/index.tsx:12")
}

type breakInput struct {
	Location  string `json:"at" help:"the file and line, such as app/index.tsx:12" hint:"FILE:LINE" op:"positional,required"`
	Condition string `json:"condition" help:"pause or log only when this JavaScript expression is true" hint:"JS to test"`
	Log       string `json:"log" help:"log these JavaScript expressions, such as '\"total\", sum', instead of pausing" hint:"JS to log instead"`
}

func runBreak(ctx context.Context, env debugEnv, input breakInput) (State, error) {
	breakpoint, err := parseBreakpointLocation(env, input.Location)
	if err != nil {
		return State{}, err
	}
	requestedLine := breakpoint.Line
	lines, err := readTrimmedLines(breakpoint.path)
	if err != nil {
		return State{}, apierror.InvalidInput.New("%w", err).WithNext("pass a source file of the app")
	}
	if requestedLine < 1 || requestedLine > len(lines) {
		return State{}, apierror.InvalidInput.New("line %d is outside %s: expected a line from 1 to %d", requestedLine, breakpoint.File, len(lines)).WithNext("rnws debug break %s", apierror.QuoteShellArg(breakpoint.File+":1"))
	}
	breakpoint.Condition = input.Condition
	breakpoint.Log = input.Log
	noticeText := ""
	result, err := runCommand(ctx, env, 0, nil, func(s *session) error {
		const maxBreakpoints = 100
		if len(s.breakpoints) >= maxBreakpoints {
			return apierror.InvalidInput.New("the limit of %d breakpoints is reached", maxBreakpoints).WithNext("rnws debug clear")
		}
		if err := checkSyntax(ctx, env.Runtime(), breakpoint.formatCondition()); err != nil {
			return err
		}
		if err := s.connect(ctx, env.Runtime()); err != nil {
			return err
		}
		conflicts := s.findConflictingBreakpoints(&breakpoint, lines)
		for _, existingBreakpoint := range conflicts {
			s.unsetBreakpoint(ctx, existingBreakpoint)
		}
		s.installBreakpoint(ctx, &breakpoint)
		s.removeBreakpoints(ctx, func(existingBreakpoint *Breakpoint) bool {
			return existingBreakpoint.path == breakpoint.path && existingBreakpoint.Line == breakpoint.Line
		})
		for _, existingBreakpoint := range conflicts {
			if slices.Contains(s.breakpoints, existingBreakpoint) {
				s.installBreakpoint(ctx, existingBreakpoint)
			}
		}
		s.breakpoints = append(s.breakpoints, &breakpoint)
		if breakpoint.Line != requestedLine {
			noticeText = fmt.Sprintf("line %d has no statement, so the breakpoint moved to line %d", requestedLine, breakpoint.Line)
		}
		return nil
	})
	if noticeText != "" {
		result.Note = noticeText
	}
	return result, err
}

// findConflictingBreakpoints returns the breakpoints on whose lines the new one might resolve, which is known only
// after it is set. They must be unset first, because V8 rejects a second breakpoint at one location. The new one
// cannot resolve beyond the next breakpoint that is set.
func (s *session) findConflictingBreakpoints(breakpoint *Breakpoint, lines []string) (conflicts []*Breakpoint) {
	var followingBreakpoint *Breakpoint
	for _, existingBreakpoint := range s.breakpoints {
		switch {
		case existingBreakpoint.path != breakpoint.path:
		case existingBreakpoint.PendingReason != "" || findNearestLine(lines, existingBreakpoint.lineText, existingBreakpoint.Line) != existingBreakpoint.Line:
			conflicts = append(conflicts, existingBreakpoint)
		case existingBreakpoint.Line >= breakpoint.Line && (followingBreakpoint == nil || existingBreakpoint.Line < followingBreakpoint.Line):
			followingBreakpoint = existingBreakpoint
		}
	}
	if followingBreakpoint != nil {
		conflicts = append(conflicts, followingBreakpoint)
	}
	return conflicts
}

// checkSyntax rejects an invalid condition, which an engine would accept and never trigger. It skips the check while
// the app is paused.
func checkSyntax(ctx context.Context, app *jsruntime.Client, condition string) error {
	if condition == "" || app.CheckPaused() != nil {
		return nil
	}
	literal, _ := json.Marshal(condition) // cannot fail for a string
	_, err := inject.Evaluate(ctx, app, "void Function("+string(literal)+")")
	if errors.Is(err, jsruntime.ErrEvalThrew) {
		reason, _ := sourcemap.ParseStack(err.Error())
		return apierror.InvalidInput.New("condition or log is not valid JavaScript: %s", reason).WithNext("rnws debug break --help")
	}
	return err
}

type clearInput struct {
	Location string `json:"at" help:"the breakpoint's FILE:LINE, or FILE for all breakpoints in that file" op:"positional,nonempty"`
}

func runClear(ctx context.Context, env debugEnv, input clearInput) (State, error) {
	return runCommand(ctx, env, 0, nil, func(s *session) error {
		target, _ := parseBreakpointLocation(env, input.Location) // the file may have been deleted
		removedCount := s.removeBreakpoints(ctx, func(breakpoint *Breakpoint) bool {
			return input.Location == "" || (breakpoint.path == target.path || breakpoint.File == target.File) && (target.Line == 0 || breakpoint.Line == target.Line)
		})
		if removedCount == 0 && input.Location != "" {
			return apierror.InvalidInput.New("no breakpoint is set at %.200s", input.Location).WithNext("rnws debug status")
		}
		return nil
	})
}
