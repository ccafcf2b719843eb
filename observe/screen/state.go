package screen

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image/png"
	"time"

	"rnws/devices"
	"rnws/observe/timeline"
)

// State classifies a screen.
type State string

// The values of State.
const (
	NotRunning State = "not-running"
	Background State = "background"
	Paused     State = "paused"
	Failed     State = "error"
	Loading    State = "loading"
	Stuck      State = "loading-stuck"
	Empty      State = "empty"
	Blank      State = "blank"
	Content    State = "content"
)

// stuckTimeout is how long a screen may stay Loading without a change before it is Stuck.
const stuckTimeout = 10 * time.Second

// GetState classifies the screen from its element tree alone, and returns the evidence.
func (s *Snapshot) GetState() (State, string) {
	switch {
	case s.failure != "":
		return Failed, s.failure
	case s.absenceState != "":
		return s.absenceState, s.absenceReason
	}
	content := s.Filter(func(element Element) bool {
		return element.IsVisible() && !element.IsPart && !element.isLogBox && (element.IsControl || element.Name() != "" || element.Role == "image" || element.Role == "webview")
	})
	const maxSparseElements = 4 // allows for elements such as a title, a back button and a caption
	screenArea := getArea(s.Screen.Bounds())
	centerRect := s.Screen.Bounds().Scale(1.0 / 3)
	centerRect.X, centerRect.Y = centerRect.Width, centerRect.Height
	if element, isFound := s.findFirst(func(element Element) bool {
		isSparse := len(content) <= maxSparseElements
		return element.IsVisible() && (element.Role == "progress" && (isSparse || s.isLoneSpinner(element, content) && centerRect.Contains(element.TouchPoint)) || element.isBusy && getArea(element.VisibleRect) > screenArea/3)
	}); isFound {
		return Loading, element.FormatBrief() + " is visible, with little other content"
	}
	if element, isFound := s.findFirst(func(element Element) bool {
		return element.IsVisible() && element.isEmptyList && getArea(element.VisibleRect) > screenArea/3
	}); isFound {
		return Empty, "the list " + element.FormatBrief() + " has no data"
	}
	if len(content) == 0 {
		return s.getStateWithoutContent()
	}
	return Content, cmp.Or(s.absenceReason, fmt.Sprint(len(content), " texts, images and controls are visible"))
}

func (s *Snapshot) getStateWithoutContent() (State, string) {
	switch {
	case !s.isStartingUp:
		return Blank, "no text, image or control is visible"
	case s.hasThrown:
		return Failed, "the app threw during startup and has rendered nothing"
	default:
		return Loading, "the app has just loaded and has rendered nothing yet"
	}
}

// isLoneSpinner reports whether at most one other element is outside the top and bottom fifths of the screen.
func (s *Snapshot) isLoneSpinner(spinner Element, content []Element) bool {
	neighborCount := 0
	for _, element := range content {
		fraction := element.TouchPoint.Y / s.Screen.Height
		if fraction > 0.2 && fraction < 0.8 && element.Ref != spinner.Ref {
			neighborCount++
		}
	}
	return neighborCount <= 1
}

// GetHeadline returns the first visible heading, or else the native header's title or the first text.
func (s *Snapshot) GetHeadline() string {
	isPlainText := func(element Element) bool {
		return element.IsVisible() && !element.IsControl && !element.IsPart && !element.isLogBox && hasReadableText(element.Name())
	}
	heading, _ := s.findFirst(func(element Element) bool { return isPlainText(element) && element.Role == "header" })
	text, _ := s.findFirst(func(element Element) bool {
		return isPlainText(element) && element.Role != "image" && element.Role != "scroll"
	})
	heading = heading.Mask()
	text = text.Mask()
	if _, hasModal := s.findFirst(func(element Element) bool { return element.isModal }); hasModal {
		return cmp.Or(heading.Name(), text.Name())
	}
	return cmp.Or(heading.Name(), s.title, text.Name())
}

// ListOverlays describes the dialogs and windows in front of the app's screen.
func (s *Snapshot) ListOverlays() []string {
	overlays := []string{}
	for _, element := range s.Filter(func(element Element) bool { return element.Role == "dialog" && element.BlockReason != OffScreen }) {
		overlays = append(overlays, element.FormatBrief())
	}
	if _, isFound := s.findFirst(func(element Element) bool { return element.isLogBox && element.IsVisible() }); isFound {
		overlays = append(overlays, "LogBox")
	}
	frontWindow := s.Screen.FrontWindow
	if frontWindow != nil && frontWindow.Page != (devices.PageState{}) {
		url := cmp.Or(frontWindow.Page.PopupURL, frontWindow.Page.ForeignURL)
		if url != "" {
			overlays = append(overlays, "the page at "+url)
		}
	} else if frontWindow != nil && s.runID == "" && (s.absenceState == Background || frontWindow.IsDialog) {
		overlays = append(overlays, "a window of "+frontWindow.App)
	}
	return overlays
}

// RecentWindow is the maximum age of the errors and requests that are reported with a screen.
const RecentWindow = time.Minute

// ListRecentErrors returns the errors of the last RecentWindow.
func (c *Controller) ListRecentErrors(ctx context.Context) ([]string, error) {
	return c.ListErrors(ctx, timeline.Query{Since: time.Now().Add(-RecentWindow)})
}

// EvaluateBlankState returns the state of snapshot. If it is blank after an error, it is the result of EvaluateState.
func (c *Controller) EvaluateBlankState(ctx context.Context, snapshot *Snapshot) State {
	state, _ := snapshot.GetState()
	if state != Blank {
		return state
	}
	if recentErrors, err := c.ListRecentErrors(ctx); err == nil && len(recentErrors) > 0 {
		state, _ = c.EvaluateState(ctx, snapshot, recentErrors)
	}
	return state
}

// EvaluateState refines Snapshot.GetState with the loading duration, a screenshot and recentErrors.
func (c *Controller) EvaluateState(ctx context.Context, snapshot *Snapshot, recentErrors []string) (State, string) {
	state, evidence, loadingDuration := c.TrackLoading(snapshot)
	if loadingDuration >= stuckTimeout {
		return Stuck, fmt.Sprintf("%s, unchanged for %s", evidence, loadingDuration.Round(time.Second))
	}
	if state != Blank {
		return state, evidence
	}
	driver, id := c.getDriver()
	if driver != nil {
		screenshot, err := driver.CaptureScreenshot(ctx, id)
		if fraction, ok := getDominantColorFraction(screenshot); err == nil && ok {
			evidence += fmt.Sprintf(", and %.0f%% of the pixels have one colour", 100*fraction)
			if fraction < 0.9 {
				return Content, evidence + ": the screen has content that is not in the tree"
			}
		}
	}
	if len(recentErrors) > 0 {
		return Failed, evidence + ", after " + quoteTruncated(recentErrors[0])
	}
	return Blank, evidence
}

// getDominantColorFraction samples a PNG and returns the fraction of pixels that have the most frequent color.
func getDominantColorFraction(screenshot []byte) (float64, bool) {
	const samplesPerSide = 100
	decodedImage, err := png.Decode(bytes.NewReader(screenshot))
	if err != nil {
		return 0, false
	}
	size := decodedImage.Bounds().Size()
	colorCounts := map[[3]uint32]int{}
	maxCount := 0
	for i := range samplesPerSide * samplesPerSide {
		red, green, blue, _ := decodedImage.At(i%samplesPerSide*size.X/samplesPerSide, i/samplesPerSide*size.Y/samplesPerSide).RGBA()
		color := [3]uint32{red >> 12, green >> 12, blue >> 12}
		colorCounts[color]++
		maxCount = max(maxCount, colorCounts[color])
	}
	return float64(maxCount) / (samplesPerSide * samplesPerSide), true
}

// TrackLoading returns the result of snapshot.GetState and, if that is Loading, how long the screen has been
// unchanged. It records snapshot for the next call.
func (c *Controller) TrackLoading(snapshot *Snapshot) (state State, evidence string, unchangedDuration time.Duration) {
	state, evidence = snapshot.GetState()
	return state, evidence, c.env.Screens().trackLoading(c.getDevice().Key(), snapshot, state == Loading)
}
