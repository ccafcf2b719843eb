package sourcemap

import (
	"bytes"
	"context"
	"slices"

	"rnws/internal/lazy"
)

// AsyncFunction is an async function or a generator in a script. Line numbers are 1-based and refer to the script.
type AsyncFunction struct {
	FirstLine, LastLine int
	Awaits              []Await `json:",omitempty"`
	// Handlers maps the line of each catch and finally clause to the line of its try.
	Handlers map[int]int `json:",omitempty"`
}

// Await is a statement that suspends its function.
type Await struct {
	FirstLine, LastLine int
	// LoopLine is the first line of the outermost loop around the statement, or 0.
	LoopLine int `json:",omitempty"`
	// OperandColumn is the column of the awaited expression if it starts on FirstLine, or 0. Hermes resolves a
	// breakpoint before that column to the await itself, which runs after the expression.
	OperandColumn int `json:",omitempty"`
}

// Babel prints one statement per line and indents by depth, regardless of the source's formatting.
var (
	asyncHeaderPattern = lazy.Regexp(`\basync\b.*\(|\basync \w+ =>|\bfunction\s*\*`)
	awaitPattern       = lazy.Regexp(`(^|[^.\w$])(await|yield)\b`)
	operandPattern     = lazy.Regexp(`\b(await|yield) [(\d, !]*(new |this)?`)
	handlerPattern     = lazy.Regexp(`^\} (catch|finally)\b`)
	blockPattern       = lazy.Regexp(`(\)|=>|\b(else|try|catch|finally|do)) \{$|^(case .*|default): \{$`)
	controlPattern     = lazy.Regexp(`^(\} else )?(if|for|while|switch)\b`)
	loopPattern        = lazy.Regexp(`^([\w$]+: )?(for|while|do)\b`)
	stringPattern      = lazy.Regexp(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'|//.*|/\*.*?\*/`)
	// lifecycle/preload/probes.cjs appends this statement to a function's header in a changed file.
	probePattern = lazy.Regexp(`;typeof __rnwsProbes=="object"&&__rnwsProbes\[\d+\];`)
)

// asyncScanner finds the async functions in Babel's output by its indentation.
type asyncScanner struct {
	openLines []openLine // the lines that enclose the current one, outermost first
	functions []AsyncFunction
}

// statement describes the first line of a statement.
type statement struct {
	firstLine, indent int
	isControl, isLoop bool
	operandColumn     int
}

// openLine is a line that ends in an opening bracket, with the statement that it is part of.
type openLine struct {
	statement
	lineNumber, lineIndent int
	isBlock, isAsync       bool

	// If the line opens an async function, these fields contain its completed await statements and the await statement
	// in progress.
	awaits       []Await
	pendingAwait *statement
	handlers     map[int]int
}

func (a *asyncScanner) scanLine(lineNumber int, line []byte) {
	const maxLineLength = 2000 // a longer line is minified code or data
	code := bytes.TrimLeft(line, " ")
	indent := len(line) - len(code)
	// Text at column 0 starts or ends a module, or is inside a template literal or a comment.
	if len(code) == 0 || len(code) > maxLineLength || indent == 0 && !bytes.HasPrefix(code, []byte("},")) {
		return
	}
	currentStatement, isContinued := a.closeLines(lineNumber, indent, code)
	mayBeAsync := bytes.Contains(code, []byte("async")) || bytes.Contains(code, []byte("function*"))
	if !mayBeAsync && len(a.openLines) == 0 {
		return
	}
	code = bytes.TrimSpace(stringPattern().ReplaceAll(probePattern().ReplaceAll(code, nil), nil))
	if !isContinued {
		currentStatement = statement{firstLine: lineNumber, indent: indent, isControl: controlPattern().Match(code), isLoop: loopPattern().Match(code)}
		if match := operandPattern().FindIndex(line); match != nil {
			currentStatement.operandColumn = match[1] + 1
		}
	}
	if index := lastIndexFunc(a.openLines, func(enclosingLine openLine) bool { return enclosingLine.isAsync }); index >= 0 {
		a.trackAwait(index, currentStatement, lineNumber, indent, code)
		if handlerPattern().Match(code) {
			a.openLines[index].handlers[lineNumber] = currentStatement.firstLine
		}
	}
	if len(code) > 0 && bytes.ContainsAny(code[len(code)-1:], "{[(") {
		isBlock := blockPattern().Match(code)
		isAsync := mayBeAsync && isBlock && asyncHeaderPattern().Match(code)
		if isAsync || len(a.openLines) > 0 {
			a.openLines = append(a.openLines, openLine{statement: currentStatement, lineNumber: lineNumber, lineIndent: indent, isBlock: isBlock, isAsync: isAsync, handlers: map[int]int{}})
		}
	}
}

// closeLines pops the open lines that do not enclose this line. It returns the statement that the line continues, as
// an object literal's property or "}, x);" does.
func (a *asyncScanner) closeLines(lineNumber, indent int, code []byte) (continuedStatement statement, isContinued bool) {
	for len(a.openLines) > 0 {
		innermostLine := a.openLines[len(a.openLines)-1]
		if innermostLine.lineIndent < indent {
			if !innermostLine.isBlock {
				return innermostLine.statement, true
			}
			break
		}
		a.openLines = a.openLines[:len(a.openLines)-1]
		if innermostLine.isAsync {
			a.functions = append(a.functions, AsyncFunction{FirstLine: innermostLine.lineNumber, LastLine: lineNumber, Awaits: innermostLine.awaits, Handlers: innermostLine.handlers})
		}
		if bytes.ContainsAny(code[:1], "}])") && !bytes.HasPrefix(code, []byte("} else")) {
			continuedStatement = innermostLine.statement
			isContinued = !innermostLine.isBlock || !innermostLine.isControl && !innermostLine.isLoop
		}
	}
	return continuedStatement, isContinued
}

// trackAwait records an await statement of the function a.openLines[index], once the statement has ended.
func (a *asyncScanner) trackAwait(index int, currentStatement statement, lineNumber, indent int, code []byte) {
	function := &a.openLines[index]
	if function.pendingAwait == nil && awaitPattern().Match(code) {
		function.pendingAwait = &currentStatement
	}
	pendingAwait := function.pendingAwait
	if pendingAwait == nil || indent > pendingAwait.indent {
		return
	}
	if !bytes.HasSuffix(code, []byte(";")) && (!pendingAwait.isControl || !bytes.HasSuffix(code, []byte(") {"))) {
		return
	}
	await := Await{FirstLine: pendingAwait.firstLine, LastLine: lineNumber, OperandColumn: pendingAwait.operandColumn}
	if pendingAwait.isLoop {
		await.LoopLine = pendingAwait.firstLine
	}
	for _, enclosingLine := range slices.Backward(a.openLines[index+1:]) {
		if enclosingLine.isLoop {
			await.LoopLine = enclosingLine.firstLine
		}
	}
	function.awaits = append(function.awaits, await)
	function.pendingAwait = nil
}

func lastIndexFunc[T any](items []T, matches func(T) bool) int {
	for i, item := range slices.Backward(items) {
		if matches(item) {
			return i
		}
	}
	return -1
}

// Continuation lists the positions at which an async function can resume after a line from which Hermes cannot step.
type Continuation struct {
	// IsHandler is true for the line of a catch or a finally, and false for a statement that awaits. Hermes V1
	// reports a handler's line on entering the try block too, and a step from there passes the block's first statement.
	IsHandler bool
	Positions []Position // one position at the start of each candidate line
}

// FindContinuation returns no positions unless position is on an await or a handler line. It supports only scripts for
// Hermes.
func (s *Symbolicator) FindContinuation(ctx context.Context, position Position) Continuation {
	scriptTable, _ := s.loadTable(ctx, position.URL) // await statements cannot be located without a source map
	if scriptTable == nil {
		return Continuation{}
	}
	defer scriptTable.file.Close()
	return findContinuation(scriptTable.AsyncFunctions, position.Line)
}

// findAsyncFunction returns the innermost function that contains line, or the zero value.
func findAsyncFunction(functions []AsyncFunction, line int) AsyncFunction {
	for _, function := range functions { // inner functions precede the functions that contain them
		if function.FirstLine < line && line <= function.LastLine {
			return function
		}
	}
	return AsyncFunction{}
}

// getStartColumn returns the column for a breakpoint that pauses before any code on line has run. Hermes resolves a
// column before all of a line's code to the line's first instruction.
func (f AsyncFunction) getStartColumn(line int) int {
	if index := slices.IndexFunc(f.Awaits, func(await Await) bool { return await.FirstLine == line }); index >= 0 {
		return max(1, f.Awaits[index].OperandColumn)
	}
	return 1
}

func findContinuation(functions []AsyncFunction, line int) (continuation Continuation) {
	function := findAsyncFunction(functions, line)
	lastBodyLine := function.LastLine - 1 // the closing brace has code of the enclosing function only
	addLines := func(firstLine, lastLine int) {
		for lineNumber := firstLine; lineNumber <= lastLine; lineNumber++ {
			if function.Handlers[lineNumber] == 0 {
				continuation.Positions = append(continuation.Positions, Position{Line: lineNumber, Column: function.getStartColumn(lineNumber)})
			}
		}
	}
	if tryLine := function.Handlers[line]; tryLine > 0 {
		continuation.IsHandler = true
		addLines(tryLine+1, lastBodyLine)
		return continuation
	}
	for _, await := range function.Awaits {
		if await.FirstLine <= line && line <= await.LastLine {
			addLines(await.LastLine+1, lastBodyLine)
			if await.LoopLine > 0 {
				addLines(await.LoopLine, await.FirstLine)
			}
			break
		}
	}
	return continuation
}
