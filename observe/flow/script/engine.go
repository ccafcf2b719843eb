// Package script evaluates a flow's JavaScript with goja. goja has no memory limit, so it runs in a child process of
// the rnws executable.
package script

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"rnws/internal/apierror"
)

// ErrFailed reports an evaluation that produced no result.
var ErrFailed = apierror.Define("FLOW_SCRIPT_FAILED", "A flow's JavaScript threw, or exceeded its time or memory limit.", "correct the flow's JavaScript, then run the flow again")

// The limits of one evaluation.
const (
	DefaultTimeout = 2 * time.Second
	maxMemoryMiB   = 128
	startupTimeout = 15 * time.Second
	MaxLogs        = 50 // the maximum number of console messages
)

// Engine evaluates code in one set of globals. Its process starts at the first evaluation.
type Engine struct {
	Environ []string             // configures the time zone, proxies and certificates; scripts cannot read it
	Timeout time.Duration        // excludes the time spent waiting for HTTP responses
	OnLog   func(message string) // may be nil

	cmd     *exec.Cmd
	input   io.Writer
	decoder *json.Decoder
}

// Request is the code to evaluate, with the variables that it can read.
type Request struct {
	Code      string            `json:"code"`
	Variables map[string]string `json:"variables"`
	Maestro   map[string]string `json:"maestro"`
	Directory string            `json:"directory"` // the base of relative paths in multipart requests
}

// HasStarted reports whether any code may have changed a variable.
func (e *Engine) HasStarted() bool { return e.cmd != nil }

func (e *Engine) startProcess() error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.Command(executable, Command)
	cmd.Env = e.Environ
	input, stdinErr := cmd.StdinPipe()
	output, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, cmd.Start()); err != nil {
		return ErrFailed.New("cannot start the process for the flow's JavaScript: %w", err)
	}
	e.cmd = cmd
	e.input = input
	e.decoder = json.NewDecoder(output)
	return nil
}

// Evaluate runs request.Code and returns its result as a string.
func (e *Engine) Evaluate(ctx context.Context, request Request) (string, error) {
	if e.cmd == nil {
		if err := e.startProcess(); err != nil {
			return "", err
		}
	}
	process := e.cmd.Process
	kill := func() { _ = process.Kill() } // fails only if the process has exited
	defer context.AfterFunc(ctx, kill)()
	killTimer := time.AfterFunc(e.Timeout+startupTimeout, kill)
	defer killTimer.Stop()
	var response evaluationResponse
	err := json.NewEncoder(e.input).Encode(evaluationRequest{request, e.Timeout})
	for err == nil {
		err = e.decoder.Decode(&response)
		if !response.IsWaiting {
			break
		}
		killTimer.Reset(httpTimeout + e.Timeout + startupTimeout)
	}
	if e.OnLog != nil {
		for _, message := range response.Logs {
			e.OnLog(message)
		}
	}
	switch {
	case ctx.Err() != nil:
		e.Close()
		return "", context.Cause(ctx)
	case err != nil:
		e.Close()
		return "", ErrFailed.New("the flow's JavaScript was terminated and its globals are lost: the limits are %d MiB and %s", maxMemoryMiB, e.Timeout)
	case response.Error != "":
		return "", ErrFailed.New("the flow's JavaScript failed: %s", response.Error)
	default:
		return response.Value, nil
	}
}

// Close kills the process. A later evaluation starts a new one.
func (e *Engine) Close() {
	if e.cmd != nil {
		_ = e.cmd.Process.Kill() // fails only if the process has exited
		_ = e.cmd.Wait()
		e.cmd = nil
	}
}
