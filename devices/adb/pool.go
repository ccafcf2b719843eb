package adb

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"time"
)

// shellIdleTimeout is how long an unused shell stays in the pool.
const shellIdleTimeout = 2 * time.Minute

// pooledShell is a device shell that runs many commands in sequence, which saves a connection and a shell startup per
// command.
type pooledShell struct {
	*conn
	marker     string         // printed to stdout and stderr after each command
	hasRead    bool           // true once part of the current reply has been read
	idleReader sync.WaitGroup // the goroutine that blocks on a read while the shell is in the pool
}

// shellPool stores at most one idle shell per device.
type shellPool struct{ bySerial sync.Map }

// runInPooledShell runs a commandLine that does not read stdin.
func (d Device) runInPooledShell(ctx context.Context, commandLine string, stdout *limitedBuffer) (Result, error) {
	shell := d.server.shellPool.acquireShell(ctx, d.Serial)
	if shell == nil {
		c, err := d.openService(ctx, shellService+"sh")
		if err != nil {
			return Result{}, err
		}
		shell = &pooledShell{conn: c, marker: rand.Text()}
		c.source = shell
	}
	result, isReusable, err := shell.runCommand(commandLine, stdout)
	if isReusable && shell.stopCloseOnCancel() {
		d.server.shellPool.releaseShell(d.Serial, shell)
	} else {
		shell.Close()
	}
	return result, err
}

// runCommand runs commandLine. isReusable reports whether the shell can run another command.
func (s *pooledShell) runCommand(commandLine string, stdout *limitedBuffer) (result Result, isReusable bool, err error) {
	script := fmt.Appendf(nil, "eval %s </dev/null; echo %s$?; echo %[2]s >&2\n", QuoteArgs(commandLine), s.marker)
	s.hasRead = false
	for err = s.writeBytes(encodeStdinPackets(script)); err == nil; {
		s.idleReader.Wait()
		var hasExited bool
		hasExited, err = s.receivePacket(&result, stdout)
		if err != nil || hasExited {
			break
		}
		if stderr, hasMarker := strings.CutSuffix(result.Stderr, s.marker+"\n"); hasMarker {
			if stdoutBytes, exitCode, hasMarker := cutExitCode(stdout.Bytes(), s.marker); hasMarker {
				return Result{string(stdoutBytes), stderr, exitCode}, true, nil
			}
		}
	}
	result.Stdout = stdout.String()
	return result, false, err
}

// Read sends an empty packet before it blocks on the rest of a reply. The server delays a small write until its
// previous write is acknowledged (Nagle's algorithm), and TCP delays that acknowledgement by 40 ms or more unless it
// has data to send.
func (s *pooledShell) Read(data []byte) (int, error) {
	if s.hasRead && s.Buffered() == 0 {
		_ = s.writeBytes([]byte{packetStdin, 0, 0, 0, 0}) // if this fails, the read fails too
	}
	s.hasRead = true
	return s.Reader.Read(data)
}

// cutExitCode removes the suffix of text that consists of marker, an exit code and a newline.
func cutExitCode(text []byte, marker string) (prefix []byte, exitCode int, isFound bool) {
	tailStart := max(0, len(text)-len(marker)-len("255\n"))
	beforeMarker, afterMarker, _ := bytes.Cut(text[tailStart:], []byte(marker))
	digits, hasNewline := bytes.CutSuffix(afterMarker, []byte("\n"))
	exitCode, err := strconv.Atoi(string(digits))
	return text[:tailStart+len(beforeMarker)], exitCode, hasNewline && err == nil
}

// releaseShell puts shell in the pool, or closes it if the device already has one. A pooled shell is closed when it
// times out, exits or prints anything.
func (p *shellPool) releaseShell(serial string, shell *pooledShell) {
	_ = shell.socket.SetReadDeadline(time.Now().Add(shellIdleTimeout)) // fails only on a closed socket, on which the read fails too
	shell.idleReader.Add(1)
	if _, hasIdleShell := p.bySerial.LoadOrStore(serial, shell); hasIdleShell {
		shell.Close()
		return
	}
	go func() {
		defer shell.idleReader.Done()
		_, _ = shell.Peek(1)
		if p.bySerial.CompareAndDelete(serial, shell) {
			shell.Close()
		}
	}()
}

// acquireShell removes the device's idle shell from the pool, or returns nil if there is none.
func (p *shellPool) acquireShell(ctx context.Context, serial string) *pooledShell {
	if ctx.Err() != nil {
		return nil // otherwise the command would be sent before the cancellation closes the shell
	}
	entry, _ := p.bySerial.LoadAndDelete(serial)
	shell, isIdle := entry.(*pooledShell)
	if isIdle {
		_ = shell.socket.SetReadDeadline(time.Time{})
		shell.closeOnCancel(ctx)
	}
	return shell
}
