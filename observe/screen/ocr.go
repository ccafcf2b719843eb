package screen

import (
	"bytes"
	"context"
	"math"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/envlist"
)

// findByOCR finds text in a screenshot with the tesseract on the caller's PATH. It returns nil if there is none.
func (sr *screenReader) findByOCR(ctx context.Context, snapshot *Snapshot, text string) []Element {
	environ := sr.env.Caller().Environ
	program := envlist.LookPath(environ, "tesseract")
	driver, id := sr.getDriver()
	if program == "" || driver == nil {
		return nil
	}
	screenshot, err := driver.CaptureScreenshot(ctx, id)
	if err != nil {
		return nil
	}
	const sparseTextMode = "11"
	cmd := exec.CommandContext(ctx, program, "stdin", "stdout", "--psm", sparseTextMode, "tsv")
	cmd.Stdin = bytes.NewReader(screenshot)
	cmd.Env = append(slices.Clip(environ), "OMP_THREAD_LIMIT=1") // tesseract is slower with more threads
	table, err := cmd.Output()
	if err != nil {
		return nil
	}
	var matches []Element
	for _, rect := range findOCRLines(string(table), text) {
		rect = rect.Scale(1 / snapshot.Screen.Scale)
		element := Element{Role: "text", Text: text, Rect: rect, VisibleRect: rect, TouchPoint: rect.Center(), Origin: FromOCR, attributes: attributes{parentIndex: -1}}
		// Skip matches inside a field or inside a text of the tree, which the selector has already rejected.
		if _, isInTree := snapshot.findFirst(func(treeElement Element) bool {
			return treeElement.VisibleRect.Contains(element.TouchPoint) && (isField(treeElement) || treeElement.Text != "" && !treeElement.IsControl)
		}); !isInTree {
			matches = append(matches, element)
		}
	}
	return matches
}

// findOCRLines returns the rectangle of each line in tesseract's TSV table that equals text.
func findOCRLines(table, text string) (matches []devices.Rect) {
	const columnCount = 12
	const lineLevel = "4"
	const minConfidence = 50
	var lineRect devices.Rect
	var words []string
	flushLine := func() {
		if len(words) > 0 && normalizeText(strings.Join(words, " ")) == normalizeText(text) {
			matches = append(matches, lineRect)
		}
		words = nil
	}
	for row := range strings.Lines(table) {
		cells := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		if len(cells) != columnCount {
			continue
		}
		var numbers [5]float64 // left, top, width, height, confidence
		for i := range numbers {
			numbers[i], _ = strconv.ParseFloat(cells[6+i], 64) // fails only for the header row
		}
		if cells[0] == lineLevel {
			flushLine()
			lineRect = devices.Rect{X: numbers[0], Y: numbers[1], Width: numbers[2], Height: numbers[3]}
		} else if math.Round(numbers[4]) >= minConfidence {
			words = append(words, cells[11])
		}
	}
	flushLine()
	return matches
}
