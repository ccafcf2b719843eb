// Package api owns the wire types of the supervisor's socket and the client that uses them. It imports no feature.
package api

import (
	"encoding/json"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/locks"
)

// MaxRequestBytes is the maximum size of a request's JSON body.
const MaxRequestBytes = 8 << 20

// GetRoute returns the URL path for requests of operation.
func GetRoute(operation *op.Operation) string {
	return "/v1/" + strings.ReplaceAll(operation.Name, " ", "/")
}

// Request is the body of a call.
type Request struct {
	Caller op.Caller `json:"caller"`
	Args   op.Args   `json:"args"`
	IsJSON bool      `json:"json,omitempty"` // encode outputs as JSON instead of text

	// ShouldWake wakes the call's project first if it is suspended. Caller.Environ must be set.
	ShouldWake bool `json:"wake,omitempty"`
}

// Frame is one line of a reply: progress, a streamed output, or the last frame, which contains the result or the
// error. All its text is redacted and escaped for a terminal.
type Frame struct {
	Progress    string `json:"progress,omitempty"`
	IsMilestone bool   `json:"milestone,omitempty"` // see op.ReportMilestone

	Text       string          `json:"text,omitempty"`
	JSON       json.RawMessage `json:"json,omitempty"`
	Image      []byte          `json:"image,omitempty"` // JPEG-encoded image data
	Error      *apierror.Error `json:"error,omitempty"`
	HasFailure bool            `json:"foundFault,omitempty"`
	BrowserURL string          `json:"link,omitempty"` // a URL to open in the browser
	Target     *Target         `json:"target,omitempty"`
	Warnings   []string        `json:"warnings,omitempty"`

	IsLast         bool            `json:"last,omitempty"`
	ShouldRetry    bool            `json:"notRun,omitempty"`  // the request had no effect and must be retried
	ExitingProcess *locks.Identity `json:"exiting,omitempty"` // the supervisor's process, if it exits after this call
}

// Target is the project, Metro port and device on which a call ran.
type Target struct {
	Project string `json:"project"`
	Root    string `json:"root"`
	Port    int    `json:"port,omitempty"`
	Device  string `json:"device,omitempty"`
}

// Text formats the target as one short line.
func (t Target) Text() string {
	text := t.Project
	if t.Port != 0 {
		text += " :" + strconv.Itoa(t.Port)
	}
	if t.Device != "" {
		text += " on " + t.Device
	}
	return "[" + textfmt.EscapeControlCharacters(strings.ReplaceAll(text, "\n", " ")) + "]"
}
