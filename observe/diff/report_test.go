package diff

import (
	"bytes"
	"encoding/json"
	"image"
	"image/draw"
	"image/png"
	"slices"
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/internal/redact"
	"rnws/observe/diff/changes"
	"rnws/observe/flow"
	"rnws/observe/media"
	"rnws/observe/screen"
	"rnws/workspace/gitbase"
)

const markupText = "<script>alert(1)</script> `code` | @team ![](x)\n# heading"

func newMarkupResult() (Result, []*flowComparison) {
	comparisons := []*flowComparison{{
		Prepared: flow.Prepared{ID: markupText}, baseline: &changes.Baseline{},
		result: changes.Result{
			Changes: []changes.Change{{Step: 2, Command: markupText, Kind: changes.ElementKind, Before: markupText, After: markupText}},
			Ignored: []changes.Ignored{{What: markupText}},
		},
	}}
	return newResult(gitbase.Base{Commit: "0123456789", Description: markupText}, comparisons), comparisons
}

func TestHTMLReportEscapesAppText(t *testing.T) {
	result, comparisons := newMarkupResult()
	page, err := renderHTML(markupText, time.Now(), result, comparisons)
	if err != nil || bytes.Contains(page, []byte("<script")) || !bytes.Contains(page, []byte("<del>&lt;script&gt;alert(1)")) {
		t.Errorf("expected only escaped markup, got %v:\n%s", err, page)
	}
}

func TestMarkdownSummaryPutsAppTextInCodeSpans(t *testing.T) {
	result, _ := newMarkupResult()
	const span = "`` <script>alert(1)</script> `code` \u2223 @team ![](x) # heading ``"
	expectedRow := strings.ReplaceAll("\n| SPAN | 2 SPAN | element | SPAN | SPAN |\n", "SPAN", span)
	summary := renderMarkdown(result)
	if !strings.Contains(summary, expectedRow) || strings.Contains(summary, "\n# heading") {
		t.Errorf("expected the row %q, got:\n%s", expectedRow, summary)
	}
}

func TestResultWarnsAboutStepsThatWereNotCompared(t *testing.T) {
	failed := changes.Recording{Failure: &changes.StepFailure{Step: changes.Step{Key: "2.1", Number: 3}}}
	for name, testCase := range map[string]struct {
		baseline changes.Baseline
		current  changes.Recording
		expected string
	}{
		"both sides":          {changes.Baseline{First: failed, Second: failed}, failed, "warning: main fails on both sides, here at step 3"},
		"one run of the base": {changes.Baseline{Second: failed}, changes.Recording{}, "warning: main fails in only one run of the base at step 3"},
		"the worktree only":   {changes.Baseline{}, failed, ""},
	} {
		text := newResult(gitbase.Base{}, []*flowComparison{{Prepared: flow.Prepared{ID: "main"}, baseline: &testCase.baseline, current: testCase.current}}).Text()
		if !strings.Contains(text, testCase.expected) || strings.Contains(text, "warning") != (testCase.expected != "") {
			t.Errorf("%s: expected the warning %q, got:\n%s", name, testCase.expected, text)
		}
	}
}

func TestStoredRecordingHasNoSecret(t *testing.T) {
	const password, city = "hunter2-secret", "Trondheim"
	pixels := image.NewRGBA(image.Rect(0, 0, 10, 80))
	draw.Draw(pixels, pixels.Rect, image.White, image.Point{}, draw.Src)
	var screenshot bytes.Buffer
	if err := png.Encode(&screenshot, pixels); err != nil {
		t.Fatal(err)
	}
	elements := []changes.Element{{Text: "Password: " + password}, {Value: city}, {Text: "ada@lovelace.org"}, {Text: "Welcome"}}
	for index := range elements {
		elements[index].Rect = devices.Rect{Y: float64(20 * index), Width: 10, Height: 10}
	}
	checkpoint := changes.Checkpoint{
		Screen:   changes.Screen{Route: "/city/" + city, Elements: elements, PNG: screenshot.Bytes(), Metadata: media.Metadata{Scale: 1}},
		Requests: []changes.Request{{Endpoint: "GET /weather/" + city}}, Errors: []string{"rejected " + password},
	}
	recordingSanitizer := newSanitizer(map[string]string{"PASSWORD": password, "CITY": city}, &redact.Redactor{})
	recording := recordingSanitizer.sanitizeRecording(changes.Recording{Checkpoints: []changes.Checkpoint{checkpoint}})
	if err := fillHiddenAreas(recording); err != nil {
		t.Fatal(err)
	}

	stored, err := json.Marshal(recording)
	if err != nil || bytes.Contains(stored, []byte(password)) || bytes.Contains(stored, []byte(city)) || bytes.Contains(stored, []byte("ada@")) {
		t.Errorf("expected no secret, got %v: %s", err, stored)
	}
	storedImage, err := png.Decode(bytes.NewReader(recording.Checkpoints[0].Screen.PNG))
	if err != nil {
		t.Fatal(err)
	}
	for index, expectedBlack := range []bool{true, true, true, false} {
		if red, _, _, _ := storedImage.At(5, 20*index+5).RGBA(); (red == 0) != expectedBlack {
			t.Errorf("element %d: expected isBlack = %t", index, expectedBlack)
		}
	}
}

func TestSecretOutsideTheRecordedElementsIsHidden(t *testing.T) {
	const password = "hunter2-secret"
	recordingSanitizer := newSanitizer(map[string]string{"PASSWORD": password}, &redact.Redactor{})
	textArea := devices.Rect{Y: 10, Width: 50, Height: 20}
	areas := recordingSanitizer.findSecretAreas([]screen.Element{{IsPart: true, Text: "rejected " + password, VisibleRect: textArea}, {IsPart: true, Text: "Dismiss"}})
	if !slices.Equal(areas, []devices.Rect{textArea}) {
		t.Errorf("expected only the area %v, got %v", textArea, areas)
	}

	page := changes.Screen{Elements: []changes.Element{{}}, Metadata: media.Metadata{Area: devices.Rect{Width: 100, Height: 300}}}
	checkpoints := []changes.Checkpoint{
		{Screen: page, Errors: []string{"timeout"}}, {Screen: page, Errors: []string{recordingSanitizer.sanitizeText("rejected " + password)}}, {Screen: page},
	}
	checkpoints[2].Screen.Failure = "an error overlay"
	markErrorEffects(checkpoints, devices.Web)
	for index, expectedAreas := range [][]devices.Rect{nil, {{Y: 220, Width: 100, Height: 80}}, {page.Metadata.Area}} {
		if areas := checkpoints[index].Screen.HiddenAreas; !slices.Equal(areas, expectedAreas) {
			t.Errorf("checkpoint %d: expected the hidden areas %v, got %v", index, expectedAreas, areas)
		}
	}
}

func TestCacheKeyConcealsOnlySecrets(t *testing.T) {
	redactor := &redact.Redactor{}
	first, second := concealSecret(redactor, "PASSWORD=first-one"), concealSecret(redactor, "PASSWORD=second-one")
	if first == second || strings.Contains(first, "first-one") || first != concealSecret(redactor, "PASSWORD=first-one") {
		t.Errorf("expected a stable digest for each secret, got %q and %q", first, second)
	}
	if got := concealSecret(redactor, "CITY=Oslo"); got != "CITY=Oslo" {
		t.Errorf("expected an ordinary parameter to stay, so that its key outlives the supervisor, got %q", got)
	}
}
