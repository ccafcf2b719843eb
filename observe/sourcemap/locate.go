package sourcemap

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// GeneratedPosition is the location of a source line in a script.
type GeneratedPosition struct {
	// Candidates are positions in the line's code, leftmost first. Hermes moves a breakpoint
	// back to the previous instruction, which for the first ones may belong to another source line.
	Candidates []Position
	Frame      Frame // the source location of that code, which can be after the requested line
	// IsOutdated is true if the script contains an earlier version of the file.
	IsOutdated bool
}

// FindGeneratedPosition finds the first code in the script at scriptURL that was generated from line of the file at
// the absolute path. If that line has no statement, it uses the next line that has one.
func (s *Symbolicator) FindGeneratedPosition(ctx context.Context, scriptURL, path string, line int) (position GeneratedPosition, isFound bool, err error) {
	scriptTable, err := s.loadTable(ctx, scriptURL)
	if scriptTable == nil {
		return position, false, err
	}
	defer scriptTable.file.Close()
	text, checksum := readSource(path)
	lines := strings.Split(text, "\n")
	for fileIndex, file := range scriptTable.Files {
		if filepath.Clean(file.Path) != path {
			continue
		}
		isOutdated := file.IsAppCode && file.Checksum != checksum
		var segmentIndexes []int // the segments of the nearest source line that has any
		var nearestLine int32
		for i := file.FirstSegment; i < file.EndSegment; i++ {
			mapping := scriptTable.readSegment(i)
			if int(mapping.File) != fileIndex || int(mapping.FileLine) < line-1 || !isOutdated && !isExecutableLine(lines, mapping) {
				continue
			}
			if len(segmentIndexes) == 0 || mapping.FileLine < nearestLine {
				segmentIndexes = []int{i}
				nearestLine = mapping.FileLine
			} else if mapping.FileLine == nearestLine {
				segmentIndexes = append(segmentIndexes, i)
			}
		}
		if len(segmentIndexes) > 0 {
			// Sort by source column, because code that a compiler hoists from the line appears earlier in the script.
			slices.SortStableFunc(segmentIndexes, func(a, b int) int {
				return cmp.Compare(scriptTable.readSegment(a).FileColumn, scriptTable.readSegment(b).FileColumn)
			})
			return GeneratedPosition{scriptTable.listCandidates(scriptURL, segmentIndexes), scriptTable.newFrame(s.root, segmentIndexes[0], scriptTable.readSegment(segmentIndexes[0])), isOutdated}, true, nil
		}
	}
	return position, false, nil
}

// listCandidates returns the start of the first segment, followed by the last column of each segment. Hermes searches
// backwards from a column, so the last column covers the entire segment.
func (t *table) listCandidates(scriptURL string, segmentIndexes []int) []Position {
	const maxCandidates = 12
	firstSegment := t.readSegment(segmentIndexes[0])
	candidates := []Position{{URL: scriptURL, Line: int(firstSegment.Line) + 1, Column: int(firstSegment.Column) + 1}}
	// A statement's own column would match the instruction of a return, a throw or an if, which runs after the rest of its line.
	if segmentIndexes[0] == 0 || t.readSegment(segmentIndexes[0]-1).Line != firstSegment.Line || t.readSegment(segmentIndexes[0]-1).Column == 0 {
		line := int(firstSegment.Line) + 1
		candidates = slices.Insert(candidates, 0, Position{URL: scriptURL, Line: line, Column: findAsyncFunction(t.AsyncFunctions, line).getStartColumn(line)})
	}
	for _, i := range segmentIndexes {
		mapping := t.readSegment(i)
		candidate := Position{URL: scriptURL, Line: int(mapping.Line) + 1, Column: int(mapping.Column) + 1}
		if nextSegment := t.readSegment(i + 1); i+1 < t.SegmentCount && nextSegment.Line == mapping.Line {
			candidate.Column = max(candidate.Column, int(nextSegment.Column))
		}
		if len(candidates) < maxCandidates && !slices.Contains(candidates, candidate) {
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// isExecutableLine returns false for comments and closing brackets, which maps cover but on which no engine pauses.
func isExecutableLine(lines []string, mapping segment) bool {
	if int(mapping.FileLine) >= len(lines) {
		return false
	}
	code := strings.Trim(lines[mapping.FileLine], " \t\r\ufeff)]};,")
	return code != "" && !strings.HasPrefix(code, "//") && !strings.HasPrefix(code, "/*") && !strings.HasPrefix(code, "*")
}
