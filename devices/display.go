package devices

import (
	"context"
	"time"

	"rnws/internal/apierror"
)

// Display reads a device's screen and injects touch and key input. Coordinates are in the units of Point. Input has
// been delivered when a method returns, but the caller must verify its effect. An operation that the platform lacks
// returns ErrUnsupported.
type Display interface {
	GetScreen(ctx context.Context, id string) (Screen, error)
	// CaptureScreenshot returns a PNG of the entire screen, with Screen.Scale pixels per point.
	CaptureScreenshot(ctx context.Context, id string) ([]byte, error)
	// GetNativeTree returns the accessibility tree. It can take seconds.
	GetNativeTree(ctx context.Context, id string) ([]Node, error)

	PerformGesture(ctx context.Context, id string, gesture Gesture) error
	// TypeText types all of text into the focused field, or returns ErrCannotType. A line feed presses the enter key.
	// Errors never contain any part of text.
	TypeText(ctx context.Context, id, text string) error
	// PressKeys presses the keys in order.
	PressKeys(ctx context.Context, id string, keys ...Key) error
	// RotateScreen returns once the screen has rotated. For journal, see LaunchRequest.Journal.
	RotateScreen(ctx context.Context, id string, orientation Orientation, journal func(Change) error) error

	// RecordVideo writes an MP4 file to path until ctx is canceled, and returns nil if the file is complete. It calls
	// onStart once, when the capture has started.
	RecordVideo(ctx context.Context, id, path string, onStart func()) error
	// StreamVideo emits live video until ctx is canceled. It emits nothing while the screen is unchanged.
	StreamVideo(ctx context.Context, id string, emit func(VideoChunk)) error
}

// Orientation is a screen's rotation.
type Orientation string

// The values of Orientation.
const (
	Portrait  Orientation = "portrait"
	Landscape Orientation = "landscape"
)

// Screen is the current state of a display.
type Screen struct {
	Width       float64     `json:"width"`
	Height      float64     `json:"height"`
	Scale       float64     `json:"scale"`                 // pixels per point
	Orientation Orientation `json:"orientation,omitempty"` // empty if the platform does not report it
	Insets      Insets      `json:"insets"`                // the sizes of the system bars; zero if unknown
	FrontWindow *Window     `json:"front,omitempty"`       // nil if the platform does not report it
	Keyboard    *Keyboard   `json:"keyboard,omitempty"`    // nil if the platform does not report it
}

// Window describes the window that has the input focus.
type Window struct {
	App   string `json:"app"` // the App.ID of the owner, including for the app's dialogs and pop-ups
	Title string `json:"title"`
	// IsDialog is true for a window above an app's main window, such as an alert, a menu or a Modal.
	IsDialog bool `json:"dialog,omitempty"`
	// Page is the content that a browser shows instead of the app.
	Page PageState `json:"-"`
}

// Keyboard is the state of the on-screen keyboard.
type Keyboard struct {
	IsShown bool `json:"shown"`
	Rect    Rect `json:"rect,omitzero"` // the covered area, if known
}

// GestureKind is the type of a Gesture.
type GestureKind string

// The values of GestureKind.
const (
	Tap       GestureKind = "tap"
	DoubleTap GestureKind = "double-tap"
	LongPress GestureKind = "long-press"
	Swipe     GestureKind = "swipe"
	Pinch     GestureKind = "pinch"
)

// Gesture describes one touch gesture.
type Gesture struct {
	Kind     GestureKind
	Start    Point         // the first touch point, or the center of a pinch
	End      Point         // the last touch point of a swipe
	Scale    float64       // the zoom factor of a pinch; above 1 zooms in
	Duration time.Duration // the duration of a long press, swipe or pinch; 0 selects the default
}

// GetDuration returns Duration, or the default for Kind if Duration is 0.
func (g Gesture) GetDuration() time.Duration {
	switch {
	case g.Duration > 0:
		return g.Duration
	case g.Kind == LongPress:
		return 800 * time.Millisecond
	default:
		return 400 * time.Millisecond
	}
}

// Validate returns InvalidInput if the gesture's kind or scale is invalid, or if one of its points is outside screen.
func (g Gesture) Validate(screen Screen) error {
	points := []Point{g.Start}
	switch g.Kind {
	case Tap, DoubleTap, LongPress:
	case Swipe:
		points = append(points, g.End)
	case Pinch:
		if !(g.Scale >= 0.1 && g.Scale <= 10) {
			return apierror.InvalidInput.New("pinch scale %g is out of range", g.Scale).WithNext("use a scale from 0.1 to 10")
		}
	default:
		return apierror.InvalidInput.New("%q is not a valid gesture kind", g.Kind)
	}
	for _, point := range points {
		if !screen.Bounds().Contains(point) {
			return apierror.InvalidInput.New("point %g,%g is off the screen, which is %.0f by %.0f points", point.X, point.Y, screen.Width, screen.Height).WithNext("pass a point on the screen, or a ref from rnws screen")
		}
	}
	return nil
}

// VideoChunk is a part of a live video stream.
type VideoChunk struct {
	Format VideoFormat
	Data   []byte // the receiver may retain it
}

// VideoFormat is the encoding of a VideoChunk.
type VideoFormat string

// The values of VideoFormat.
const (
	H264 VideoFormat = "h264" // the next bytes of an Annex B stream, not aligned with NAL units
	JPEG VideoFormat = "jpeg" // one complete frame
)

// Node is an element of a native tree, on any platform.
type Node struct {
	// Role is button, text, textbox, image, switch, checkbox, radio, slider, link, tab, header, scroll, progress,
	// webview, dialog, or empty for a plain container.
	Role   string `json:"role,omitempty"`
	Class  string `json:"class,omitempty"` // the platform's class or type name
	Text   string `json:"text,omitempty"`  // empty for a text field; see Value
	Label  string `json:"label,omitempty"` // the accessibility label
	Hint   string `json:"hint,omitempty"`  // a placeholder
	Value  string `json:"-"`               // a text field's content; before Android 15, an empty field's placeholder
	TestID string `json:"testID,omitempty"`
	App    string `json:"app,omitempty"`
	Rect   Rect   `json:"rect"`

	IsPressable  bool `json:"pressable,omitempty"` // set even if the node is disabled
	IsDisabled   bool `json:"disabled,omitempty"`
	IsScrollable bool `json:"scrollable,omitempty"`
	IsFocused    bool `json:"focused,omitempty"`
	IsChecked    bool `json:"checked,omitempty"`
	IsSelected   bool `json:"selected,omitempty"`
	IsPassword   bool `json:"password,omitempty"`

	Children []Node `json:"children,omitempty"`
}
