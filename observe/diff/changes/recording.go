// Package changes compares the recordings of a flow on a base and on a worktree. It separates changes from what varies
// by itself, and from the consequences of another change. It does no I/O.
package changes

import (
	"time"

	"rnws/devices"
	"rnws/observe/media"
)

// Recording is one run of a flow.
type Recording struct {
	Checkpoints []Checkpoint
	Failure     *StepFailure // the failure that ended the flow
	// LocalValues maps each text that identifies this side, such as its port or its path, to a placeholder.
	LocalValues map[string]string
}

// Step identifies a leaf step of a flow.
type Step struct {
	Key     string // equal for the same execution of the same step in every run
	Number  int    // the 1-based index of the top-level step; 0 is the state before the first step
	Command string
}

// StepFailure is a step that failed.
type StepFailure struct {
	Step
	Message         string
	PassedStepCount int // the number of leaf steps that passed before it
}

// Checkpoint is the effect of one step that acts on the app, observed after the assertions that follow it.
type Checkpoint struct {
	Step
	StartTime, EndTime time.Time
	// IsIncomplete is set if the step itself failed, so that the screen does not show its effect.
	IsIncomplete     bool
	OptionalFailures []StepFailure

	Screen   Screen
	Requests []Request
	Errors   []string       // the first line of each distinct error, oldest first
	Renders  map[string]int // the number of renders by component name
}

// Screen is the state of the device's screen.
type Screen struct {
	Route    string
	Failure  string // describes the crash or the error screen, if the app's own screen is not displayed
	Elements []Element

	Metadata media.Metadata `redact:"-"`
	PNG      []byte         // empty if the app is not running
	// HiddenAreas display secrets, and are filled before the image is stored.
	HiddenAreas []devices.Rect
	// TransientAreas are not the app's stable content: spinners, a caret, LogBox and the keyboard.
	TransientAreas []devices.Rect
	// AnimatedAreas were still changing when the wait for a stable screen timed out.
	AnimatedAreas []devices.Rect

	matchesBase bool // Comparer.MatchesBase has already compared the pixels
}

// GetCapture returns the screenshot.
func (s Screen) GetCapture() media.Capture { return media.NewCapture(s.Metadata, s.PNG) }

// Request is a request of the app.
type Request struct {
	Endpoint  string
	Status    string // the HTTP status or "failed"; empty if the request was aborted or has not ended
	StartTime time.Time
}

// Kind is the type of a Change.
type Kind string

// The values of Kind.
const (
	ElementKind Kind = "element"
	PixelKind   Kind = "pixel"
	RouteKind   Kind = "route"
	RequestKind Kind = "request"
	ErrorKind   Kind = "error"
	RenderKind  Kind = "render"
	StepKind    Kind = "step"
)

// Change is one difference. Before is empty for an addition, and After for a removal.
type Change struct {
	Flow    string `json:"flow"`
	Step    int    `json:"step"`
	Command string `json:"command"`
	Kind    Kind   `json:"kind"`
	Before  string `json:"before"`
	After   string `json:"after"`

	CheckpointKey string `json:"-" redact:"-"` // the checkpoint whose screens show the change
}

// Ignored is a variation that is not reported as a change.
type Ignored struct {
	Flow   string `json:"flow"`
	Step   int    `json:"step"` // the first step at which it was seen
	Kind   Kind   `json:"kind"`
	What   string `json:"what"`
	Reason string `json:"reason"`
}

// The values of Ignored.Reason.
const (
	variesOnBase    = "differs between two runs of the base"
	showsTime       = "shows the current time or a measured duration"
	showsLocalValue = "shows the port or the path of its side"
	isPeriodic      = "repeats at the same interval on both sides"
)

// FindCheckpoint returns the checkpoint with key, or nil.
func (r Recording) FindCheckpoint(key string) *Checkpoint {
	for index := range r.Checkpoints {
		if r.Checkpoints[index].Key == key {
			return &r.Checkpoints[index]
		}
	}
	return nil
}
