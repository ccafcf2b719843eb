// Package apierror defines the user-facing error type: a stable code, a message, and the command that fixes the
// problem.
package apierror

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
)

// Code is a stable UPPER_SNAKE name for a kind of failure. It implements error, so that errors.Is(err, code) reports
// whether err has that code.
type Code string

func (c Code) Error() string { return string(c) }

// Any operation can return these codes.
var (
	InvalidInput = Define("INVALID_INPUT", "An argument is missing, unknown or invalid.", "correct the argument that the message names; the command's --help lists the valid values")
	Timeout      = Define("TIMEOUT", "The operation did not finish within its timeout.", "rnws status, then try again, with a longer --timeout if the command has one")
	Canceled     = Define("CANCELED", "The caller disconnected or interrupted the operation.", "run the command again")
	Internal     = Define("INTERNAL", "An unexpected failure in rnws or the file system.", "fix the cause in the message, or report it with supervisor.log from rnws's state directory")
)

// Definition describes a code.
type Definition struct {
	Description string
	DefaultNext string // the next step of an error that has no more specific one
}

// definitions is written only during package initialization.
var definitions = map[Code]Definition{}

// Define declares a code with its description for the reference, and its default next step. Call it in a package-level
// variable declaration.
func Define(name, description, defaultNext string) Code {
	code := Code(name)
	_, isDefined := definitions[code]
	if isDefined {
		panic("apierror: code defined twice: " + name)
	}
	definitions[code] = Definition{Description: description, DefaultNext: defaultNext}
	return code
}

// ListDefinitions returns the definition of every code.
func ListDefinitions() map[Code]Definition { return maps.Clone(definitions) }

// Error is the error format of every front end.
type Error struct {
	Code    Code           `json:"code"`
	Message string         `json:"message"`
	Next    string         `json:"next"`
	Details map[string]any `json:"details"`

	cause error
}

// New returns an error with this code and its default next step. A %w in format wraps the cause.
func (c Code) New(format string, args ...any) *Error {
	cause := fmt.Errorf(format, args...)
	return &Error{Code: c, Message: cause.Error(), Next: definitions[c].DefaultNext, Details: map[string]any{}, cause: cause}
}

// WithNext sets the command or manual step that fixes the failure. An empty step leaves the default.
func (e *Error) WithNext(format string, args ...any) *Error {
	e.Next = cmp.Or(fmt.Sprintf(format, args...), e.Next)
	return e
}

// WithDetail adds a machine-readable value. The message must be understandable without it.
func (e *Error) WithDetail(key string, value any) *Error {
	e.Details[key] = value
	return e
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.cause }

// Is reports whether the error has the given code.
func (e *Error) Is(target error) bool { return target == error(e.Code) }

// Text renders the error for a person or an agent.
func (e *Error) Text() string {
	text := string(e.Code) + ": " + e.Message
	if e.Next != "" {
		text += "\nNext: " + e.Next
	}
	return text
}

// From converts any error to an *Error.
func From(err error) *Error {
	if apiErr, ok := errors.AsType[*Error](err); ok {
		return apiErr
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return Timeout.New("the operation timed out")
	case errors.Is(err, context.Canceled):
		return Canceled.New("the operation was interrupted")
	case err != nil && isDiskFull(err):
		return DiskFull.New("%w", err)
	default:
		return Internal.New("%w", err)
	}
}
