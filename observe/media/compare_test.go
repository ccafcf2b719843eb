package media

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"image"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/draw"
	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/apierror"
)

// newCapture returns a white screen of 50 by 80 points with black rectangles, which are in pixels.
func newCapture(rectangles ...image.Rectangle) Capture {
	canvas := image.NewRGBA(image.Rect(0, 0, 100, 160))
	draw.Draw(canvas, canvas.Rect, image.White, image.Point{}, draw.Src)
	for _, rectangle := range rectangles {
		draw.Draw(canvas, rectangle, image.Black, image.Point{}, draw.Src)
	}
	data, _ := encodePNG(canvas)
	return Capture{Metadata{Scale: 2, Area: devices.Rect{Width: 50, Height: 80}, StatusBarHeight: 5}, data}
}

func TestChangeBelowStatusBarIsLocatedUnlessIgnored(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.IntRange(0, 99).Draw(t, "x"), rapid.IntRange(10, 159).Draw(t, "y")
		rectangle := image.Rect(x, y, rapid.IntRange(x+1, 100).Draw(t, "right"), rapid.IntRange(y+1, 160).Draw(t, "bottom"))
		beforeCapture := newCapture()
		afterCapture := newCapture(rectangle, image.Rect(0, 0, 30, 10))
		got, _, err := CompareCaptures(beforeCapture, afterCapture, nil, 4)
		if err != nil || !got.HasFailure() || got.ChangedPixels != rectangle.Dx()*rectangle.Dy() || !slices.Equal(got.Regions, []devices.Rect{afterCapture.toPoints(rectangle)}) {
			t.Fatalf("CompareCaptures() = %+v, %v, expected one changed region at %v", got, err, rectangle)
		}
		printedAreas, err := parseAreas(formatArea(got.Regions[0]))
		if secondResult, _, _ := CompareCaptures(beforeCapture, afterCapture, printedAreas, 4); err != nil || secondResult.ChangedPixels != 0 || strings.Contains(got.Text(), "100.00") {
			t.Fatalf("ignoring the region of %q: CompareCaptures() = %+v, %v, expected no changed pixels", got.Text(), secondResult, err)
		}
	})
}

func TestMetadataRoundTripsAndOutlinesAreCompared(t *testing.T) {
	beforeCapture := newCapture()
	afterCapture := newCapture(image.Rect(0, 20, 4, 24), image.Rect(80, 120, 90, 130))
	beforeCapture.Outline = []string{"row", "row", "off"}
	afterCapture.Outline = []string{"row", "on"}
	path := filepath.Join(t.TempDir(), "before.png")
	_ = os.WriteFile(path, beforeCapture.encodeFile(), 0o600)
	loadedCapture, _ := LoadCapture(path)
	got, _, err := CompareCaptures(loadedCapture, afterCapture, nil, 0)
	if text := got.Text(); err != nil || !strings.HasSuffix(text, "40,60,5,5 0,10,2,2\nignored: 0,0,50,5\n- row\n- off\n+ on") {
		t.Errorf("CompareCaptures() text = %q, %v, expected 2 regions and the outline difference", text, err)
	}
	croppedCapture, _ := afterCapture.Crop(devices.Rect{X: 40, Y: 60, Width: 99, Height: 5})
	if got, _, _ := CompareCaptures(loadedCapture, croppedCapture, nil, 0); got.IsSame || got.SizeMismatch != "100x160 pixels before, 20x10 after" {
		t.Errorf("CompareCaptures() with a cropped capture = %+v, expected a size mismatch", got)
	}
}

func TestInvalidInputIsRejected(t *testing.T) {
	oversizedPNG := newCapture().pngData
	binary.BigEndian.PutUint64(oversizedPNG[16:], 60000<<32|60000)
	binary.BigEndian.PutUint32(oversizedPNG[29:], crc32.ChecksumIEEE(oversizedPNG[12:29]))
	for content, expected := range map[string]string{string(oversizedPNG): "60000 by 60000", "": "EOF", "plain text, not an image": "not a PNG"} {
		path := filepath.Join(t.TempDir(), "file.png")
		_ = os.WriteFile(path, []byte(content), 0o600)
		if _, err := LoadCapture(path); !errors.Is(err, apierror.InvalidInput) || !strings.Contains(err.Error(), expected) {
			t.Errorf("LoadCapture() error = %v, expected INVALID_INPUT containing %q", err, expected)
		}
	}
	for _, area := range []string{"1,2,3", "0,0,0,5", "0,0,NaN,5", "0,0,Inf,5", "a,b,c,d"} {
		if _, err := parseAreas(area); !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("parseAreas(%q) error = %v, expected INVALID_INPUT", area, err)
		}
	}
	if _, _, err := CompareCaptures(newCapture(), newCapture(), []devices.Rect{{Width: 50, Height: 80}}, 0); !errors.Is(err, apierror.InvalidInput) {
		t.Errorf("CompareCaptures() with every pixel ignored: error = %v, expected INVALID_INPUT", err)
	}
}
