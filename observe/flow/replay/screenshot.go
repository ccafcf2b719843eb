package replay

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	_ "image/gif"  // registers a decoder for reference images
	_ "image/jpeg" // registers a decoder for reference images
	"image/png"
	"io/fs"
	"math"
	"os"
	"path"
	"strings"
	"unicode"

	_ "golang.org/x/image/bmp" // registers a decoder for reference images

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/observe/flow/maestro"
	"rnws/observe/media"
	"rnws/observe/screen"
)

// screenshot is an image in the screen's pixel coordinates, so a cropped one does not start at 0,0.
type screenshot struct {
	pixels        image.Image
	redactedAreas []image.Rectangle // areas that display a parameter's value
}

func convertToPixels(rect devices.Rect, scale float64) image.Rectangle {
	round := func(points float64) int { return int(math.Round(points * scale)) }
	// The size is rounded separately, so that it does not depend on the position.
	return image.Rect(0, 0, round(rect.Width), round(rect.Height)).Add(image.Pt(round(rect.X), round(rect.Y)))
}

// captureScreen takes a screenshot, and uses r.lastSnapshot to locate parameter values. An empty cropArea keeps the
// whole screen.
func (r *runner) captureScreen(ctx context.Context, cropArea devices.Rect) (screenshot, error) {
	binding := r.env.Binding()
	scale := r.lastSnapshot.Screen.Scale
	data, err := binding.Driver.CaptureScreenshot(ctx, binding.Device.ID)
	if err != nil {
		return screenshot{}, err
	}
	decodedImage, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return screenshot{}, devices.ErrCommand.New("the screenshot of %s is not a valid PNG: %w", binding.Device.ID, err)
	}
	capture := screenshot{pixels: decodedImage}
	if cropArea != (devices.Rect{}) {
		capture.pixels = copyImage(decodedImage, convertToPixels(cropArea, scale).Intersect(decodedImage.Bounds()))
	}
	for _, element := range r.lastSnapshot.Filter(func(element screen.Element) bool {
		return element.BlockReason != screen.OffScreen && r.maskElement(element) != element
	}) {
		capture.redactedAreas = append(capture.redactedAreas, convertToPixels(element.VisibleRect, scale).Inset(-1))
	}
	return capture, nil
}

func copyImage(source image.Image, bounds image.Rectangle) *image.RGBA {
	imageCopy := image.NewRGBA(bounds)
	draw.Draw(imageCopy, bounds, source, bounds.Min, draw.Src)
	return imageCopy
}

// captureStep captures the screen, or the step's cropOn element.
func (r *runner) captureStep(ctx context.Context, cmd command) (screenshot, error) {
	if cmd.Selector == nil {
		if _, err := r.readSnapshot(ctx); err != nil {
			return screenshot{}, err
		}
		return r.captureScreen(ctx, devices.Rect{})
	}
	target, err := r.waitForElement(ctx, cmd.Selector, r.getDeadline(cmd.isOptional()), false)
	if err != nil {
		return screenshot{}, err
	}
	return r.captureScreen(ctx, target.Element.VisibleRect)
}

// saveScreenshot writes shot as an artifact, with its redactedAreas filled in black.
func (r *runner) saveScreenshot(capture screenshot, name string) (string, error) {
	redactedImage := copyImage(capture.pixels, capture.pixels.Bounds())
	for _, area := range capture.redactedAreas {
		draw.Draw(redactedImage, area, image.Black, image.Point{}, draw.Src)
	}
	var data bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&data, redactedImage); err != nil {
		return "", err
	}
	name = strings.Map(func(character rune) rune {
		if unicode.IsLetter(character) || unicode.IsDigit(character) {
			return character
		}
		return '-'
	}, fmt.Sprintf("%.40s", path.Base(name)))
	return media.WriteArtifact(r.env, "flow-"+name+"-*.png", data.Bytes())
}

func (r *runner) takeScreenshot(ctx context.Context, cmd command) error {
	capture, err := r.captureStep(ctx, cmd)
	if err != nil {
		return err
	}
	key := getScreenshotKey(cmd.args["path"])
	if r.isComparedLater(key) {
		r.referenceImages[key] = capture.pixels
	}
	file, err := r.saveScreenshot(capture, cmd.Args["path"])
	r.Screenshots = append(r.Screenshots, file)
	return err
}

func getScreenshotKey(name string) string { return path.Clean(maestro.AddImageExtension(name)) }

// isComparedLater reports whether an assertScreenshot may need the screenshot, which takes megabytes to retain.
func (r *runner) isComparedLater(key string) (isCompared bool) {
	r.bundle.Walk(func(step *maestro.Step) {
		name := step.Args["path"]
		isCompared = isCompared || step.Command == "assertScreenshot" && (getScreenshotKey(name) == key || strings.Contains(name, "${"))
	})
	return isCompared
}

func decodeImageFile(file string) (image.Image, error) {
	const maxPixels = 24 << 20
	if info, err := os.Stat(file); err == nil && (!info.Mode().IsRegular() || info.Size() > 4*maxPixels) {
		return nil, errors.New("not a regular file of at most 96 MiB")
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	if config, _, err := image.DecodeConfig(bytes.NewReader(data)); err == nil && int64(config.Width)*int64(config.Height) > maxPixels {
		return nil, fmt.Errorf("the image has more than %d pixels", maxPixels)
	}
	decodedImage, _, err := image.Decode(bytes.NewReader(data))
	return decodedImage, err
}

// assertScreenshot compares with a file relative to the flow, or else with a takeScreenshot of this run.
func (r *runner) assertScreenshot(ctx context.Context, cmd command) error {
	const defaultThreshold = 95
	key := getScreenshotKey(cmd.args["path"])
	file := maestro.ResolvePath(cmd.File, key)
	expected, err := decodeImageFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		expected = r.referenceImages[key]
	} else if err != nil {
		return apierror.InvalidInput.New("the reference image %s cannot be read: %w", r.shortenPath(file), err).WithNext("use a PNG, JPEG, GIF or BMP file")
	}
	actual, err := r.captureStep(ctx, cmd)
	if err != nil {
		return err
	}
	var message string
	size := actual.pixels.Bounds().Size()
	switch {
	case expected == nil:
		message = fmt.Sprintf("the reference image %s does not exist", r.shortenPath(file))
	case expected.Bounds().Size() != size:
		message = fmt.Sprintf("expected %dx%d pixels, got %dx%d", expected.Bounds().Dx(), expected.Bounds().Dy(), size.X, size.Y)
	default:
		percentage, diff := compareImages(expected, actual.pixels)
		threshold := cmd.getFloat("thresholdPercentage", defaultThreshold)
		if percentage >= threshold {
			return nil
		}
		diffFile, err := r.saveScreenshot(screenshot{diff, actual.redactedAreas}, "diff")
		if err != nil {
			return err
		}
		r.Screenshots = append(r.Screenshots, diffFile)
		message = fmt.Sprintf("%.2f%% of the pixels match, expected at least %g%%", math.Floor(percentage*100)/100, threshold)
	}
	actualFile, err := r.saveScreenshot(actual, "actual")
	if err != nil {
		return err
	}
	r.Screenshots = append(r.Screenshots, actualFile)
	return ErrAssertion.New("%s; to accept the actual screenshot, copy it to %s", message, r.shortenPath(file))
}

// compareImages compares two images of equal size. It returns the percentage of matching pixels, and actual with the
// differing pixels in red. As in Maestro, two pixels match if their RGB distance is at most 10% of the distance
// between black and white.
func compareImages(expected, actual image.Image) (percentage float64, diff *image.RGBA) {
	const maxSquaredDistance = 0.1 * 0.1 * 3 * 255 * 255
	bounds := actual.Bounds()
	reference := copyImage(expected, expected.Bounds())
	diff = copyImage(actual, bounds)
	matchCount := 0
	for offset := 0; offset < len(diff.Pix); offset += 4 {
		squaredDistance := 0.0
		for channel := offset; channel < offset+3; channel++ {
			delta := float64(diff.Pix[channel]) - float64(reference.Pix[channel])
			squaredDistance += delta * delta
		}
		if squaredDistance <= maxSquaredDistance {
			matchCount++
		} else {
			diff.SetRGBA(bounds.Min.X+offset/4%bounds.Dx(), bounds.Min.Y+offset/4/bounds.Dx(), color.RGBA{R: 255, A: 255})
		}
	}
	return 100 * float64(matchCount) / float64(bounds.Dx()*bounds.Dy()), diff
}
