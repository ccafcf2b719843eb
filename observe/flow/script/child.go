package script

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"
)

// Command is the hidden subcommand under which the program must call Serve.
const Command = "flow-script"

type evaluationRequest struct {
	Request
	Timeout time.Duration
}

type evaluationResponse struct {
	Value string
	Error string
	Logs  []string
	// IsWaiting marks an interim message, sent before each HTTP request so that the Engine extends its timeout.
	IsWaiting bool
}

// Serve handles an Engine's requests until input ends. It exits the process when code exceeds a limit that goja cannot
// enforce: memory, or time spent inside a built-in function.
func Serve(input io.Reader, output io.Writer) error {
	runtime.GOMAXPROCS(2) // the watchdog must run during a long copy
	debug.SetMemoryLimit(maxMemoryMiB << 20 / 2)
	debug.SetMaxStack(maxMemoryMiB << 20 / 2)
	encoder := json.NewEncoder(output)
	r, err := newRealm(func() error { return encoder.Encode(evaluationResponse{IsWaiting: true}) })
	for decoder := json.NewDecoder(input); err == nil && decoder.More(); {
		var request evaluationRequest
		if err := decoder.Decode(&request); err != nil {
			return err
		}
		err = encoder.Encode(r.evaluate(request))
	}
	return err
}

func enforceLimits(timer *cpuTimer, done <-chan struct{}) {
	const gracePeriod = time.Second
	heapSamples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for {
		metrics.Read(heapSamples)
		if heapSamples[0].Value.Uint64() > maxMemoryMiB<<20 || timer.isOverdueBy(gracePeriod) {
			os.Exit(1)
		}
		select {
		case <-done:
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
}

// prelude defines Maestro's globals. It evaluates to a function that takes the host functions
// and returns the function that runs code.
//
//go:embed prelude.js
var prelude string

// realm contains a flow's JavaScript globals. Scripts can access files and the network only through the global http.
type realm struct {
	vm                *goja.Runtime
	runCode           goja.Callable
	identifierPattern *regexp.Regexp
	previousVariables map[string]string

	beforeRequest func() error

	// The state of the current evaluation.
	timer     *cpuTimer
	directory string
	logs      []string
}

func newRealm(beforeRequest func() error) (*realm, error) {
	const maxCallDepth = 2000
	r := &realm{vm: goja.New(), identifierPattern: regexp.MustCompile(`[A-Za-z_]\w*`), beforeRequest: beforeRequest}
	r.vm.SetParserOptions(parser.WithDisableSourceMaps) // otherwise a sourceMappingURL comment could read a file
	r.vm.SetMaxCallStackSize(maxCallDepth)
	value, err := r.vm.RunString(prelude)
	if err != nil {
		return nil, err
	}
	install, _ := goja.AssertFunction(value)
	value, err = install(goja.Undefined(), r.vm.ToValue(r.sendRequest), r.vm.ToValue(callFaker), r.vm.ToValue(r.addLog))
	r.runCode, _ = goja.AssertFunction(value)
	return r, err
}

// sendRequest takes an httpRequest and returns an httpResponse, both as JSON.
func (r *realm) sendRequest(requestJSON string) (string, error) {
	var request httpRequest
	if err := errors.Join(json.Unmarshal([]byte(requestJSON), &request), r.beforeRequest()); err != nil {
		return "", err
	}
	var (
		response httpResponse
		err      error
	)
	r.timer.pauseDuring(func() { response, err = request.send(r.directory) })
	if err != nil {
		return "", fmt.Errorf("the HTTP request failed: %w", err)
	}
	responseJSON, err := json.Marshal(response)
	return string(responseJSON), err
}

func (r *realm) addLog(message string) {
	const maxLength = 10_000 // a longer message is dropped, since truncation could defeat redaction
	if len(message) > maxLength {
		message = fmt.Sprintf("(a message of %d bytes)", len(message))
	}
	if len(r.logs) < MaxLogs {
		r.logs = append(r.logs, message)
	}
}

// diffVariables returns the variables that changed since the previous evaluation. Unchanged ones are omitted, since a
// script may have reassigned them.
func (r *realm) diffVariables(variables map[string]string) map[string]any {
	changedVariables := map[string]any{}
	for name := range r.previousVariables {
		if _, isPresent := variables[name]; !isPresent {
			changedVariables[name] = goja.Undefined()
		}
	}
	for name, value := range variables {
		previousValue, wasPresent := r.previousVariables[name]
		if !wasPresent || previousValue != value {
			changedVariables[name] = value
		}
	}
	r.previousVariables = variables
	return changedVariables
}

func (r *realm) evaluate(request evaluationRequest) (response evaluationResponse) {
	const maxResultBytes = 100_000
	r.vm.ClearInterrupt()
	r.timer = startCPUTimer(request.Timeout, func() { r.vm.Interrupt(nil) })
	r.directory = request.Directory
	r.logs = nil
	done := make(chan struct{})
	go enforceLimits(r.timer, done)
	defer func() {
		close(done)
		response.Logs = r.logs
	}()
	// As in Maestro, an undeclared name evaluates to undefined instead of throwing.
	names := r.identifierPattern.FindAllString(request.Code, -1)
	toValue := r.vm.ToValue
	result, err := r.runCode(goja.Undefined(), toValue(request.Code), toValue(names), toValue(r.diffVariables(request.Variables)), toValue(request.Maestro))
	if r.timer.stop() {
		return evaluationResponse{Error: fmt.Sprint("the script did not end within ", request.Timeout)}
	}
	if err != nil { // an error that JavaScript cannot catch
		return evaluationResponse{Error: "calls are nested too deeply, or the thrown value cannot be converted to a string"}
	}
	text := result.String()
	switch {
	case len(text) > maxResultBytes:
		return evaluationResponse{Error: fmt.Sprintf("the result is longer than %d bytes", maxResultBytes)}
	case text[0] == '=':
		return evaluationResponse{Value: text[1:]}
	default:
		return evaluationResponse{Error: "the script threw " + text[1:]}
	}
}
