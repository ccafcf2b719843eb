package debugger

import (
	"context"

	"rnws/internal/cdp"
)

// syncEntryBreakpoint maintains a hidden breakpoint on the first line of the main bundle while the user has a
// breakpoint or an exception mode. It survives a reload, so a new run pauses there until the user's breakpoints are
// set in the new code, and start-up code cannot skip them.
func (s *session) syncEntryBreakpoint(ctx context.Context) {
	// Metro's first statement is "var __BUNDLE_START_TIME__=...". Its first instruction cannot be used, because Hermes
	// is already stopped on that instruction when it applies a new script's breakpoints.
	const initializerColumn = 26
	isNeeded := len(s.breakpoints) > 0 || s.exceptionMode != "none"
	switch {
	case !isNeeded:
		s.removeEntryBreakpoint(ctx)
	case s.entryBreakpointID == "" && len(s.scripts) > 0:
		var resolvedLocation *scriptLocation
		s.entryBreakpointID, resolvedLocation = s.sendBreakpoint(ctx, cdp.Params{"url": s.scripts[0].URL, "lineNumber": 0, "columnNumber": initializerColumn}, "")
		if resolvedLocation != nil && resolvedLocation.LineNumber != 0 { // not Metro's output; a pause there would look like a user's breakpoint
			s.removeEntryBreakpoint(ctx)
		}
	}
}

func (s *session) removeEntryBreakpoint(ctx context.Context) {
	s.removeFromEngine(ctx, s.entryBreakpointID)
	s.entryBreakpointID = ""
}

func (s *session) isEntryLine(line scriptLine) bool {
	return len(s.scripts) > 0 && line == scriptLine{s.scripts[0].URL, 0}
}
