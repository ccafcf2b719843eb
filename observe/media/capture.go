// Package media implements screenshots, video recordings, baselines and the comparison of two captures.
package media

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"strconv"
	"strings"

	"golang.org/x/image/draw"

	"rnws/devices"
	"rnws/devices/binding"
	"rnws/internal/apierror"
)

// maxPixels is four times the pixel count of the largest tablet screen.
const maxPixels = 24 << 20

// Capture is a PNG image of a screen or of an area of it.
type Capture struct {
	Metadata
	pngData []byte
}

// Metadata is stored in a capture's PNG file. Files from other programs have none.
type Metadata struct {
	Scale           float64      `json:"scale"` // pixels per point
	Area            devices.Rect `json:"area"`  // the captured area of the screen, in points
	IsCropped       bool         `json:"part,omitempty"`
	StatusBarHeight float64      `json:"statusBar,omitempty"` // measured in points
	Outline         []string     `json:"outline,omitempty"`   // the screen's elements, one per line
}

// CaptureScreen captures the entire screen of a bound device.
func CaptureScreen(ctx context.Context, binding *binding.Binding) (Capture, error) {
	screen, err := binding.Driver.GetScreen(ctx, binding.Device.ID)
	if err != nil {
		return Capture{}, err
	}
	return CaptureMeasuredScreen(ctx, binding, screen)
}

// CaptureMeasuredScreen is CaptureScreen for a caller that has just measured the screen.
func CaptureMeasuredScreen(ctx context.Context, binding *binding.Binding, screen devices.Screen) (Capture, error) {
	data, err := binding.Driver.CaptureScreenshot(ctx, binding.Device.ID)
	if err != nil {
		return Capture{}, err
	}
	size, err := readPNGSize(data)
	if err != nil {
		return Capture{}, devices.ErrCommand.New("the screenshot of %s is not a valid PNG: %w", binding.Device.ID, err)
	}
	area := devices.Rect{Width: float64(size.X), Height: float64(size.Y)}.Scale(1 / screen.Scale)
	return Capture{Metadata{Scale: screen.Scale, Area: area, StatusBarHeight: getStatusBarHeight(binding.Device.Platform, screen)}, data}, nil
}

// getStatusBarHeight returns the height in points. iOS does not report it, so the result there is an estimate that
// covers the clock on every model with that aspect ratio.
func getStatusBarHeight(platform devices.Platform, screen devices.Screen) float64 {
	switch {
	case platform != devices.IOS:
		return screen.Insets.Top
	case screen.Height > 2*screen.Width:
		return 44
	default:
		return 20
	}
}

// readPNGSize decodes only the header, and rejects dimensions that would let a small file allocate excessive memory.
func readPNGSize(data []byte) (image.Point, error) {
	config, err := png.DecodeConfig(bytes.NewReader(data))
	if err == nil && int64(config.Width)*int64(config.Height) > maxPixels {
		err = apierror.InvalidInput.New("the image has %d by %d pixels; the limit is %d million", config.Width, config.Height, maxPixels/1_000_000)
	}
	return image.Pt(config.Width, config.Height), err
}

// decodePixels returns the image with its origin at 0,0.
func (c Capture) decodePixels() (*image.RGBA, error) {
	decodedImage, err := png.Decode(bytes.NewReader(c.pngData))
	if err != nil {
		return nil, apierror.InvalidInput.New("the capture's PNG data is corrupt: %w", err).WithNext("capture the screen again")
	}
	if rgba, ok := decodedImage.(*image.RGBA); ok {
		return rgba, nil
	}
	rgba := image.NewRGBA(decodedImage.Bounds())
	draw.Draw(rgba, rgba.Rect, decodedImage, image.Point{}, draw.Src)
	return rgba, nil
}

// toPixels converts an area of the screen to image coordinates. The result may extend outside the image.
func (m Metadata) toPixels(area devices.Rect) image.Rectangle {
	toPixel := func(points float64) int { return int(math.Round(max(-maxPixels, min(maxPixels, points*m.Scale)))) }
	x, y := area.X-m.Area.X, area.Y-m.Area.Y
	return image.Rect(toPixel(x), toPixel(y), toPixel(x+area.Width), toPixel(y+area.Height))
}

func (m Metadata) toPoints(pixelBounds image.Rectangle) devices.Rect {
	area := devices.Rect{X: float64(pixelBounds.Min.X), Y: float64(pixelBounds.Min.Y), Width: float64(pixelBounds.Dx()), Height: float64(pixelBounds.Dy())}.Scale(1 / m.Scale)
	area.X, area.Y = area.X+m.Area.X, area.Y+m.Area.Y
	return area
}

// Crop returns the part of the capture that is inside area. The zero area selects the entire capture.
func (c Capture) Crop(area devices.Rect) (Capture, error) {
	if area == (devices.Rect{}) {
		return c, nil
	}
	fullImage, err := c.decodePixels()
	if err != nil {
		return c, err
	}
	pixelBounds := c.toPixels(area).Intersect(fullImage.Rect)
	if pixelBounds.Empty() {
		return c, apierror.InvalidInput.New("the area %s is outside the screen, which is %s", formatArea(area), formatArea(c.Area)).WithNext("pass an area on the screen, as x,y,width,height")
	}
	c.Area = c.toPoints(pixelBounds)
	c.IsCropped = true
	c.Outline = nil
	c.pngData, err = encodePNG(fullImage.SubImage(pixelBounds))
	return c, err
}

func encodePNG(source image.Image) ([]byte, error) {
	var data bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, source)
	return data.Bytes(), err
}

// EncodePreview returns a small JPEG for an agent. A phone screen has one pixel per point, so that image coordinates
// can be used to tap. A small area has two pixels per point.
func (c Capture) EncodePreview() ([]byte, error) {
	const maxPreviewSide = 1400
	const smallAreaSide = 400
	const jpegQuality = 80
	fullImage, err := c.decodePixels()
	if err != nil {
		return nil, err
	}
	longerSide := max(c.Area.Width, c.Area.Height)
	density := min(1, maxPreviewSide/longerSide)
	if longerSide <= smallAreaSide {
		density = min(2, c.Scale)
	}
	size := c.Area.Scale(density)
	preview := image.NewRGBA(image.Rect(0, 0, max(1, int(size.Width+0.5)), max(1, int(size.Height+0.5))))
	draw.BiLinear.Scale(preview, preview.Rect, fullImage, fullImage.Rect, draw.Src, nil)
	var data bytes.Buffer
	err = jpeg.Encode(&data, preview, &jpeg.Options{Quality: jpegQuality})
	return data.Bytes(), err
}

// parseAreas parses any number of x,y,width,height groups, regardless of how a front end has split them among texts.
func parseAreas(texts ...string) (areas []devices.Rect, err error) {
	joinedText := strings.Join(texts, " ")
	invalidAreaErr := apierror.InvalidInput.New("invalid area %.80q", joinedText).WithNext("pass x,y,width,height in points, such as 0,100,200,48")
	tokens := strings.Fields(strings.ReplaceAll(joinedText, ",", " "))
	if len(tokens)%4 != 0 {
		return nil, invalidAreaErr
	}
	for ; len(tokens) > 0; tokens = tokens[4:] {
		var area devices.Rect
		for i, field := range []*float64{&area.X, &area.Y, &area.Width, &area.Height} {
			*field, err = strconv.ParseFloat(tokens[i], 64)
			if err != nil || !(math.Abs(*field) < maxPixels) || i >= 2 && *field <= 0 {
				return nil, invalidAreaErr
			}
		}
		areas = append(areas, area)
	}
	return areas, nil
}

// formatArea returns the smallest rectangle in whole points that covers area, in the syntax of parseAreas.
func formatArea(area devices.Rect) string {
	const epsilon = 0.01 // tolerates the rounding error from dividing by the scale
	x, y := math.Floor(area.X+epsilon), math.Floor(area.Y+epsilon)
	var tokens []string
	for _, value := range []float64{x, y, math.Ceil(area.X+area.Width-epsilon) - x, math.Ceil(area.Y+area.Height-epsilon) - y} {
		tokens = append(tokens, strconv.Itoa(int(value)))
	}
	return strings.Join(tokens, ",")
}
