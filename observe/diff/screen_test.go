package diff

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"testing"
	"testing/synctest"
	"time"

	"rnws/devices"
	"rnws/observe/diff/changes"
	"rnws/observe/media"
)

func newSolidScreen(t *testing.T, fillColor color.Color) changes.Screen {
	t.Helper()
	pixels := image.NewRGBA(image.Rect(0, 0, 10, 80))
	draw.Draw(pixels, pixels.Rect, image.NewUniform(fillColor), image.Point{}, draw.Src)
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, pixels); err != nil {
		t.Fatal(err)
	}
	return changes.Screen{
		Route: "/", Elements: []changes.Element{{ID: "e1", Text: "Welcome", IsVisible: true}},
		PNG: screenshot.Bytes(), Metadata: media.Metadata{Scale: 1, Area: devices.Rect{Width: 10, Height: 80}},
	}
}

func TestScreenshotIsReusedOnlyIfNothingHasChanged(t *testing.T) {
	type state struct {
		base, previous changes.Screen
		current        changes.Checkpoint
	}
	for name, testCase := range map[string]struct {
		modify        func(*state)
		expectedReuse bool
	}{
		"no change":              {func(*state) {}, true},
		"no previous screenshot": {func(s *state) { s.previous.PNG = nil }, false},
		"an animation":           {func(s *state) { s.previous.AnimatedAreas = []devices.Rect{{Width: 1, Height: 1}} }, false},
		"a moved element":        {func(s *state) { s.previous.Elements[0].Rect.Y = 30 }, false},
		"another route":          {func(s *state) { s.previous.Route = "/account" }, false},
		"a render":               {func(s *state) { s.current.Renders = map[string]int{"Card": 1} }, false},
		"other pixels on base":   {func(s *state) { s.base = newSolidScreen(t, color.Black) }, false},
	} {
		s := state{base: newSolidScreen(t, color.White), previous: newSolidScreen(t, color.White), current: changes.Checkpoint{Screen: newSolidScreen(t, color.White)}}
		s.current.Screen.PNG = nil
		testCase.modify(&s)
		base := changes.Recording{Checkpoints: []changes.Checkpoint{{Screen: s.base}}}
		observer := screenObserver{comparer: changes.NewComparer(changes.Baseline{First: base, Second: base}, nil)}
		isReused := observer.tryReuseScreenshot(&s.current, s.previous)
		if isReused != testCase.expectedReuse || (s.current.Screen.PNG != nil) != testCase.expectedReuse {
			t.Errorf("%s: expected isReused = %t, got %t and a screenshot of %d bytes", name, testCase.expectedReuse, isReused, len(s.current.Screen.PNG))
		}
	}
}

func TestRenderCounterWaitsOnlyWhileAComponentRendersRepeatedly(t *testing.T) {
	const millisecond = time.Millisecond
	for name, testCase := range map[string]struct {
		readings           []int // the render count of each reading; the last one repeats
		screenshotDuration time.Duration
		expectedCount      int
		expectedWait       time.Duration
	}{
		"few renders":                   {[]int{3, 0}, 30 * millisecond, 3, 0},
		"a slow screenshot":             {[]int{20, 0}, 300 * millisecond, 20, 0},
		"a fast screenshot":             {[]int{20, 0}, 30 * millisecond, 20, 70 * millisecond},
		"renders during the screenshot": {[]int{2, 30, 8, 0}, 300 * millisecond, 40, 200 * millisecond},
		"endless renders":               {[]int{5}, 300 * millisecond, 115, 2100 * millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			var checkpoint changes.Checkpoint
			readingCount := 0
			counter := newRenderCounter(&checkpoint, func(context.Context) (map[string]int, error) {
				count := testCase.readings[min(readingCount, len(testCase.readings)-1)]
				readingCount++
				if count == 0 {
					return map[string]int{}, nil
				}
				return map[string]int{"Receipt": count}, nil
			})
			counter.readCounts(t.Context())
			time.Sleep(testCase.screenshotDuration)
			startTime := time.Now()
			counter.readUntilStable(t.Context())
			if count, wait := checkpoint.Renders["Receipt"], time.Since(startTime); count != testCase.expectedCount || wait != testCase.expectedWait {
				t.Errorf("%s: expected %d renders after %s, got %d after %s", name, testCase.expectedCount, testCase.expectedWait, count, wait)
			}
		})
	}
}
