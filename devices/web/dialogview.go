package web

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"rnws/devices"
)

// The layout of a dialog, in points. The driver draws it, because a dialog is not part of the page and blocks the
// renderer.
const (
	dialogWidth   = 320
	dialogPadding = 16
	messageHeight = 120
	controlHeight = 44
	buttonWidth   = 96
	fontSize      = 15
	lineHeight    = 20
)

func (t *tab) getSize() devices.Screen {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.size
}

func (t *tab) setSize(size devices.Screen) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.size = size
}

// getNode returns the dialog as a native tree, centered on the screen.
func (o openDialog) getNode() devices.Node {
	size := o.tab.getSize()
	height := float64(messageHeight + controlHeight + 3*dialogPadding)
	if o.Type == "prompt" {
		height += controlHeight + dialogPadding
	}
	root := devices.Node{
		Role: "dialog", TestID: "browser-" + o.Type,
		Rect: devices.Rect{X: (size.Width - dialogWidth) / 2, Y: (size.Height - height) / 2, Width: dialogWidth, Height: height},
	}
	row := devices.Rect{X: root.Rect.X + dialogPadding, Y: root.Rect.Y + dialogPadding, Width: dialogWidth - 2*dialogPadding, Height: messageHeight}
	message := o.Message
	if o.Type == devices.UnknownDialog {
		message = "This dialog opened while rnws was not connected. It cannot be read or accepted."
	}
	root.Children = append(root.Children, devices.Node{Role: "text", Text: message, Rect: row})
	row.Y += messageHeight + dialogPadding
	row.Height = controlHeight
	if o.Type == "prompt" {
		field := devices.Node{Role: "textbox", TestID: "browser-prompt-input", Value: o.tab.getPromptText(o), Rect: row, IsPressable: true, IsFocused: true}
		root.Children = append(root.Children, field)
		row.Y += controlHeight + dialogPadding
	}
	acceptLabel, dismissLabel := o.GetButtonLabels()
	row.X += row.Width - 2*buttonWidth - dialogPadding
	row.Width = buttonWidth
	for _, label := range []string{dismissLabel, acceptLabel} {
		if label != "" {
			root.Children = append(root.Children, devices.Node{Role: "button", Text: label, Rect: row, IsPressable: true})
		}
		row.X += buttonWidth + dialogPadding
	}
	return root
}

// renderPNG draws the dialog on a gray screen. A prompt's text is drawn as dots, since it may be a secret.
func (o openDialog) renderPNG() ([]byte, error) {
	size := o.tab.getSize()
	root := o.getNode()
	parsedFont, err := opentype.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	face, err := opentype.NewFace(parsedFont, &opentype.FaceOptions{Size: fontSize * size.Scale, DPI: 72})
	if err != nil {
		return nil, err
	}
	toPixels := func(rect devices.Rect) image.Rectangle {
		rect = rect.Scale(size.Scale)
		return image.Rect(int(rect.X), int(rect.Y), int(rect.X+rect.Width), int(rect.Y+rect.Height))
	}
	canvas := image.NewRGBA(toPixels(size.Bounds()))
	fillRect := func(bounds image.Rectangle, brightness uint8) {
		draw.Draw(canvas, bounds, image.NewUniform(color.Gray{Y: brightness}), image.Point{}, draw.Src)
	}
	fillRect(canvas.Bounds(), 0x80)
	fillRect(toPixels(root.Rect), 0xff)
	for _, node := range root.Children {
		bounds := toPixels(node.Rect)
		if node.IsPressable {
			fillRect(bounds, 0xe4)
			bounds = bounds.Inset(int((controlHeight - lineHeight) / 2 * size.Scale))
		}
		text := node.Text + strings.Repeat("•", len([]rune(node.Value)))
		drawText(&font.Drawer{Dst: canvas, Src: image.Black, Face: face}, bounds, int(lineHeight*size.Scale), text)
	}
	var pngBuffer bytes.Buffer
	err = png.Encode(&pngBuffer, canvas)
	return pngBuffer.Bytes(), err
}

// drawText wraps text at the right edge of bounds, and omits the lines below its bottom.
func drawText(drawer *font.Drawer, bounds image.Rectangle, linePixels int, text string) {
	baseline := bounds.Min.Y + drawer.Face.Metrics().Ascent.Ceil()
	drawer.Dot = fixed.P(bounds.Min.X, baseline)
	startLine := func() {
		baseline += linePixels
		drawer.Dot = fixed.P(bounds.Min.X, baseline)
	}
	isOverflowing := func(nextText string) bool {
		return drawer.Dot.X > fixed.I(bounds.Min.X) && drawer.Dot.X+drawer.MeasureString(nextText) > fixed.I(bounds.Max.X)
	}
	for line := range strings.Lines(text) {
		for word := range strings.FieldsSeq(line) {
			if isOverflowing(word) {
				startLine()
			}
			for _, character := range word + " " {
				if character != ' ' && isOverflowing(string(character)) {
					startLine()
				}
				if baseline > bounds.Max.Y {
					return
				}
				drawer.DrawString(string(character))
			}
		}
		startLine()
	}
}
