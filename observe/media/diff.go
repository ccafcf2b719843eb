package media

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"slices"

	"golang.org/x/image/draw"
)

// changedColor marks a changed pixel in pixelDiff.image.
var changedColor = color.RGBA{R: 255, A: 255}

// pixelDiff is the result of comparing two images of the same size.
type pixelDiff struct {
	comparedCount, changedCount int               // pixel counts
	regions                     []image.Rectangle // regions are sorted largest first
	image                       *image.RGBA       // the second image, faded, with changes in red and ignored areas in blue
}

// diffPixels counts a pixel as changed if a channel differs by more than tolerance. It divides the image into squares
// of cellSize pixels, and merges changes in adjacent squares into one region. With skipsEqualRows it is much
// faster, but neither draws nor counts the rows without a change.
func diffPixels(beforeImage, afterImage *image.RGBA, ignoredBounds []image.Rectangle, tolerance, cellSize int, skipsEqualRows bool) pixelDiff {
	result := pixelDiff{image: image.NewRGBA(afterImage.Rect)}
	mask := image.NewAlpha(afterImage.Rect)
	for _, bounds := range ignoredBounds {
		draw.Draw(mask, bounds, image.Opaque, image.Point{}, draw.Src)
	}
	exceedsTolerance := func(beforeColor, afterColor uint8) bool {
		return int(max(beforeColor, afterColor)-min(beforeColor, afterColor)) > tolerance
	}
	changedCells := map[image.Point]image.Rectangle{}
	for y := range afterImage.Rect.Dy() {
		rowStart, rowEnd := afterImage.PixOffset(0, y), afterImage.PixOffset(afterImage.Rect.Dx(), y)
		if skipsEqualRows && bytes.Equal(beforeImage.Pix[rowStart:rowEnd], afterImage.Pix[rowStart:rowEnd]) {
			continue
		}
		for x := range afterImage.Rect.Dx() {
			beforeColor := beforeImage.RGBAAt(x, y)
			afterColor := afterImage.RGBAAt(x, y)
			gray := uint8(192 + (int(afterColor.R)+int(afterColor.G)+int(afterColor.B))/12)
			outputColor := color.RGBA{gray, gray, gray, 255}
			switch {
			case mask.AlphaAt(x, y).A != 0:
				outputColor = color.RGBA{gray - 50, gray - 25, 255, 255}
				result.comparedCount--
			case beforeColor != afterColor && (exceedsTolerance(beforeColor.R, afterColor.R) || exceedsTolerance(beforeColor.G, afterColor.G) || exceedsTolerance(beforeColor.B, afterColor.B) || exceedsTolerance(beforeColor.A, afterColor.A)):
				outputColor = changedColor
				result.changedCount++
				cellPoint := image.Pt(x/cellSize, y/cellSize)
				changedCells[cellPoint] = changedCells[cellPoint].Union(image.Rect(x, y, x+1, y+1))
			}
			result.comparedCount++
			result.image.SetRGBA(x, y, outputColor)
		}
	}
	result.regions = mergeCells(changedCells)
	return result
}

// mergeCells returns the bounds of each group of adjacent cells, largest first. It clears changedCells.
func mergeCells(changedCells map[image.Point]image.Rectangle) (regions []image.Rectangle) {
	for start := range changedCells {
		var region image.Rectangle
		for queue := []image.Point{start}; len(queue) > 0; queue = queue[1:] {
			bounds, isChanged := changedCells[queue[0]]
			if !isChanged {
				continue
			}
			delete(changedCells, queue[0])
			region = region.Union(bounds)
			for neighborIndex := range 9 {
				queue = append(queue, queue[0].Add(image.Pt(neighborIndex%3-1, neighborIndex/3-1)))
			}
		}
		regions = append(regions, region)
	}
	slices.SortFunc(regions, func(a, b image.Rectangle) int {
		return cmp.Or(b.Dx()*b.Dy()-a.Dx()*a.Dy(), a.Min.Y-b.Min.Y, a.Min.X-b.Min.X)
	})
	return regions
}

// subtractLines returns the multiset difference of minuend and subtrahend.
func subtractLines(minuend, subtrahend []string) (lines []string) {
	remainingCounts := map[string]int{}
	for _, line := range subtrahend {
		remainingCounts[line]++
	}
	for _, line := range minuend {
		remainingCounts[line]--
		if remainingCounts[line] < 0 {
			lines = append(lines, line)
		}
	}
	return lines
}
