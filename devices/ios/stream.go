package ios

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"sync"
	"time"

	"rnws/internal/panics"
)

const (
	maxEntryBytes   = 1 << 20 // the log truncates messages far below this size
	entryBufferSize = 4096
	headerTimeout   = 3 * time.Second // the header may be delayed by output buffering
)

// logProcess is a running instance of the simulator's log program.
type logProcess struct {
	entries    chan logEntry // closed when the process has exited
	subscribed chan struct{} // closed when the header is read, which log prints after subscribing
	exited     chan struct{}
	err        error // set before exited is closed
	cancel     context.CancelFunc
}

func startLogProcess(ctx context.Context, id, predicate string, args ...string) (*logProcess, error) {
	ctx, cancel := context.WithCancel(ctx)
	args = append(append([]string{"spawn", id, "log"}, args...), "--style", "ndjson", "--predicate", predicate)
	cmd, err := newSimctlCommand(ctx, args...)
	if err != nil {
		cancel()
		return nil, err
	}
	process := &logProcess{entries: make(chan logEntry, entryBufferSize), subscribed: make(chan struct{}), exited: make(chan struct{}), cancel: cancel}
	pipeReader, pipeWriter := io.Pipe()
	cmd.Stdout, cmd.Stderr = pipeWriter, pipeWriter
	exitErrs := make(chan error, 1)
	go func() {
		exitErrs <- cmd.Run()
		pipeWriter.Close()
	}()
	go func() {
		var diagnostics string
		process.err = panics.Catch(func() { diagnostics = process.scanOutput(ctx, pipeReader) })
		pipeReader.Close()
		if err := <-exitErrs; err != nil && process.err == nil {
			process.err = newSimctlError(ctx, args, err, diagnostics)
		}
		close(process.exited)
		close(process.entries)
	}()
	return process, nil
}

// scanOutput sends the entries in output to p.entries, and returns the first few kilobytes of the other lines.
func (p *logProcess) scanOutput(ctx context.Context, output io.Reader) (diagnostics string) {
	markSubscribed := sync.OnceFunc(func() { close(p.subscribed) })
	scanner := bufio.NewScanner(output)
	scanner.Buffer(nil, maxEntryBytes)
	for scanner.Scan() {
		if entry, ok := parseLogEntry(scanner.Bytes()); ok {
			select {
			case p.entries <- entry:
			case <-ctx.Done():
			}
		} else if bytes.HasPrefix(scanner.Bytes(), []byte("Filtering the log data")) {
			markSubscribed()
		} else if len(diagnostics) < entryBufferSize {
			diagnostics += scanner.Text() + "\n"
		}
	}
	return diagnostics
}

// close stops the process and waits for it to exit.
func (p *logProcess) close() {
	p.cancel()
	<-p.exited
}

// startLogStream returns once the stream receives new entries. It sets a one-hour timeout, in case this process is
// killed.
func startLogStream(ctx context.Context, id, predicate string) (*logProcess, error) {
	process, err := startLogProcess(ctx, id, predicate, "stream", "--level", "info", "--timeout", "1h")
	if err != nil {
		return nil, err
	}
	select {
	case <-process.subscribed:
	case <-time.After(headerTimeout):
	case <-process.exited:
		if process.err != nil {
			process.close()
			return nil, process.err
		}
	}
	return process, nil
}
