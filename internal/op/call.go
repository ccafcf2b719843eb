package op

import (
	"context"
	"fmt"
	"path/filepath"
)

// Frontend identifies the front end that made a call.
type Frontend string

// Values of Frontend.
const (
	CLI       Frontend = "cli"
	MCP       Frontend = "mcp"
	Dashboard Frontend = "page"
)

// Caller describes the origin of a call, and the project, session and device that it names.
type Caller struct {
	Frontend Frontend `json:"front"`
	Dir      string   `json:"dir"` // absolute directory against which relative input paths are resolved
	Project  string   `json:"project,omitempty"`
	Session  string   `json:"session,omitempty"`
	Device   string   `json:"device,omitempty"`

	Client       Process `json:"client,omitzero"` // the MCP server process that forwards the call
	Lease        string  `json:"lease,omitempty"` // if that server has several clients, a file that exists while this client is connected
	IsAtTerminal bool    `json:"atTerminal,omitempty"`

	// MaxReplyBytes is the caller's limit on the reply text; 0 means unlimited. An operation that supports paging
	// should stay within it, because the front end can only truncate.
	MaxReplyBytes int `json:"budget,omitempty"`

	// Environ is sent only if Spec.NeedsEnviron is set or the call wakes its project, and is never stored.
	Environ []string `json:"environ,omitempty"`
}

// ResolvePath returns path as an absolute path, resolved against c.Dir.
func (c Caller) ResolvePath(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(c.Dir, path)
}

// Process identifies a process. StartTime distinguishes it from a later process with the same PID.
type Process struct {
	PID       int    `json:"pid"`
	StartTime string `json:"birth"`
}

// Reporter receives a handler's progress, warnings and streamed outputs. Its methods may be called concurrently, and
// after the call has finished.
type Reporter interface {
	Progress(message string)
	Emit(Output) error
	Warn(message string)
}

type reporterKey struct{}

// WithReporter returns a context in which ReportProgress, Emit and Warn write to reporter.
func WithReporter(ctx context.Context, reporter Reporter) context.Context {
	return context.WithValue(ctx, reporterKey{}, reporter)
}

// ReportProgress reports the current step of a long call. It does nothing if ctx has no Reporter.
func ReportProgress(ctx context.Context, format string, args ...any) {
	if reporter, ok := ctx.Value(reporterKey{}).(Reporter); ok {
		reporter.Progress(fmt.Sprintf(format, args...))
	}
}

// ReportMilestone reports progress that the command line always prints and never overwrites, such as the result of one
// part of a long call.
func ReportMilestone(ctx context.Context, format string, args ...any) {
	if reporter, ok := ctx.Value(reporterKey{}).(Reporter); ok {
		sendMilestone(reporter, fmt.Sprintf(format, args...))
	}
}

// sendMilestone sends message as ordinary progress if reporter does not distinguish milestones.
func sendMilestone(reporter Reporter, message string) {
	if milestoneReporter, ok := reporter.(interface{ Milestone(message string) }); ok {
		milestoneReporter.Milestone(message)
	} else {
		reporter.Progress(message)
	}
}

// Warn attaches a one-line warning to the call's reply.
func Warn(ctx context.Context, format string, args ...any) {
	if reporter, ok := ctx.Value(reporterKey{}).(Reporter); ok {
		reporter.Warn(fmt.Sprintf(format, args...))
	}
}

// Emit sends one output of a streaming call. It returns an error if the caller has disconnected.
func Emit(ctx context.Context, output Output) error {
	if reporter, ok := ctx.Value(reporterKey{}).(Reporter); ok {
		return reporter.Emit(output)
	}
	return nil
}

// WithLabel returns a context that prefixes progress and warnings with label, for a call with several concurrent
// parts.
func WithLabel(ctx context.Context, label string) context.Context {
	if reporter, ok := ctx.Value(reporterKey{}).(Reporter); ok {
		return WithReporter(ctx, prefixReporter{reporter, label + ": "})
	}
	return ctx
}

type prefixReporter struct {
	Reporter
	prefix string
}

func (p prefixReporter) Progress(message string)  { p.Reporter.Progress(p.prefix + message) }
func (p prefixReporter) Warn(message string)      { p.Reporter.Warn(p.prefix + message) }
func (p prefixReporter) Milestone(message string) { sendMilestone(p.Reporter, p.prefix+message) }
