package sourcemap

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"strings"
	"unicode/utf8"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// A fingerprint identifies each line of a file version without storing its text. For each line it contains the CRC-32
// of the trimmed text, followed by the indentation.
type fingerprint []byte

const lineFingerprintSize = 4 + 1

func newFingerprint(text string) fingerprint {
	var result fingerprint
	for line := range strings.Lines(strings.TrimPrefix(text, "\ufeff")) {
		result = binary.LittleEndian.AppendUint32(result, crc32.ChecksumIEEE([]byte(strings.TrimSpace(line))))
		result = append(result, byte(min(255, len(line)-len(strings.TrimLeft(line, " \t")))))
	}
	return result
}

func (f fingerprint) lineCount() int { return len(f) / lineFingerprintSize }

func (f fingerprint) getIndent(index int) int { return int(f[index*lineFingerprintSize+4]) }

// toRunes returns one rune per line, as input for the diff. runesByChecksum assigns the same rune to equal lines.
func (f fingerprint) toRunes(runesByChecksum map[uint32]rune) []rune {
	const firstRune = 0x10000 // above the UTF-16 surrogate range
	lineRunes := make([]rune, f.lineCount())
	for i := range lineRunes {
		checksum := binary.LittleEndian.Uint32(f[i*lineFingerprintSize:])
		if runesByChecksum[checksum] == 0 {
			runesByChecksum[checksum] = firstRune + rune(len(runesByChecksum))
		}
		lineRunes[i] = runesByChecksum[checksum]
	}
	return lineRunes
}

// movedLine is the current 0-based index of a line from an earlier version.
type movedLine struct {
	index   int
	isExact bool // the line is unchanged, or was replaced one to one
}

// matchLines returns the position in newVersion of each line of oldVersion.
func matchLines(oldVersion, newVersion fingerprint) []movedLine {
	runesByChecksum := map[uint32]rune{}
	var movedLines []movedLine
	var index, deletedCount, insertedCount int
	endHunk := func() {
		for offset := range deletedCount {
			movedLines = append(movedLines, movedLine{min(index+min(offset, max(0, insertedCount-1)), newVersion.lineCount()-1), deletedCount == insertedCount})
		}
		index += insertedCount
		deletedCount, insertedCount = 0, 0
	}
	for _, diff := range diffmatchpatch.New().DiffMainRunes(oldVersion.toRunes(runesByChecksum), newVersion.toRunes(runesByChecksum), false) {
		switch lineCount := utf8.RuneCountInString(diff.Text); diff.Type {
		case diffmatchpatch.DiffDelete:
			deletedCount += lineCount
		case diffmatchpatch.DiffInsert:
			insertedCount += lineCount
		case diffmatchpatch.DiffEqual:
			endHunk()
			for range lineCount {
				movedLines = append(movedLines, movedLine{index, true})
				index++
			}
		}
	}
	endHunk()
	return movedLines
}

// ResolveCurrent is like Resolve, but moves each frame to its line in the current file on disk. React retains an
// element's stack from its first render, which can precede a Fast Refresh.
func (s *Symbolicator) ResolveCurrent(ctx context.Context, positions []Position) ([]Frame, error) {
	type fileVersion struct {
		path     string
		checksum uint32
	}
	edits := map[fileVersion]*fileEdit{}
	return s.resolveAndAdjust(ctx, positions, func(scriptTable *table, frame *Frame) {
		key := fileVersion{frame.Path, frame.checksum}
		if _, isCached := edits[key]; !isCached && frame.IsAppCode {
			edits[key] = findEdit(scriptTable, *frame)
		}
		if edit := edits[key]; edit != nil {
			edit.moveFrame(frame)
		}
	})
}

// fileEdit is the difference between the version of a file that a script has, and the one on disk.
type fileEdit struct {
	oldVersion, newVersion fingerprint
	checksum               uint32 // checksum of the file on disk
	lines                  []movedLine
}

// findEdit returns nil if the frame's file is unchanged.
func findEdit(scriptTable *table, frame Frame) *fileEdit {
	text, checksum := readSource(frame.Path)
	if checksum == frame.checksum {
		return nil
	}
	edit := &fileEdit{oldVersion: scriptTable.readFingerprint(frame.Path), newVersion: newFingerprint(text), checksum: checksum}
	edit.lines = matchLines(edit.oldVersion, edit.newVersion)
	return edit
}

func (e *fileEdit) moveFrame(frame *Frame) {
	if frame.Line > len(e.lines) || e.newVersion.lineCount() == 0 {
		frame.IsApproximate = true
		return
	}
	newLine := e.lines[frame.Line-1]
	frame.Column = max(1, frame.Column+e.newVersion.getIndent(newLine.index)-e.oldVersion.getIndent(frame.Line-1))
	frame.Line = newLine.index + 1
	frame.checksum = e.checksum
	frame.IsApproximate = frame.IsApproximate || !newLine.isExact
}
