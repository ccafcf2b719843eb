package debugger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"rnws/internal/cdp"
	"rnws/observe/sourcemap"
	"rnws/workspace/manifest"
)

// Breakpoint is a source line at which the app pauses or logs.
type Breakpoint struct {
	File          string `json:"file"`
	Line          int    `json:"line"`
	Condition     string `json:"condition,omitempty"`
	Log           string `json:"log,omitempty"`
	PendingReason string `json:"pending,omitempty"` // why the breakpoint is not currently set in the engine

	path       string
	lineText   string // used to find the line again after an edit
	engineID   string
	scriptLine scriptLine
	// target is the generated position of the line when the breakpoint was set.
	target scriptTarget
	// isResolved is set once the engine has bound the breakpoint to code in the current run.
	isResolved bool
}

// scriptTarget is a source line's first position in a script. A bundle has the same URL in every run, so only a Fast
// Refresh update has a scriptID.
type scriptTarget struct {
	sourcemap.Position
	scriptID string
}

const reasonNotLoaded = "the app has loaded no code at or after this line"

// scriptLine is a zero-based line of a generated script.
type scriptLine struct {
	url  string
	line int
}

func (b Breakpoint) String() string {
	text := fmt.Sprintf("%s:%d", b.File, b.Line)
	if b.Log != "" {
		text += " logs " + b.Log
	}
	if b.Condition != "" {
		text += " if " + b.Condition
	}
	if b.PendingReason != "" {
		text += " (pending: " + b.PendingReason + ")"
	}
	return text
}

// formatCondition returns the condition to send to the engine. For a logpoint, the condition logs and evaluates to
// false.
func (b *Breakpoint) formatCondition() string {
	var parts []string
	if b.Condition != "" {
		parts = append(parts, "("+b.Condition+"\n)")
	}
	if b.Log != "" {
		parts = append(parts, "(console.log("+b.Log+"\n),false)")
	}
	return cdp.EscapeNonASCII(strings.Join(parts, "&&"))
}

// readTrimmedLines returns the lines of a source file without surrounding white space. On error it returns one empty line.
func readTrimmedLines(path string) ([]string, error) {
	const maxFileMegabytes = 16
	content, err := manifest.ReadTextWithLimit(path, maxFileMegabytes)
	lines := strings.Split(string(content), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines, err
}

// findNearestLine returns the number of the line that equals text and is closest to line. It returns line if there is
// none.
func findNearestLine(lines []string, text string, line int) int {
	for distance := 0; text != "" && distance < line+len(lines); distance++ {
		for _, candidateLine := range []int{line + distance, line - distance} {
			if candidateLine >= 1 && candidateLine <= len(lines) && lines[candidateLine-1] == text {
				return candidateLine
			}
		}
	}
	return line
}

// relocateBreakpoints moves each breakpoint to the newest script that contains its file, if new scripts were parsed. A
// breakpoint in the correct position stays set, because the app may be about to hit it.
func (s *session) relocateBreakpoints(ctx context.Context) {
	if !s.isStale {
		return
	}
	s.isStale = false
	s.staleLines = nil
	if s.exceptionMode != "none" || !s.app.HasProxyClient() {
		_ = s.sendExceptionMode(ctx) // a reload resets the mode; if this request fails, the breakpoints fail too and show as pending
	}
	movedBreakpoints := slices.DeleteFunc(slices.Clone(s.breakpoints), func(b *Breakpoint) bool { return s.isInPosition(ctx, b) })
	for _, b := range movedBreakpoints {
		s.unsetBreakpoint(ctx, b)
	}
	for _, b := range movedBreakpoints {
		s.installBreakpoint(ctx, b)
	}
	s.isStale = ctx.Err() != nil // if the caller canceled, retry on the next call
}

// isInPosition reports whether b is set at its current position, or in a lazy bundle that the app has not reloaded
// yet.
func (s *session) isInPosition(ctx context.Context, b *Breakpoint) bool {
	lines, _ := readTrimmedLines(b.path) // a deleted file is treated as empty
	if b.engineID == "" || findNearestLine(lines, b.lineText, b.Line) != b.Line {
		return false
	}
	for _, loadedScript := range slices.Backward(s.scripts) {
		generated, isMapped, err := s.symbolicator.FindGeneratedPosition(ctx, loadedScript.URL, b.path, b.Line)
		if err != nil || isMapped {
			b.PendingReason = ""
			return isMapped && !generated.IsOutdated && !generated.Frame.IsApproximate && b.target == newTarget(loadedScript, generated) && s.isResolvedInRun(b)
		}
	}
	b.PendingReason = reasonNotLoaded
	return b.target.scriptID == "" && !slices.ContainsFunc(s.scripts, func(loadedScript parsedScript) bool { return loadedScript.URL == b.target.URL })
}

// isResolvedInRun reports whether the engine has bound b in the current run, including by an event that is still
// queued. Hermes binds a breakpoint at column 0 only in a function that it has compiled, and it compiles lazily.
func (s *session) isResolvedInRun(b *Breakpoint) bool {
	return b.isResolved || s.queue.hasEvent(b.isResolvedBy)
}

func (b *Breakpoint) isResolvedBy(event engineEvent) bool {
	var params struct{ BreakpointID string }
	return event.method == "Debugger.breakpointResolved" && json.Unmarshal(event.params, &params) == nil && params.BreakpointID == b.engineID
}

func newTarget(loadedScript parsedScript, generated sourcemap.GeneratedPosition) scriptTarget {
	if sourcemap.IsUpdate(loadedScript.URL) {
		return scriptTarget{generated.Candidates[0], loadedScript.ScriptID}
	}
	return scriptTarget{Position: generated.Candidates[0]}
}

func (s *session) unsetBreakpoint(ctx context.Context, b *Breakpoint) {
	if b.engineID != "" && s.app != nil {
		s.removeFromEngine(ctx, b.engineID)
		s.staleLines = append(s.staleLines, b.scriptLine)
	}
	b.engineID = ""
	b.scriptLine = scriptLine{}
}

func (s *session) removeBreakpoints(ctx context.Context, isMatch func(*Breakpoint) bool) (removedCount int) {
	previousCount := len(s.breakpoints)
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b *Breakpoint) bool {
		if isMatch(b) {
			s.unsetBreakpoint(ctx, b)
		}
		return isMatch(b)
	})
	return previousCount - len(s.breakpoints)
}

// installBreakpoint sets b in the engine, or stores the reason for the failure in b.PendingReason.
func (s *session) installBreakpoint(ctx context.Context, b *Breakpoint) {
	lines, _ := readTrimmedLines(b.path) // a deleted file is treated as empty
	b.Line = findNearestLine(lines, b.lineText, b.Line)
	b.PendingReason = reasonNotLoaded
	for _, loadedScript := range slices.Backward(s.scripts) {
		// An engine pauses only at statements, which a source map does not identify, so try the following lines too.
		const maxAttempts = 8
		for line, attempt := b.Line, 0; attempt < maxAttempts; attempt++ {
			generated, isMapped, err := s.symbolicator.FindGeneratedPosition(ctx, loadedScript.URL, b.path, line)
			switch {
			case err != nil:
				b.PendingReason = err.Error()
				return
			case !isMapped && attempt == 0:
				attempt = maxAttempts
			case !isMapped:
				return
			case generated.IsOutdated || generated.Frame.IsApproximate:
				b.PendingReason = "the app's code differs from the file on disk: reload it"
				return
			case slices.ContainsFunc(generated.Candidates, func(candidate sourcemap.Position) bool {
				return s.trySetBreakpoint(ctx, b, loadedScript, candidate, generated.Frame)
			}):
				b.Line = generated.Frame.Line
				b.PendingReason = ""
				b.target = newTarget(loadedScript, generated)
				b.lineText = lines[min(b.Line, len(lines))-1]
				return
			default:
				line = generated.Frame.Line + 1
			}
		}
	}
}

// trySetBreakpoint sets b at position, and reports whether the engine resolved it to the expected source line. If not,
// b is left unset.
func (s *session) trySetBreakpoint(ctx context.Context, b *Breakpoint, loadedScript parsedScript, position sourcemap.Position, expected sourcemap.Frame) bool {
	params := toLocationParams(position)
	// Identify a bundle by URL, so that the breakpoint also applies in the next run. Identify an update by ID, because
	// its versions can share a URL.
	if sourcemap.IsUpdate(loadedScript.URL) {
		params["scriptId"] = loadedScript.ScriptID
	} else {
		params["url"] = loadedScript.URL
	}
	var resolvedLocation *scriptLocation
	b.engineID, resolvedLocation = s.sendBreakpoint(ctx, params, b.formatCondition())
	if resolvedLocation != nil {
		// V8 resolves to the next statement, and Hermes to the previous instruction. Either can belong to another
		// source line.
		frames, _ := s.symbolicator.Resolve(ctx, []sourcemap.Position{{URL: loadedScript.URL, Line: resolvedLocation.LineNumber + 1, Column: resolvedLocation.ColumnNumber + 1}})
		if frames[0].Path == expected.Path && frames[0].Line == expected.Line {
			b.scriptLine = scriptLine{loadedScript.URL, resolvedLocation.LineNumber}
			b.isResolved = true
			return true
		}
	}
	s.unsetBreakpoint(ctx, b)
	return false
}

func toLocationParams(position sourcemap.Position) cdp.Params {
	return cdp.Params{"lineNumber": position.Line - 1, "columnNumber": position.Column - 1}
}

// sendBreakpoint sets a breakpoint at position, which has a url or a scriptId. It returns an empty id if the engine
// rejects the request, and a nil location if the engine finds no code there.
func (s *session) sendBreakpoint(ctx context.Context, position cdp.Params, condition string) (id string, resolvedLocation *scriptLocation) {
	method := "Debugger.setBreakpointByUrl"
	params := position
	if position["scriptId"] != nil {
		method = "Debugger.setBreakpoint"
		params = cdp.Params{"location": position}
	}
	if condition != "" {
		params["condition"] = condition
	}
	var result struct {
		BreakpointID   string
		Locations      []scriptLocation
		ActualLocation *scriptLocation
	}
	if s.app.CallEngine(ctx, method, params, &result) != nil {
		return "", nil
	}
	if locationCount := len(result.Locations); locationCount > 0 {
		return result.BreakpointID, &result.Locations[locationCount-1]
	}
	return result.BreakpointID, result.ActualLocation
}

func (s *session) removeFromEngine(ctx context.Context, id string) {
	if id != "" && s.app != nil {
		_ = s.app.CallEngine(ctx, "Debugger.removeBreakpoint", cdp.Params{"breakpointId": id}, nil) // the breakpoint may have been removed with its script
	}
}
