package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/term"

	"rnws/internal/op"
	"rnws/supervisor"
	"rnws/supervisor/api"
	"rnws/supervisor/operations"
)

// shortcut is a key that calls an operation. If device is set, later shortcuts use that device too.
type shortcut struct {
	letter                   byte
	label, operation, device string
}

var shortcuts = []shortcut{
	{'r', "reload", "reload", ""},
	{'j', "DevTools", "devtools", ""},
	{'m', "dev menu", "app dev-menu", ""},
	{'a', "Android", "bind", "android"},
	{'i', "iOS", "bind", "ios"},
	{'w', "web", "bind", "web"},
}

const ctrlC, ctrlD = 3, 4

func formatShortcutHelp() string {
	var parts []string
	for _, entry := range shortcuts {
		parts = append(parts, string(entry.letter)+" "+entry.label)
	}
	return "keys: " + strings.Join(parts, ", ") + ", ? help; Ctrl-C leaves Metro running"
}

// keyboard handles shortcuts during `up --follow` or `restart --follow` of one project at a terminal.
type keyboard struct {
	printer    *printer
	dispatcher *supervisor.Dispatcher
	caller     op.Caller
	cancel     context.CancelFunc

	savedTerminalState *term.State // nil until the terminal is in raw mode
	calls              sync.WaitGroup
}

// setUpKeyboard returns the context, the frame handler and the cleanup function for a call.
func (c *cli) setUpKeyboard(ctx context.Context, dispatcher *supervisor.Dispatcher, operation *op.Operation, request api.Request) (context.Context, func(api.Frame), func()) {
	var projects []string
	_ = json.Unmarshal(request.Args["projects"], &projects) // the projects argument is optional
	isStart := operation.Name == "up" || operation.Name == "restart"
	isSingleProject := len(projects) < 2 && string(request.Args["all"]) != "true"
	isAtTerminal := request.Caller.IsAtTerminal && term.IsTerminal(int(os.Stdout.Fd())) && !request.IsJSON
	if !isStart || !isSingleProject || !isAtTerminal || !operation.IsEndlessStream(request.Args) {
		return ctx, c.printer.printFrame, func() {}
	}
	k := &keyboard{printer: c.printer, dispatcher: dispatcher, caller: request.Caller}
	if len(projects) == 1 {
		k.caller.Project = projects[0]
	}
	if string(request.Args["web"]) == "true" {
		k.caller.Device = "web"
	}
	ctx, k.cancel = context.WithCancel(ctx)
	return ctx, func(frame api.Frame) {
		// The first result means that Metro is ready.
		c.printer.printFrame(frame)
		if frame.Text != "" && k.savedTerminalState == nil {
			k.start(ctx)
		}
	}, k.stop
}

func (k *keyboard) start(ctx context.Context) {
	var err error
	if k.savedTerminalState, err = term.MakeRaw(int(os.Stdin.Fd())); err != nil {
		return // the logs still stream, without shortcuts
	}
	k.printer.wrapWriters(func(w io.Writer) io.Writer { return crlfWriter{w} })
	k.printLine(formatShortcutHelp())

	keyPresses := make(chan byte, 1) // limits the queue when a key auto-repeats
	go k.readKeys(keyPresses)
	k.calls.Go(func() {
		for {
			select {
			case letter := <-keyPresses:
				k.handleKey(ctx, letter)
			case <-ctx.Done():
				return
			}
		}
	})
}

// readKeys may block until the process exits, because a terminal read cannot be interrupted.
func (k *keyboard) readKeys(keyPresses chan<- byte) {
	defer k.cancel()
	for buffer := make([]byte, 256); ; {
		byteCount, err := os.Stdin.Read(buffer)
		if err != nil || bytes.IndexByte(buffer[:byteCount], ctrlC) >= 0 || byteCount == 1 && buffer[0] == ctrlD {
			return
		}
		if byteCount == 1 { // a longer read is an escape sequence or pasted text
			select {
			case keyPresses <- buffer[0]:
			default:
			}
		}
	}
}

func (k *keyboard) handleKey(ctx context.Context, letter byte) {
	if letter == '?' {
		k.printLine(formatShortcutHelp())
	}
	index := slices.IndexFunc(shortcuts, func(entry shortcut) bool { return entry.letter == letter })
	if index < 0 {
		return
	}
	caller := k.caller
	if shortcuts[index].device != "" {
		caller.Device = shortcuts[index].device
	}
	k.printLine("> " + shortcuts[index].label)
	lastFrame := k.dispatcher.Call(ctx, operations.FindByName(shortcuts[index].operation), api.Request{Caller: caller, Args: op.Args{}}, k.printer.printFrame)
	if ctx.Err() == nil {
		k.printer.printFrame(lastFrame)
		go openBrowser(lastFrame) // the launcher may block until the browser closes
	}
	if lastFrame.Error == nil {
		k.caller = caller
	}
}

func (k *keyboard) printLine(text string) { k.printer.printFrame(api.Frame{Text: text}) }

func (k *keyboard) stop() {
	if k.savedTerminalState == nil {
		return
	}
	k.cancel()
	k.calls.Wait()
	k.printer.wrapWriters(func(w io.Writer) io.Writer { return w.(crlfWriter).Writer })
	_ = term.Restore(int(os.Stdin.Fd()), k.savedTerminalState) // fails only if the terminal has been closed
}

// crlfWriter converts LF to CRLF, which a terminal in raw mode does not do.
type crlfWriter struct{ io.Writer }

func (w crlfWriter) Write(text []byte) (int, error) {
	_, err := w.Writer.Write(bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	return len(text), err
}

func (p *printer) wrapWriters(wrapWriter func(io.Writer) io.Writer) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stdout.writer = wrapWriter(p.stdout.writer)
	p.stderr = wrapWriter(p.stderr)
}
