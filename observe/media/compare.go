package media

import (
	"context"
	"fmt"
	"image"
	"math"
	"os"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/textfmt"
)

const (
	regionCellSize  = 8 // measured in points
	maxRegions      = 20
	maxIgnoredAreas = 100
)

// ErrBaselineNotFound is returned for a baseline name that has not been recorded.
var ErrBaselineNotFound = apierror.Define("BASELINE_NOT_FOUND", "The project has no baseline of that name for the device's platform.", "rnws record baseline NAME")

// Compare is `rnws compare`.
var Compare = op.Define(op.Spec{
	Name: "compare", Summary: "Compare the screen's pixels with a baseline or a PNG file",
	Hint:     "pixel diff",
	Examples: []string{"rnws compare home"},
	Help: "Exits with code 1 on any difference. The status bar is ignored, since its clock changes. Areas are in points " +
		"of the screen, or in pixels for files from other programs.",
	Tool: "screenshot", Action: "compare", Effect: op.Read, Requires: op.Project, AcceptsDevice: true, Timeout: captureTimeout, HasAppData: true,
}, runCompare)

type compareEnv interface {
	Env
	RequireDevice(ctx context.Context) error
}

type compareInput struct {
	Before    string   `json:"before" help:"the reference image: a baseline name or a PNG file" hint:"baseline or PNG" op:"positional,required"`
	After     string   `json:"after" help:"the image to compare: a baseline name or a PNG file; defaults to the current screen" hint:"baseline or PNG, else the screen" op:"positional"`
	Ignore    []string `json:"ignore" help:"an area to ignore: x,y,width,height" hint:"x,y,w,h"`
	Tolerance int      `json:"tolerance" help:"maximum difference per color channel, out of 255" default:"4" min:"0" max:"254" op:"cli"`
}

// CompareResult describes the differences between two captures.
type CompareResult struct {
	IsSame        bool           `json:"same"`
	Similarity    float64        `json:"similarity"` // the fraction of compared pixels that are unchanged
	ChangedPixels int            `json:"changedPixels"`
	Regions       []devices.Rect `json:"regions"` // the largest maxRegions changed regions
	RegionCount   int            `json:"regionCount"`
	IgnoredAreas  []devices.Rect `json:"ignored,omitempty"`
	SizeMismatch  string         `json:"sizes,omitempty"` // set if the sizes differ; then no pixels are compared
	RemovedLines  []string       `json:"removed,omitempty"`
	AddedLines    []string       `json:"added,omitempty"`
	DiffPath      string         `json:"diff,omitempty" redact:"-"`  // an image that highlights the changes
	AfterPath     string         `json:"after,omitempty" redact:"-"` // the new screenshot, if one was taken and differs

	preview []byte
}

func runCompare(ctx context.Context, env compareEnv, input compareInput) (CompareResult, error) {
	ignoredAreas, err := parseAreas(input.Ignore...)
	if err != nil {
		return CompareResult{}, err
	}
	if len(ignoredAreas) > maxIgnoredAreas {
		return CompareResult{}, apierror.InvalidInput.New("ignore: expected at most %d areas, got %d", maxIgnoredAreas, len(ignoredAreas))
	}
	beforeCapture, err := loadNamedCapture(ctx, env, input.Before)
	if err != nil {
		return CompareResult{}, err
	}
	var afterCapture Capture
	if input.After != "" {
		afterCapture, err = loadNamedCapture(ctx, env, input.After)
	} else {
		afterCapture, err = captureSameArea(ctx, env, beforeCapture)
	}
	if err != nil {
		return CompareResult{}, err
	}
	result, diffCapture, err := CompareCaptures(beforeCapture, afterCapture, ignoredAreas, input.Tolerance)
	if err == nil && !result.IsSame && input.After == "" {
		result.AfterPath, err = afterCapture.Save(env, "screenshot")
	}
	if err == nil && result.ChangedPixels > 0 {
		result.DiffPath, err = diffCapture.Save(env, "diff")
		if err == nil && env.Caller().Frontend == op.MCP {
			result.preview, err = diffCapture.EncodePreview()
		}
	}
	return result, err
}

func loadNamedCapture(ctx context.Context, env compareEnv, name string) (Capture, error) {
	if !isBaselineName(name) {
		return LoadCapture(env.Caller().ResolvePath(name))
	}
	if err := env.RequireDevice(ctx); err != nil {
		return Capture{}, err
	}
	path := getBaselinePath(env.Project().Root, name, env.Binding().Device.Platform)
	if _, err := os.Stat(path); err != nil {
		return Capture{}, ErrBaselineNotFound.New("the baseline %s does not exist", path).WithNext("rnws record baseline %s", name)
	}
	return LoadCapture(path)
}

// captureSameArea takes a new capture of the area that reference shows.
func captureSameArea(ctx context.Context, env compareEnv, reference Capture) (Capture, error) {
	if err := env.RequireDevice(ctx); err != nil {
		return Capture{}, err
	}
	if reference.IsCropped {
		return captureArea(ctx, env, reference.Area)
	}
	return captureArea(ctx, env, devices.Rect{})
}

// CompareCaptures compares two captures, ignoring the status bar. If pixels have changed, diffCapture highlights them.
func CompareCaptures(beforeCapture, afterCapture Capture, ignoredAreas []devices.Rect, tolerance int) (result CompareResult, diffCapture Capture, err error) {
	result.Regions = []devices.Rect{}
	if beforeCapture.Outline != nil && afterCapture.Outline != nil {
		result.RemovedLines = subtractLines(beforeCapture.Outline, afterCapture.Outline)
		result.AddedLines = subtractLines(afterCapture.Outline, beforeCapture.Outline)
	}
	beforePixels, err := beforeCapture.decodePixels()
	if err != nil {
		return result, diffCapture, err
	}
	afterPixels, err := afterCapture.decodePixels()
	if err != nil {
		return result, diffCapture, err
	}
	if beforePixels.Rect != afterPixels.Rect {
		result.SizeMismatch = fmt.Sprintf("%dx%d pixels before, %dx%d after", beforePixels.Rect.Dx(), beforePixels.Rect.Dy(), afterPixels.Rect.Dx(), afterPixels.Rect.Dy())
		return result, diffCapture, nil
	}
	metadata := afterCapture.Metadata
	if beforeCapture.Scale > metadata.Scale { // afterCapture is then a file from another program, without metadata
		metadata = beforeCapture.Metadata
	}
	var diff pixelDiff
	result.IgnoredAreas, diff = metadata.diffPixels(beforePixels, afterPixels, ignoredAreas, tolerance, false)
	if diff.comparedCount == 0 {
		return result, diffCapture, apierror.InvalidInput.New("every pixel is ignored, so no pixels remain to compare").WithNext("pass smaller --ignore areas")
	}
	result.IsSame = diff.changedCount == 0
	result.ChangedPixels = diff.changedCount
	result.RegionCount = len(diff.regions)
	result.Similarity = 1 - float64(diff.changedCount)/float64(diff.comparedCount)
	for _, bounds := range diff.regions[:min(len(diff.regions), maxRegions)] {
		result.Regions = append(result.Regions, metadata.toPoints(bounds))
	}
	diffCapture.Metadata = metadata
	diffCapture.Outline = nil
	if !result.IsSame {
		diffCapture.pngData, err = encodePNG(diff.image)
	}
	return result, diffCapture, err
}

// diffPixels compares two images of the same size, which m describes. allIgnoredAreas are ignoredAreas and the status
// bar.
func (m Metadata) diffPixels(beforePixels, afterPixels *image.RGBA, ignoredAreas []devices.Rect, tolerance int, skipsEqualRows bool) (allIgnoredAreas []devices.Rect, diff pixelDiff) {
	allIgnoredAreas = slices.Clone(ignoredAreas)
	if m.StatusBarHeight > m.Area.Y {
		allIgnoredAreas = append(allIgnoredAreas, devices.Rect{X: m.Area.X, Width: m.Area.Width, Height: m.StatusBarHeight})
	}
	var ignoredBounds []image.Rectangle
	for _, area := range allIgnoredAreas {
		ignoredBounds = append(ignoredBounds, m.toPixels(area))
	}
	return allIgnoredAreas, diffPixels(beforePixels, afterPixels, ignoredBounds, tolerance, max(regionCellSize, int(regionCellSize*min(m.Scale, 8))), skipsEqualRows)
}

// HasFailure reports whether the captures differ.
func (c CompareResult) HasFailure() bool { return !c.IsSame }

// Image returns the preview of the diff, which is set only for MCP callers.
func (c CompareResult) Image() []byte { return c.preview }

// Text describes the differences. It rounds the similarity down, so that different captures never show 100%.
func (c CompareResult) Text() string {
	lines := []string{"same"}
	if c.SizeMismatch != "" {
		lines[0] = "different in size: " + c.SizeMismatch
	} else if !c.IsSame {
		lines[0] = fmt.Sprintf("different: %.2f%% alike, %s changed", math.Floor(c.Similarity*10000)/100, textfmt.FormatCount(c.ChangedPixels, "pixel"))
	}
	addLine := func(label string, values ...string) {
		if text := strings.Join(values, " "); text != "" {
			lines = append(lines, label+text)
		}
	}
	regions := formatAreas(c.Regions)
	if omittedCount := c.RegionCount - len(regions); omittedCount > 0 {
		regions = append(regions, fmt.Sprintf("and %d smaller", omittedCount))
	}
	addLine("regions (x,y,w,h): ", regions...)
	addLine("ignored: ", formatAreas(c.IgnoredAreas)...)
	addLine("diff: ", c.DiffPath)
	addLine("after: ", c.AfterPath)
	for _, line := range c.RemovedLines {
		addLine("- ", line)
	}
	for _, line := range c.AddedLines {
		addLine("+ ", line)
	}
	return strings.Join(lines, "\n")
}

func formatAreas(areas []devices.Rect) (texts []string) {
	for _, area := range areas {
		texts = append(texts, formatArea(area))
	}
	return texts
}
