package screen

import (
	"context"
	"fmt"
	"slices"
	"time"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/syncutil"
	"rnws/observe/inject"
)

// ErrNotReceived reports a touch that was sent but that the app did not confirm for its target.
var ErrNotReceived = apierror.Define("TOUCH_NOT_RECEIVED", "The touch was sent, but the app reports that another view received it, or none did. The message says which.", "rnws screen --all")

const (
	receiptTimeout     = 2 * time.Second        // the timeout for the app to receive a touch that the device has accepted
	receiptCallTimeout = 300 * time.Millisecond // after this timeout, a snapshot determines whether the app is only busy
)

// confirmTouch waits for the app's receipt. It returns false and no error if the touch has left the app unable to
// respond: reloaded, paused, stopped, or behind a dialog.
func (ts *touchSender) confirmTouch(ctx context.Context, target Target, gesture devices.Gesture) (isConfirmed bool, err error) {
	for deadline := time.Now().Add(receiptTimeout); ; {
		isPastDeadline := time.Now().After(deadline)
		receipt, isAvailable := ts.fetchReceipt(ctx, target.Snapshot.runID)
		switch {
		case !isAvailable || receipt.Status == "unwatched":
			return false, context.Cause(ctx)
		case receipt.Status == "received":
			return true, nil
		case receipt.Status == "stray" && receipt.IsIntercepted && !receipt.HasStartedOnTarget:
			return false, retryableError{ts.newReceiptError(ctx, target, gesture, receipt)}
		case receipt.Status == "stray":
			return false, ts.newReceiptError(ctx, target, gesture, receipt)
		case isPastDeadline:
			ts.cancelTouchWatch(ctx)
			return false, ts.newReceiptError(ctx, target, gesture, receipt)
		}
		if err := syncutil.Sleep(ctx, PollInterval/4); err != nil {
			return false, err
		}
	}
}

func (e Element) isNativeTab() bool { return e.barHostID != 0 && e.Role == "tab" }

// confirmTabSelection waits until a tapped native tab is selected, since React receives no touch for it and its
// position may be an estimate. It returns false and no error if the tab is no longer visible.
func confirmTabSelection(ctx context.Context, tab Element, readSnapshot func(context.Context) (*Snapshot, error)) (isConfirmed bool, err error) {
	for deadline := time.Now().Add(receiptTimeout); ; {
		isPastDeadline := time.Now().After(deadline)
		snapshot, err := readSnapshot(ctx)
		if err != nil { // WaitUntilStable reports the error, or the debugger pause that caused it
			return false, context.Cause(ctx)
		}
		switch currentTab, isFound := snapshot.FindByRef(tab.Ref); {
		case !isFound || currentTab.IsSelected || !currentTab.IsVisible():
			return currentTab.IsSelected, nil
		case isPastDeadline:
			return false, ErrNotReceived.New("the tap on %s at %.0f,%.0f did not select it: the tap missed it, or the app kept another tab selected", tab.FormatBrief(), tab.TouchPoint.X, tab.TouchPoint.Y).
				WithNext("rnws screenshot").WithDetail("ref", tab.Ref)
		}
		if err := syncutil.Sleep(ctx, PollInterval); err != nil {
			return false, err
		}
	}
}

func (ts *touchSender) fetchReceipt(ctx context.Context, runID string) (receipt inject.TouchReceipt, isAvailable bool) {
	for timeout := receiptCallTimeout; ts.app != nil; timeout *= 2 {
		callCtx, cancel := context.WithTimeout(ctx, timeout)
		receipt, err := inject.GetTouchReceipt(callCtx, ts.app)
		isTimedOut := callCtx.Err() != nil
		cancel()
		if err == nil || !isTimedOut {
			return receipt, err == nil
		}
		if snapshot, err := ts.Read(ctx); err != nil || snapshot.runID != runID {
			break
		}
	}
	return receipt, false
}

func (ts *touchSender) cancelTouchWatch(ctx context.Context) {
	if ts.app == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), receiptCallTimeout)
	defer cancel()
	_ = inject.CancelTouchWatch(ctx, ts.app) // errors are ignored, since the watch expires by itself
}

func (ts *touchSender) newReceiptError(ctx context.Context, target Target, gesture devices.Gesture, receipt inject.TouchReceipt) error {
	subject := fmt.Sprintf("the %s on %s at %.0f,%.0f", gesture.Kind, target.Element.FormatBrief(), gesture.Start.X, gesture.Start.Y)
	var err *apierror.Error
	switch {
	case receipt.Status == "waiting":
		err = ErrNotReceived.New("the app never received %s: a native view is in front of it, or the device dropped the input", subject).
			WithNext("rnws screen --native; if nothing is in front, rnws doctor")
	case receipt.Status == "stray":
		receiver := ts.describeReceiver(ctx, target.Snapshot, receipt)
		if receipt.IsIntercepted {
			receiver += ", whose handlers were not run"
		}
		err = ErrNotReceived.New("%s went to %s", subject, receiver).WithNext("rnws screen")
	case receipt.Status == "cancelled":
		err = ErrNotReceived.New("%s reached it, but a native gesture or a scroll view cancelled the press", subject).WithNext("rnws screen")
	case target.Snapshot.HasKeyboard():
		err = ErrNotReceived.New("%s did not press it: a scroll view consumes the first tap while the keyboard is shown", subject).
			WithNext("run rnws key dismiss first, or set keyboardShouldPersistTaps")
	default:
		err = ErrNotReceived.New("%s reached it, but did not become a press: another view took over the touch", subject).WithNext("rnws screen")
	}
	if receipt.Status == "stray" && target.Element.isNativeSpan() {
		err = err.WithNext("the position of a nested Text is an estimate: set role=\"link\", or tap a point from rnws screenshot")
	}
	return err.WithDetail("ref", target.Element.Ref)
}

// describeReceiver names the innermost element that received the touch. It searches the snapshots from before and after the touch,
// since the touch may have added or removed it.
func (ts *touchSender) describeReceiver(ctx context.Context, initialSnapshot *Snapshot, receipt inject.TouchReceipt) string {
	elements := initialSnapshot.Elements
	if currentSnapshot, err := ts.Read(ctx); err == nil {
		elements = slices.Concat(elements, currentSnapshot.Elements)
	}
	for depth, id := range receipt.ReceiverIDs {
		index := slices.IndexFunc(elements, func(element Element) bool { return element.hostID == id && !element.IsPart })
		switch {
		case index < 0:
		case depth == 0 || elements[index].IsControl:
			return elements[index].FormatBrief()
		default:
			return receipt.ReceiverType + " in " + elements[index].FormatBrief()
		}
	}
	return "a " + receipt.ReceiverType + " with no text, role or testID"
}
