package media

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/natefinch/atomic"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/workspace"
)

const captureTimeout = 30 * time.Second

// Env is the part of the call context that a screenshot uses.
type Env interface {
	ArtifactCreator
	Caller() op.Caller
	Project() workspace.Project
	Binding() *binding.Binding
}

// Outliner is an Env that can list the screen's elements. Uncropped captures then include the list, and a comparison
// reports the added and removed lines.
type Outliner interface {
	Outline(ctx context.Context) []string
}

// Screenshot is `rnws screenshot`.
var Screenshot = op.Define(op.Spec{
	Name: "screenshot", Summary: "Save a screenshot of the screen or of one element",
	Examples: []string{"rnws screenshot", "rnws screenshot cart-total"},
	Help:     "The full-size PNG is an artifact, whose path is printed. An MCP client also receives a downscaled copy inline.",
	Tool:     "screenshot", Effect: op.Read, Requires: op.Project, NeedsDevice: true, Timeout: captureTimeout,
}, func(ctx context.Context, env screenshotEnv, input screenshotInput) (ScreenshotResult, error) {
	area, err := input.resolveArea(ctx, env)
	if err != nil {
		return ScreenshotResult{}, err
	}
	return SaveScreenshot(ctx, env, area)
})

type areaInput struct {
	Area string `json:"area" help:"capture only this area of the screen: x,y,width,height in points" hint:"x,y,w,h"`
}

func (input areaInput) parseArea() (devices.Rect, error) {
	areas, err := parseAreas(input.Area)
	if len(areas) > 1 {
		err = apierror.InvalidInput.New("area: expected 1 area, got %d", len(areas))
	}
	if err != nil || len(areas) == 0 {
		return devices.Rect{}, err
	}
	return areas[0], nil
}

// ScreenshotResult describes a saved capture.
type ScreenshotResult struct {
	Path  string       `json:"path" redact:"-"`
	Area  devices.Rect `json:"area"`
	Scale float64      `json:"scale"`

	preview []byte
}

// Text returns the file's path, area and scale.
func (r ScreenshotResult) Text() string {
	return fmt.Sprintf("%s\narea %s in points, at %g pixels each", r.Path, formatArea(r.Area), r.Scale)
}

// Image returns the preview, which is set only for MCP callers.
func (r ScreenshotResult) Image() []byte { return r.preview }

// SaveScreenshot captures an area of the bound device's screen and saves it as an artifact. The zero area selects the
// entire screen.
func SaveScreenshot(ctx context.Context, env Env, area devices.Rect) (ScreenshotResult, error) {
	capture, err := captureArea(ctx, env, area)
	if err != nil {
		return ScreenshotResult{}, err
	}
	result := ScreenshotResult{Area: capture.Area, Scale: capture.Scale}
	result.Path, err = capture.Save(env, "screenshot")
	if err == nil && env.Caller().Frontend == op.MCP {
		result.preview, err = capture.EncodePreview()
	}
	return result, err
}

func captureArea(ctx context.Context, env Env, area devices.Rect) (Capture, error) {
	capture, err := CaptureScreen(ctx, env.Binding())
	if err != nil {
		return capture, err
	}
	if outliner, ok := env.(Outliner); ok && area == (devices.Rect{}) {
		capture.Outline = outliner.Outline(ctx)
	}
	return capture.Crop(area)
}

// RecordBaseline is `rnws record baseline`.
var RecordBaseline = op.Define(op.Spec{
	Name: "record baseline", Summary: "Save a screenshot as a named baseline for compare",
	Hint:     "for compare",
	Examples: []string{"rnws record baseline home"},
	Help:     "Saves a screenshot in the project as .rnws/baselines/NAME.PLATFORM.png. Commit that file to version control.",
	Tool:     "record", Action: "baseline", Effect: op.Act, Requires: op.Project, NeedsDevice: true, Timeout: captureTimeout,
}, runRecordBaseline)

type baselineInput struct {
	Name    string `json:"name" help:"the baseline name; may contain letters, digits, - and _" hint:"of the baseline" op:"positional,required"`
	Area    string `json:"area" help:"capture only this area of the screen: x,y,width,height in points" op:"cli"`
	Replace bool   `json:"replace" help:"overwrite an existing baseline with the same name" op:"cli"`
}

func runRecordBaseline(ctx context.Context, env Env, input baselineInput) (ScreenshotResult, error) {
	if !isBaselineName(input.Name) {
		return ScreenshotResult{}, apierror.InvalidInput.New("invalid baseline name %.60q", input.Name).WithNext("use letters, digits, - and _")
	}
	area, err := areaInput{input.Area}.parseArea()
	if err != nil {
		return ScreenshotResult{}, err
	}
	path := getBaselinePath(env.Project().Root, input.Name, env.Binding().Device.Platform)
	if _, err := os.Lstat(path); err == nil && !input.Replace {
		return ScreenshotResult{}, apierror.InvalidInput.New("the baseline %s exists", path).WithNext("rnws record baseline %s --replace", input.Name)
	}
	capture, err := captureArea(ctx, env, area)
	if err != nil {
		return ScreenshotResult{}, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return ScreenshotResult{}, err
	}
	return ScreenshotResult{Path: path, Area: capture.Area, Scale: capture.Scale}, atomic.WriteFile(path, bytes.NewReader(capture.encodeFile()))
}
