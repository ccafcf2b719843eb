// Package op defines how an operation is declared. The socket route, the command
// line, the MCP tool and the reference page are all derived from one Define.
package op

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"
	"time"
)

// Effect classifies the side effects of an operation.
type Effect string

// Values of Effect. Read changes nothing, and Destroy may lose data.
const (
	Read    Effect = "read"
	Act     Effect = "act"
	Destroy Effect = "destroy"
)

// Requirement is what the executor resolves before an operation runs. Each one implies those before it.
type Requirement int

// The requirements, in the order in which the executor resolves them.
const (
	Nothing Requirement = iota
	Project
	Metro
	Runtime
)

// Spec describes an operation to the executor and the front ends.
type Spec struct {
	Name     string   // the subcommand of "rnws", such as "app launch"
	Summary  string   // one line for --help and the reference
	Hint     string   // a few words for MCP's tools/list: about the action if its name is not enough, or in place of a lone operation's Summary
	Help     string   // details for --help and the reference
	Examples []string // complete command lines

	Tool   string // the name of the MCP tool
	Action string // the tool's "action" value, if several operations share the tool

	Effect   Effect
	Requires Requirement
	Replaces Requirement   // the resource that the operation replaces; the executor does not report that replacement as an error
	Timeout  time.Duration // default timeout; an input with a GetTimeout method can override it

	IsLocal           bool // the operation only reads files, so it runs in the caller's process
	IsStreaming       bool // the handler may call Emit before it returns its result
	NeedsEnviron      bool // the handler starts programs with the caller's environment variables
	OmitsResultRecord bool // the result is not stored in the timeline, for example because it was read from there
	HasAppData        bool // the output or errors contain text from the app, which agents must treat as data

	NeedsDevice   bool // the operation requires a bound device that has a driver
	IsConcurrent  bool // the operation is an action, but does not acquire the device's action lock
	AcceptsDevice bool // the operation accepts --device although it requires neither a runtime nor a device
}

// Output is an operation's result. It is encoded as JSON from its fields, or as compact text by Text.
type Output interface {
	Text() string
}

// CheckResult is the Output of a check. The command exits with status 1 if HasFailure is true.
type CheckResult interface {
	HasFailure() bool
}

// URLOutput is an Output with a URL, which the command line opens in the browser when run at a terminal.
type URLOutput interface {
	BrowserURL() string
}

// RepairProposal is an Output that may propose a repair. The call's timeline record stores whether it does.
type RepairProposal interface {
	ProposesRepair() bool
}

// Operation is a Spec with its input fields and its handler.
type Operation struct {
	Spec
	Fields []Field
	Output reflect.Type

	inputType  reflect.Type
	acceptsEnv func(env any) bool
	handler    func(ctx context.Context, env, inputType any) (Output, error)
}

// Define declares an operation. Env is a small interface, declared next to the handler, with the methods that the
// handler needs from the executor. See Field for the struct tags of In.
func Define[Env, In any, Out Output](spec Spec, handler func(context.Context, Env, In) (Out, error)) *Operation {
	return &Operation{
		Spec:      spec,
		Fields:    parseFields(reflect.TypeFor[In]()),
		Output:    reflect.TypeFor[Out](),
		inputType: reflect.TypeFor[In](),
		acceptsEnv: func(env any) bool {
			_, ok := env.(Env)
			return ok
		},
		handler: func(ctx context.Context, env, input any) (Output, error) {
			output, err := handler(ctx, env.(Env), input.(In))
			return output, err
		},
	}
}

// AcceptsEnv reports whether env implements the handler's Env interface.
func (o *Operation) AcceptsEnv(env any) bool { return o.acceptsEnv(env) }

// Run calls the handler with an input from Decode.
func (o *Operation) Run(ctx context.Context, env, input any) (Output, error) {
	return o.handler(ctx, env, input)
}

type timeoutProvider interface {
	GetTimeout(defaultTimeout time.Duration) time.Duration
}

// GetTimeout returns the timeout of a call with input. Zero means that it runs until the caller cancels it.
func (o *Operation) GetTimeout(input any) time.Duration {
	if provider, ok := input.(timeoutProvider); ok {
		return provider.GetTimeout(o.Timeout)
	}
	return o.Timeout
}

// ResolveEffect returns the operation with the effect that applies to input: Read if input has an OnlyReads method
// that returns true.
func (o *Operation) ResolveEffect(input any) *Operation {
	if conditionalInput, ok := input.(interface{ OnlyReads() bool }); !ok || !conditionalInput.OnlyReads() {
		return o
	}
	readOperation := *o
	readOperation.Effect = Read
	return &readOperation
}

// RunsLocally reports whether a call with these arguments needs no supervisor.
func (o *Operation) RunsLocally(args Args) bool {
	return o.HasLocalFile(args) || o.IsLocal && !slices.ContainsFunc(o.Fields, func(f Field) bool { return f.IsLiveSwitch && string(args[f.Name]) == "true" })
}

// HasLocalFile reports whether args sets a field tagged op:"local", in which case Spec.Requires does not apply.
func (o *Operation) HasLocalFile(args Args) bool {
	return slices.ContainsFunc(o.Fields, func(f Field) bool { return f.IsLocalFile && hasValue(args[f.Name]) })
}

func hasValue(rawValue json.RawMessage) bool {
	return len(rawValue) > 0 && string(rawValue) != "null" && string(rawValue) != `""`
}

// Args are an operation's arguments as a front end received them.
type Args map[string]json.RawMessage

// DeviceArgument is an input with a positional device name, which overrides --device and RNWS_DEVICE.
type DeviceArgument interface {
	GetDeviceName(Caller) string
}

// IsEndlessStream reports whether a call with args streams until the caller cancels it.
func (o *Operation) IsEndlessStream(args Args) bool {
	if !o.IsStreaming {
		return false
	}
	input, err := o.Decode(args)
	return err == nil && o.GetTimeout(input) == 0
}
