package media

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/draw"

	"rnws/devices"
	"rnws/internal/panics"
)

// ChangedRegion is a group of adjacent changed pixels.
type ChangedRegion struct {
	Area devices.Rect
	// BeforeColor and AfterColor are the most frequent pair of colors among the changed pixels, as #rrggbb.
	BeforeColor, AfterColor string
}

// NewCapture returns the capture with metadata and the PNG image pngData.
func NewCapture(metadata Metadata, pngData []byte) Capture { return Capture{metadata, pngData} }

// PNG returns the image, without the metadata.
func (c Capture) PNG() []byte { return c.pngData }

// FillAreas returns the capture with areas filled in black.
func (c Capture) FillAreas(areas []devices.Rect) (Capture, error) {
	if len(areas) == 0 {
		return c, nil
	}
	pixels, err := c.decodePixels()
	if err != nil {
		return Capture{}, err
	}
	for _, area := range areas {
		draw.Draw(pixels, c.toPixels(area).Inset(-1), image.Black, image.Point{}, draw.Src)
	}
	c.pngData, err = encodePNG(pixels)
	return c, err
}

// FindChangedRegions returns the changed regions outside ignoredAreas and the status bar, largest first. If the sizes
// differ, the entire screen is one region without colors.
func FindChangedRegions(beforeCapture, afterCapture Capture, ignoredAreas []devices.Rect, tolerance int) (regions []ChangedRegion, err error) {
	if bytes.Equal(beforeCapture.pngData, afterCapture.pngData) {
		return nil, nil
	}
	var beforePixels *image.RGBA
	var beforeErr error
	var decoding panics.FanOut
	decoding.Go(func() { beforePixels, beforeErr = beforeCapture.decodePixels() })
	afterPixels, err := afterCapture.decodePixels()
	decoding.Wait()
	if err := cmp.Or(beforeErr, err); err != nil {
		return nil, err
	}
	if beforePixels.Rect != afterPixels.Rect {
		return []ChangedRegion{{Area: afterCapture.Area}}, nil
	}
	_, diff := afterCapture.diffPixels(beforePixels, afterPixels, ignoredAreas, tolerance, true)
	for _, bounds := range diff.regions {
		colors := findDominantChange(beforePixels, afterPixels, diff.image, bounds)
		regions = append(regions, ChangedRegion{afterCapture.toPoints(bounds), formatColor(colors[0]), formatColor(colors[1])})
	}
	return regions, nil
}

// findDominantChange returns the most frequent pair of colors among the pixels within bounds that diffImage marks.
func findDominantChange(beforePixels, afterPixels, diffImage *image.RGBA, bounds image.Rectangle) (dominantColors [2]color.RGBA) {
	counts := map[[2]color.RGBA]int{}
	maxCount := 0
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			if diffImage.RGBAAt(x, y) != changedColor {
				continue
			}
			colors := [2]color.RGBA{beforePixels.RGBAAt(x, y), afterPixels.RGBAAt(x, y)}
			counts[colors]++
			if counts[colors] > maxCount {
				maxCount = counts[colors]
				dominantColors = colors
			}
		}
	}
	return dominantColors
}

func formatColor(pixel color.RGBA) string {
	return fmt.Sprintf("#%02x%02x%02x", pixel.R, pixel.G, pixel.B)
}

// FormatArea returns area as x,y,width,height in whole points.
func FormatArea(area devices.Rect) string { return formatArea(area) }
