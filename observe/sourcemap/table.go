package sourcemap

import (
	"bufio"
	"crypto/sha1"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"sort"
	"time"
)

// A table is a source map in a format that can be binary-searched on disk: fixed-size segments, the fingerprints of
// the app's files, the tableIndex as JSON, and the offset of that index.
type table struct {
	tableIndex
	file *os.File
}

const (
	segmentSize = 5 * 4
	offsetSize  = 8
)

type tableIndex struct {
	SegmentCount int `json:"Segments"`
	Files        []mappedFile
	// FirstApproximateSegment is the first segment of a file that changed after the app loaded its code. The positions
	// of all later segments may have shifted.
	FirstApproximateSegment int `json:"SureUntil"`

	AsyncFunctions []AsyncFunction `json:",omitempty"`
}

type mappedFile struct {
	Path string
	// The file's segments are in the range [FirstSegment, EndSegment).
	FirstSegment int    `json:"First"`
	EndSegment   int    `json:"End"`
	Checksum     uint32 `json:"Sum,omitempty"`
	IsAppCode    bool   `json:"Own,omitempty"`

	FingerprintOffset, FingerprintSize int `json:",omitempty"`
}

// tableInput contains the data from which writeTable builds a table.
type tableInput struct {
	sourceMap io.Reader
	script    io.Reader // the generated code if Hermes runs it, and otherwise nil
	root      string
	loadTime  time.Time // when the app loaded the script
	// updateSource is the text of an update's file when Metro sent the update, or empty if that is unknown.
	updateSource string
	// servedHashes contains the SHA-1 of each file as served if sourceMap describes exactly that code, and is nil
	// otherwise.
	servedHashes map[string]string
	// isLatestServed is true if the run reported no snapshot id, so the served code may belong to a later run.
	isLatestServed bool
}

// readBuiltSource returns the text that the script was built from, unless the file has changed since.
func (input tableInput) readBuiltSource(path string) (text string, isModified bool) {
	if input.updateSource != "" {
		return input.updateSource, false
	}
	text, _ = readSource(path)
	info, err := os.Stat(path)
	isModified = err == nil && info.ModTime().After(input.loadTime) && info.ModTime().Before(time.Now())
	if input.servedHashes != nil {
		hash := input.servedHashes[getDisplayPath(input.root, path)]
		if hash != "" && hash != fmt.Sprintf("%x", sha1.Sum([]byte(text))) {
			return "", false // the map is correct, but the source text has changed
		}
		return text, isModified && input.isLatestServed
	}
	return text, isModified
}

// writeTable converts a source map to a table, with the columns that the script's engine reports.
func writeTable(writer io.Writer, input tableInput) error {
	bufferedWriter := bufio.NewWriterSize(writer, 64<<10)
	index := tableIndex{FirstApproximateSegment: math.MaxInt32}
	var generatedCode *generatedText
	if input.script != nil {
		generatedCode = newGeneratedText(input.script)
	}
	paths, err := decodeSourceMap(input.sourceMap, func(mapping segment) {
		if generatedCode != nil {
			mapping.Column = generatedCode.toHermesColumn(mapping)
		}
		encoded := bufferedWriter.AvailableBuffer()
		for _, field := range [...]int32{mapping.Line, mapping.Column, mapping.File, mapping.FileLine, mapping.FileColumn} {
			encoded = binary.LittleEndian.AppendUint32(encoded, uint32(field))
		}
		_, _ = bufferedWriter.Write(encoded) // Flush returns any write error
		for int(mapping.File) >= len(index.Files) {
			index.Files = append(index.Files, mappedFile{FirstSegment: index.SegmentCount})
		}
		index.SegmentCount++
		if mapping.File >= 0 {
			index.Files[mapping.File].EndSegment = index.SegmentCount
		}
	})
	if err == nil && generatedCode != nil {
		index.AsyncFunctions, err = generatedCode.readToEnd()
	}
	if err != nil {
		return err
	}
	offset := index.SegmentCount * segmentSize
	for i := range index.Files {
		file := &index.Files[i]
		file.Path = paths[i]
		file.IsAppCode = isAppFile(input.root, paths[i])
		if !file.IsAppCode {
			continue
		}
		text, isModified := input.readBuiltSource(file.Path)
		if isModified {
			index.FirstApproximateSegment = min(index.FirstApproximateSegment, file.FirstSegment)
		}
		file.Checksum = crc32.ChecksumIEEE([]byte(text))
		file.FingerprintOffset = offset
		file.FingerprintSize, _ = bufferedWriter.Write(newFingerprint(text)) // Flush returns any write error
		offset += file.FingerprintSize
	}
	_ = json.NewEncoder(bufferedWriter).Encode(index) // Flush returns any write error
	_, _ = bufferedWriter.Write(binary.LittleEndian.AppendUint64(nil, uint64(offset)))
	return bufferedWriter.Flush()
}

// readTable takes ownership of file, and closes it on failure.
func readTable(file *os.File) (*table, error) {
	t := &table{file: file}
	var offset int64
	indexEnd, err := file.Seek(-offsetSize, io.SeekEnd)
	if err == nil {
		err = binary.Read(file, binary.LittleEndian, &offset)
	}
	if err == nil {
		err = json.NewDecoder(io.NewSectionReader(file, offset, indexEnd-offset)).Decode(&t.tableIndex)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return t, nil
}

// readSegment returns a segment with File -1 if the read fails.
func (t *table) readSegment(i int) segment {
	var encoded [segmentSize]byte
	if _, err := t.file.ReadAt(encoded[:], int64(i)*segmentSize); err != nil {
		return segment{File: -1}
	}
	readField := func(fieldIndex int) int32 { return int32(binary.LittleEndian.Uint32(encoded[4*fieldIndex:])) }
	return segment{readField(0), readField(1), readField(2), readField(3), readField(4)}
}

// readFingerprint returns nil if the table has none for the file at path.
func (t *table) readFingerprint(path string) fingerprint {
	for _, file := range t.Files {
		if file.Path != path {
			continue
		}
		result := make(fingerprint, file.FingerprintSize)
		if _, err := t.file.ReadAt(result, int64(file.FingerprintOffset)); err == nil {
			return result
		}
	}
	return nil
}

// mapPosition maps position to its source, if a segment on the same line covers it.
func (t *table) mapPosition(root string, position Position) (Frame, bool) {
	line := int32(position.Line - 1)
	column := int32(max(position.Column-1, 0))
	i := sort.Search(t.SegmentCount, func(i int) bool {
		mapping := t.readSegment(i)
		return mapping.Line > line || mapping.Line == line && mapping.Column > column
	})
	if i > 0 && t.readSegment(i-1).Line == line { // otherwise position is in the indentation, which maps to the next segment
		i--
	}
	mapping := t.readSegment(i)
	if i == t.SegmentCount || mapping.Line != line || mapping.File < 0 {
		return Frame{}, false
	}
	frame := t.newFrame(root, i, mapping)
	frame.Function = getFunctionName(position.Function)
	return frame, true
}

func (t *table) newFrame(root string, i int, mapping segment) Frame {
	file := t.Files[mapping.File]
	return Frame{
		File: getDisplayPath(root, file.Path), Line: int(mapping.FileLine) + 1, Column: int(mapping.FileColumn) + 1,
		IsAppCode: file.IsAppCode, IsApproximate: i >= t.FirstApproximateSegment, Path: file.Path, checksum: file.Checksum,
	}
}
