package changes

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/observe/media"
)

const stepCount = 3

var (
	blue  = color.RGBA{B: 255, A: 255}
	green = color.RGBA{G: 255, A: 255}
)

// testRun is a recording whose screenshots are drawn from its elements.
type testRun struct {
	Recording
	colors map[[2]string]color.RGBA // by checkpoint key and element ID; the default depends on the text
}

// newTestRun returns a run of stepCount steps that all show the same screen.
func newTestRun(startTime time.Time, port string) *testRun {
	run := &testRun{Recording{LocalValues: map[string]string{port: "{metro}"}}, map[[2]string]color.RGBA{}}
	for index := range stepCount {
		checkpoint := Checkpoint{
			Step:      Step{Key: fmt.Sprint(index + 1), Number: index + 1, Command: "tapOn"},
			StartTime: startTime.Add(time.Duration(index) * time.Second), EndTime: startTime.Add(time.Duration(index+1) * time.Second),
			Screen: Screen{Route: "/cart"}, Renders: map[string]int{"Cart": 1},
		}
		for row, text := range []string{"Cart", "Total", "Pay", "Help"} {
			element := Element{ID: text, Role: "text", Text: text, IsVisible: true, Rect: devices.Rect{X: 10, Y: float64(10 + 70*row), Width: 60, Height: 20}}
			checkpoint.Screen.Elements = append(checkpoint.Screen.Elements, element)
		}
		run.Checkpoints = append(run.Checkpoints, checkpoint)
	}
	return run
}

// editFrom calls edit for the checkpoints from step number firstStep on.
func (r *testRun) editFrom(firstStep int, edit func(*Checkpoint)) {
	for index := firstStep - 1; index < len(r.Checkpoints); index++ {
		edit(&r.Checkpoints[index])
	}
}

func (r *testRun) setTotal(firstStep int, text string) {
	r.editFrom(firstStep, func(checkpoint *Checkpoint) { checkpoint.Screen.Elements[1].Text = text })
}

func (r *testRun) setPayButtonColor(firstStep int, fill color.RGBA) {
	r.editFrom(firstStep, func(checkpoint *Checkpoint) { r.colors[[2]string{checkpoint.Key, "Pay"}] = fill })
}

func (r *testRun) addRequest(step int, endpoint, status string, offset time.Duration) {
	checkpoint := &r.Checkpoints[step-1]
	checkpoint.Requests = append(checkpoint.Requests, Request{endpoint, status, checkpoint.StartTime.Add(offset)})
}

// failAt ends the run at the action step.
func (r *testRun) failAt(step int) {
	r.Checkpoints = r.Checkpoints[:step]
	r.Checkpoints[step-1].IsIncomplete = true
	r.Failure = &StepFailure{Step: r.Checkpoints[step-1].Step, Message: "not found", PassedStepCount: step - 1}
}

// drawScreens draws each element with a line below it, which is not a part of any element.
func (r *testRun) drawScreens(t testing.TB) Recording {
	for index := range r.Checkpoints {
		checkpoint := &r.Checkpoints[index]
		pixels := image.NewRGBA(image.Rect(0, 0, 100, 320))
		draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
		for _, element := range checkpoint.Screen.Elements {
			fill, isSet := r.colors[[2]string{checkpoint.Key, element.ID}]
			if !isSet {
				fill.A = 255
				for _, character := range []byte(element.Text) {
					fill.R = fill.R*31 + character*17
				}
			}
			bounds := image.Rect(0, 0, int(element.Rect.Width), int(element.Rect.Height)).Add(image.Pt(int(element.Rect.X), int(element.Rect.Y)))
			draw.Draw(pixels, bounds, image.NewUniform(fill), image.Point{}, draw.Src)
			draw.Draw(pixels, image.Rect(0, bounds.Max.Y+20, 100, bounds.Max.Y+21), image.Black, image.Point{}, draw.Src)
		}
		var data bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.NoCompression}).Encode(&data, pixels); err != nil {
			t.Fatal(err)
		}
		checkpoint.Screen.PNG = data.Bytes()
		checkpoint.Screen.Metadata = media.Metadata{Scale: 1, Area: devices.Rect{Width: 100, Height: 320}}
	}
	return r.Recording
}

// testRuns are the two runs of the base at 10:04, and the worktree's run at 10:37.
type testRuns struct{ first, second, current *testRun }

func newTestRuns() testRuns {
	startTime := time.Date(2026, 3, 1, 10, 4, 20, 0, time.UTC)
	return testRuns{newTestRun(startTime, "8082"), newTestRun(startTime.Add(10*time.Second), "8082"), newTestRun(startTime.Add(33*time.Minute), "8081")}
}

func (r testRuns) setTotals(first, second, current string) {
	r.first.setTotal(1, first)
	r.second.setTotal(1, second)
	r.current.setTotal(1, current)
}

func (r testRuns) editBase(edit func(*testRun)) {
	edit(r.first)
	edit(r.second)
}

// compareRuns returns one line for each change, and one for each ignored variation.
func (r testRuns) compareRuns(t testing.TB) (changes, ignored string) {
	baseline, err := NewBaseline(r.first.drawScreens(t), r.second.drawScreens(t))
	if err != nil {
		t.Fatal(err)
	}
	result, err := NewComparer(baseline, r.current.LocalValues).Compare(r.current.drawScreens(t))
	if err != nil {
		t.Fatal(err)
	}
	var changeLines, ignoredLines []string
	for _, change := range result.Changes {
		changeLines = append(changeLines, fmt.Sprintf("%d %s [%s] [%s]", change.Step, change.Kind, change.Before, change.After))
	}
	for _, variation := range result.Ignored {
		ignoredLines = append(ignoredLines, variation.What)
	}
	return strings.Join(changeLines, "\n"), strings.Join(ignoredLines, "\n")
}
