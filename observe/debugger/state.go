package debugger

import (
	"context"
	"fmt"
	"strings"
)

// State is the output of most debug commands.
type State struct {
	Note        string       `json:"note,omitempty"`
	Paused      *PauseState  `json:"paused"`
	Frame       int          `json:"frame"` // the frame that CodeFrame and Variables describe
	CodeFrame   string       `json:"codeFrame,omitempty"`
	Variables   []Variable   `json:"variables,omitempty"`
	Breakpoints []Breakpoint `json:"breakpoints"`
	Exceptions  string       `json:"exceptions"`
}

func (s *session) readState(ctx context.Context, frame *int) (result State, err error) {
	result = State{Breakpoints: []Breakpoint{}, Exceptions: s.exceptionMode}
	for _, breakpoint := range s.breakpoints {
		result.Breakpoints = append(result.Breakpoints, *breakpoint)
	}
	if s.pause == nil {
		if s.continuation != nil {
			result.Note = "the step is at an await, and the app pauses when that function continues"
		} else if s.request.method != "" {
			result.Note = "the app is idle, and pauses when it next runs"
		}
		return result, nil
	}
	result.Frame, err = s.pause.selectFrame(frame)
	if err != nil {
		return result, err
	}
	result.Paused = &PauseState{Reason: s.pause.Reason, Exception: s.pause.Exception, Stack: append(s.pause.Stack[:0:0], s.pause.Stack...)}
	result.CodeFrame = s.pause.Stack[result.Frame].FormatCodeFrame(2)
	result.Variables, err = s.readVariables(ctx, s.pause.callFrames[result.Frame], s.pause.Stack[result.Frame].IsAppCode)
	return result, err
}

// Text lists the top frame, the selected frame and the app's frames, then the variables and breakpoints.
func (result State) Text() string {
	var lines []string
	addLine := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if result.Note != "" {
		addLine("%s", result.Note)
	}
	if pause := result.Paused; pause == nil {
		addLine("running")
	} else {
		addLine("%s", strings.TrimSuffix("paused: "+pause.Reason+": "+pause.Exception, ": "))
		const maxListedFrames = 12
		listedCount := 0
		for frameIndex, frame := range pause.Stack {
			if frameIndex == 0 || frameIndex == result.Frame || frame.IsAppCode && listedCount < maxListedFrames {
				addLine("  #%d %s", frameIndex, frame)
				listedCount++
			}
		}
		if listedCount < len(pause.Stack) {
			lines[len(lines)-1] += fmt.Sprintf(" (+%d more)", len(pause.Stack)-listedCount)
		}
	}
	if result.CodeFrame != "" {
		addLine("%s", result.CodeFrame)
	}
	scope := ""
	for _, variable := range result.Variables {
		if variable.Scope != scope {
			scope = variable.Scope
			addLine("%s in #%d:", scope, result.Frame)
		}
		addLine("  %s = %s", variable.Name, variable.Value)
	}
	for _, breakpoint := range result.Breakpoints {
		addLine("breakpoint %s", breakpoint)
	}
	if result.Exceptions != "none" {
		addLine("pauses on %s exceptions", result.Exceptions)
	}
	return strings.Join(lines, "\n")
}
