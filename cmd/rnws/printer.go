package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"golang.org/x/term"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/supervisor/api"
)

// printer writes all output of the command line: results to stdout, and the target, warnings and progress to stderr.
type printer struct {
	stdout checkedWriter
	stderr io.Writer
	isJSON bool
	width  int // width of stderr in columns, or 0 if it is not a terminal

	mu               sync.Mutex // guards the fields below and the writers
	progressWidth    int
	progressLog      progressLog
	hasPrintedTarget bool
}

func newPrinter(stdout, stderr *os.File) *printer {
	width, _, _ := term.GetSize(int(stderr.Fd())) // returns 0 if stderr is not a terminal
	return &printer{stdout: checkedWriter{writer: stdout}, stderr: stderr, width: width}
}

func (p *printer) printFrame(frame api.Frame) {
	if frame.IsMilestone {
		p.clearProgress()
	} else {
		p.showProgress(frame.Progress)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if frame.IsMilestone {
		fmt.Fprintln(p.stderr, frame.Progress)
	}
	if frame.Target != nil && !p.hasPrintedTarget && !p.isJSON {
		p.hasPrintedTarget = true
		fmt.Fprintln(p.stderr, frame.Target.Text())
	}
	for _, warning := range frame.Warnings {
		fmt.Fprintln(p.stderr, "warning:", warning)
	}
	switch {
	case frame.Error != nil && p.isJSON:
		encoder := json.NewEncoder(&p.stdout)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(api.Frame{Error: frame.Error, Target: frame.Target})
	case frame.Error != nil:
		fmt.Fprintln(p.stderr, textfmt.EscapeControlCharacters(frame.Error.Text()))
	case len(frame.JSON) > 0:
		// Control characters can only occur inside JSON strings, where their \u escapes are valid.
		fmt.Fprintln(&p.stdout, textfmt.EscapeControlCharacters(strings.TrimSpace(string(frame.JSON))))
	case frame.Text != "":
		fmt.Fprintln(&p.stdout, frame.Text)
	}
}

// printOutput prints the result of a command that is not an operation.
func (p *printer) printOutput(output op.Output) {
	if p.isJSON {
		encoded, _ := json.Marshal(output)
		p.printFrame(api.Frame{JSON: encoded})
		return
	}
	p.printFrame(api.Frame{Text: textfmt.EscapeControlCharacters(output.Text())})
}

func (p *printer) clearProgress() { p.showProgress("") }

// showProgress replaces the previous message by overwriting it with spaces, which works in every terminal.
func (p *printer) showProgress(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	message = strings.Join(strings.Fields(message), " ")
	if p.width == 0 {
		p.logProgress(message)
		return
	}
	if message == "" && p.progressWidth == 0 {
		return
	}
	line := []rune(message)
	line = line[:min(len(line), p.width-1)]
	fmt.Fprint(p.stderr, "\r", strings.Repeat(" ", p.progressWidth), "\r", string(line))
	p.progressWidth = len(line)
}
