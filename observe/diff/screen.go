package diff

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/syncutil"
	"rnws/observe/diff/changes"
	"rnws/observe/flow"
	"rnws/observe/inject"
	"rnws/observe/media"
	"rnws/observe/network"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// stabilityTimeout limits the wait for a screen that keeps changing, or for a request that stays pending.
const stabilityTimeout = 2 * time.Second

// screenObserver reads the state of the app at a checkpoint.
type screenObserver struct {
	env       flow.DeviceEnv
	sanitizer sanitizer
	comparer  *changes.Comparer // nil on the base
}

// observeCheckpoint sets the screen and the render counts of checkpoint, which started after the event startSeq.
// reusableScreen is the previous checkpoint's screen if the step cannot have changed only pixels, and otherwise zero.
func (o screenObserver) observeCheckpoint(ctx context.Context, checkpoint *changes.Checkpoint, startSeq int64, reusableScreen changes.Screen) error {
	counter := newRenderCounter(checkpoint, o.takeRenderCounts)
	if err := o.waitForStableScreen(ctx, counter, startSeq, reusableScreen); err != nil {
		return err
	}
	if len(checkpoint.Screen.PNG) > 0 { // the app is running
		counter.readUntilStable(ctx)
	}
	return context.Cause(ctx)
}

func (o screenObserver) takeRenderCounts(ctx context.Context) (map[string]int, error) {
	const readTimeout = 2 * time.Second
	runtime, err := o.env.ResolveRuntime(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	return inject.TakeRenderCounts(ctx, runtime)
}

// waitForStableScreen reads the screen of counter's checkpoint until the app is idle, and the screen equals the previous
// reading or the base's.
func (o screenObserver) waitForStableScreen(ctx context.Context, counter *renderCounter, startSeq int64, reusableScreen changes.Screen) error {
	checkpoint, controller := counter.checkpoint, screen.NewController(o.env)
	var previousSnapshot *screen.Snapshot
	for deadline := time.Now().Add(stabilityTimeout); ; {
		hasPendingRequest, err := o.hasPendingRequest(ctx, startSeq)
		if err != nil {
			return err
		}
		snapshot, err := controller.Read(ctx)
		if err != nil {
			return err
		}
		isIdle := !hasPendingRequest && !snapshot.IsRendering()
		previousScreen := checkpoint.Screen
		checkpoint.Screen = o.describeScreen(snapshot)
		// With a reading before the screenshot, the screenshot's duration counts as the wait for further renders.
		hasRenderCounts := isResponsive(snapshot) && counter.readCounts(ctx)
		if isIdle && hasRenderCounts && previousSnapshot == nil && o.tryReuseScreenshot(checkpoint, reusableScreen) {
			return nil
		}
		if err := o.addScreenshot(ctx, checkpoint, snapshot); err != nil {
			return err
		}
		if isIdle && o.comparer != nil && o.comparer.MatchesBase(checkpoint) {
			return nil
		}
		if previousSnapshot != nil {
			changedAreas, err := findChangedAreas(previousScreen, checkpoint.Screen)
			if err != nil || isIdle && len(changedAreas) == 0 && snapshot.IsSameAs(previousSnapshot) {
				return err
			}
			if time.Now().After(deadline) {
				checkpoint.Screen.AnimatedAreas = changedAreas
				return nil
			}
		}
		previousSnapshot = snapshot
		if err := syncutil.Sleep(ctx, screen.PollInterval); err != nil {
			return err
		}
	}
}

// isResponsive reports whether the app displays its content with no dialog in front, which could block its JavaScript.
func isResponsive(snapshot *screen.Snapshot) bool {
	state, _ := snapshot.GetState()
	return state == screen.Content && len(snapshot.ListOverlays()) == 0
}

// tryReuseScreenshot copies the screenshot of reusableScreen to checkpoint, if no component has rendered, no element has
// changed, and that screenshot matches the base. A difference from the base is always confirmed by a new screenshot.
func (o screenObserver) tryReuseScreenshot(checkpoint *changes.Checkpoint, reusableScreen changes.Screen) bool {
	if o.comparer == nil || len(reusableScreen.PNG) == 0 || len(reusableScreen.AnimatedAreas) > 0 || len(checkpoint.Renders) > 0 ||
		checkpoint.Screen.Route != reusableScreen.Route || !slices.Equal(checkpoint.Screen.Elements, reusableScreen.Elements) {
		return false
	}
	candidate := *checkpoint
	candidate.Screen.Metadata = reusableScreen.Metadata
	candidate.Screen.PNG = reusableScreen.PNG
	candidate.EndTime = time.Now()
	if !o.comparer.MatchesBase(&candidate) {
		return false
	}
	*checkpoint = candidate
	return true
}

func findChangedAreas(before, after changes.Screen) ([]devices.Rect, error) {
	if len(before.PNG) == 0 || len(after.PNG) == 0 || bytes.Equal(before.PNG, after.PNG) {
		return nil, nil
	}
	return changes.FindChangedAreas(before, after)
}

func (o screenObserver) hasPendingRequest(ctx context.Context, afterSeq int64) (bool, error) {
	requests, err := o.env.Network().ReadRequests(ctx, timeline.Query{Device: timeline.NewDeviceFilter(o.env.Binding().Device.Key()), After: afterSeq})
	return slices.ContainsFunc(requests, func(request network.Request) bool { return request.State == network.Pending }), err
}

// describeScreen returns the sanitized screen of snapshot, without a screenshot.
func (o screenObserver) describeScreen(snapshot *screen.Snapshot) changes.Screen {
	result := convertSnapshot(snapshot)
	result.HiddenAreas = append(result.HiddenAreas, o.sanitizer.findSecretAreas(snapshot.Elements)...)
	return o.sanitizer.sanitizeScreen(result)
}

// addScreenshot captures the screen unless the app is not running, and sets checkpoint.EndTime.
func (o screenObserver) addScreenshot(ctx context.Context, checkpoint *changes.Checkpoint, snapshot *screen.Snapshot) error {
	if state, _ := snapshot.GetState(); state != screen.NotRunning {
		capture, err := media.CaptureMeasuredScreen(ctx, o.env.Binding(), snapshot.Screen)
		if err != nil {
			return err
		}
		checkpoint.Screen.Metadata = capture.Metadata
		checkpoint.Screen.PNG = capture.PNG()
	}
	checkpoint.EndTime = time.Now()
	return nil
}

// convertSnapshot returns the screen without a screenshot.
func convertSnapshot(snapshot *screen.Snapshot) changes.Screen {
	result := changes.Screen{Route: snapshot.Route}
	state, evidence := snapshot.GetState()
	if state == screen.Failed || state == screen.NotRunning {
		result.Failure = evidence
	}
	if snapshot.HasKeyboard() { // its suggestions vary
		result.TransientAreas = append(result.TransientAreas, snapshot.Screen.Keyboard.Rect)
	}
	for _, element := range snapshot.Elements {
		switch {
		case element.IsLogBox():
			result.TransientAreas = append(result.TransientAreas, getLogBoxArea(element, snapshot.Screen))
			continue
		case element.IsVisible() && (element.Role == "progress" || element.IsFocused && element.Role == "textbox"):
			result.TransientAreas = append(result.TransientAreas, element.VisibleRect)
		}
		if !element.IsPart {
			result.Elements = append(result.Elements, convertElement(element.Mask(), snapshot))
		}
	}
	return result
}

// getLogBoxArea returns the part of the screen from a LogBox notification down, which includes its frame and shadow.
func getLogBoxArea(element screen.Element, display devices.Screen) devices.Rect {
	const margin = 32
	if !element.IsVisible() {
		return devices.Rect{}
	}
	return devices.Rect{Y: element.Rect.Y - margin, Width: display.Width, Height: display.Height}
}

func convertElement(element screen.Element, snapshot *screen.Snapshot) changes.Element {
	var flags []string
	addFlag := func(isSet bool, flag string) {
		if isSet {
			flags = append(flags, flag)
		}
	}
	addFlag(element.IsDisabled, "disabled")
	addFlag(element.IsChecked, "checked")
	addFlag(element.IsSelected, "selected")
	addFlag(element.Length > 0 && !element.IsSecure, screen.FormatCharacterCount(element.Length))
	addFlag(element.Length > 0 && element.IsSecure, "filled")
	result := changes.Element{
		ID: element.Ref, ParentID: element.Parent, Role: element.Role, TestID: element.TestID, Text: element.Text, Label: element.Label, Hint: element.Hint,
		State: strings.Join(flags, ", "), Rect: element.Rect, IsOffScreen: element.BlockReason == screen.OffScreen,
		IsVisible: element.IsVisible() || element.BlockReason == screen.Covered && snapshot.IsUnderLogBox(element),
	}
	if !element.IsSecure {
		result.Value = element.Value
	}
	if element.Role == "progress" { // a spinner's rectangle changes around its center as it rotates
		center := element.Rect.Center()
		result.Rect = devices.Rect{X: math.Round(center.X), Y: math.Round(center.Y)}
	}
	return result
}

// markErrorEffects marks what an error does to the screens from its checkpoint on, which their elements do not reveal.
// React unmounts the app if no boundary catches a render error, and a page displays a notification in a shadow root.
func markErrorEffects(checkpoints []changes.Checkpoint, platform devices.Platform) {
	const notificationHeight = 80
	var hasError, hasSecretInError bool
	for index := range checkpoints {
		hasError = hasError || len(checkpoints[index].Errors) > 0
		hasSecretInError = hasSecretInError || slices.ContainsFunc(checkpoints[index].Errors, containsMask)
		current := &checkpoints[index].Screen
		if hasError && len(current.Elements) == 0 {
			current.Failure = cmp.Or(current.Failure, "the screen is blank after an error")
		}
		if !hasError || platform != devices.Web {
			continue
		}
		screenArea := current.Metadata.Area
		notificationArea := devices.Rect{Y: screenArea.Height - notificationHeight, Width: screenArea.Width, Height: notificationHeight}
		current.TransientAreas = append(current.TransientAreas, notificationArea)
		if hasSecretInError && current.Failure != "" {
			current.HiddenAreas = append(current.HiddenAreas, screenArea)
		} else if hasSecretInError {
			current.HiddenAreas = append(current.HiddenAreas, notificationArea)
		}
	}
}
