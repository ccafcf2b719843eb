package inject

import (
	"context"

	"rnws/devices"
)

// SetFieldText sets the text of a native field and calls its change handler. It does nothing if hostID is not mounted.
func SetFieldText(ctx context.Context, app Evaluator, hostID int, text string) error {
	return callVoidMethod(ctx, app, "setFieldText", map[string]any{"hostId": hostID, "text": text})
}

// BlurField removes the focus from a text field.
func BlurField(ctx context.Context, app Evaluator, hostID int) error {
	return callVoidMethod(ctx, app, "blurField", hostID)
}

// ResetScrollBaselines makes the current scroll positions the reference for the scrolls recorded with the next press.
func ResetScrollBaselines(ctx context.Context, app Evaluator) error {
	return callVoidMethod(ctx, app, "resetScrollBaselines", nil)
}

// TouchRequest describes a touch that is about to be sent.
type TouchRequest struct {
	HostID             int                 `json:"hostId"`     // the host that must receive the touch
	AnchorID           int                 `json:"anchorId"`   // the host whose movement is measured
	AnchorRect         devices.Rect        `json:"anchorRect"` // its rectangle in the caller's snapshot, in window coordinates
	X                  float64             `json:"x"`
	Y                  float64             `json:"y"`
	Gesture            devices.GestureKind `json:"gesture"`
	RestMs             int64               `json:"restMs"`    // how long the anchor must be stationary
	Tolerance          float64             `json:"tolerance"` // the displacement, in points, that counts as stationary
	AcceptsAnyReceiver bool                `json:"acceptsAnyReceiver"`
}

// TouchReadiness is the result of PrepareTouch.
type TouchReadiness struct {
	IsMoving  bool
	IsWatched bool   // GetTouchReceipt will report the touch
	Obstacle  string // the tag of a page element that covers the point
}

// PrepareTouch checks that the host is stationary and under the point, and starts to watch for the touch.
func PrepareTouch(ctx context.Context, app Evaluator, request TouchRequest) (TouchReadiness, error) {
	return callMethod[TouchReadiness](ctx, app, "prepareTouch", request)
}

// TouchReceipt is the state of the last watched touch.
type TouchReceipt struct {
	Status             string // unwatched, waiting, touched, released, cancelled, received or stray
	IsIntercepted      bool   // the receiver's handlers were not run
	HasStartedOnTarget bool
	ReceiverIDs        []int // host IDs, from the receiver to the root
	ReceiverType       string
}

// GetTouchReceipt returns the state of the last watched touch. It can be called repeatedly.
func GetTouchReceipt(ctx context.Context, app Evaluator) (TouchReceipt, error) {
	return callMethod[TouchReceipt](ctx, app, "getTouchReceipt", nil)
}

// CancelTouchWatch ends the watch that PrepareTouch started.
func CancelTouchWatch(ctx context.Context, app Evaluator) error {
	return callVoidMethod(ctx, app, "cancelTouchWatch", nil)
}
