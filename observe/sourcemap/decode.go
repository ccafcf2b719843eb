package sourcemap

import (
	"encoding/json"
	"errors"
	"io"
	"strings"
)

var errMalformed = errors.New("the source map is malformed")

// segment maps a script position to a source position. All fields are 0-based. File is -1 for generated code without a
// source.
type segment struct {
	Line, Column               int32
	File, FileLine, FileColumn int32
}

// sourceMap is a version 3 source map. Newer Metro versions write one section per module.
type sourceMap struct {
	Sources  []string
	Mappings string
	Sections []section
}

type section struct {
	Offset struct{ Line, Column int32 }
	Map    sourceMap
}

// decodeSourceMap passes each segment to emit in script order, and returns the source paths. It buffers only one
// section, or one file's text, at a time.
func decodeSourceMap(reader io.Reader, emit func(segment)) (files []string, err error) {
	var rootMap sourceMap
	limitReader := &valueLimitReader{reader: reader}
	decoder := json.NewDecoder(limitReader)
	limitReader.decoder = decoder
	err = forEachMember(decoder, func(key json.Token) error {
		switch key {
		case "sources":
			return decoder.Decode(&rootMap.Sources)
		case "mappings":
			return decoder.Decode(&rootMap.Mappings)
		case "sections":
			return forEachMember(decoder, func(json.Token) error {
				var mapSection section
				if err := decoder.Decode(&mapSection); err != nil {
					return err
				}
				return mapSection.Map.emitSegments(mapSection.Offset.Line, mapSection.Offset.Column, &files, emit)
			})
		case nil:
			return errMalformed
		default:
			return forEachMember(decoder, func(json.Token) error { return decoder.Decode(new(json.RawMessage)) })
		}
	})
	if err == nil {
		err = rootMap.emitSegments(0, 0, &files, emit)
	}
	return files, err
}

// valueLimitReader fails once a single JSON value exceeds a size limit, because json.Decoder buffers each value
// completely.
type valueLimitReader struct {
	reader    io.Reader
	decoder   *json.Decoder
	readBytes int64
}

func (r *valueLimitReader) Read(buffer []byte) (int, error) {
	const maxValueBytes = 128 << 20
	if r.readBytes-r.decoder.InputOffset() > maxValueBytes {
		return 0, errors.New("a value in the source map, such as its mappings, exceeds the limit of 128 MB")
	}
	n, err := r.reader.Read(buffer)
	r.readBytes += int64(n)
	return n, err
}

// forEachMember calls readMember for each member of the next JSON value. The key is nil for array elements.
func forEachMember(decoder *json.Decoder, readMember func(key json.Token) error) error {
	firstToken, err := decoder.Token()
	if _, hasMembers := firstToken.(json.Delim); !hasMembers {
		return err
	}
	for err == nil && decoder.More() {
		var key json.Token
		if firstToken == json.Delim('{') {
			key, err = decoder.Token()
		}
		if err == nil {
			err = readMember(key)
		}
	}
	if err == nil {
		_, err = decoder.Token()
	}
	return err
}

func (m *sourceMap) emitSegments(line, column int32, files *[]string, emit func(segment)) error {
	for _, section := range m.Sections {
		if err := section.Map.emitSegments(line+section.Offset.Line, section.Offset.Column, files, emit); err != nil {
			return err
		}
	}
	firstFile := int32(len(*files))
	*files = append(*files, m.Sources...)
	currentSegment := segment{Line: line, Column: column, File: firstFile}
	for group := range strings.SplitSeq(m.Mappings, ";") {
		for encodedSegment := range strings.SplitSeq(group, ",") {
			deltas, numberCount := decodeVLQ(encodedSegment)
			currentSegment.Column += deltas[0]
			currentSegment.File += deltas[1]
			currentSegment.FileLine += deltas[2]
			currentSegment.FileColumn += deltas[3]
			switch {
			case numberCount == 0:
			case numberCount == 1:
				emit(segment{Line: currentSegment.Line, Column: currentSegment.Column, File: -1})
			case numberCount < 4 || currentSegment.File < firstFile || int(currentSegment.File) >= len(*files) || currentSegment.FileLine < 0:
				return errMalformed
			default:
				emit(currentSegment)
			}
		}
		currentSegment.Line++
		currentSegment.Column = 0
	}
	return nil
}

// decodeVLQ decodes the numbers of one segment. numberCount is -1 if text is invalid.
func decodeVLQ(text string) (numbers [5]int32, numberCount int) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	const continuationBit = 32
	var value, shift int32
	for i := range len(text) {
		digit := int32(strings.IndexByte(digits, text[i]))
		if digit < 0 || numberCount == len(numbers) || shift > 30 {
			return numbers, -1
		}
		value |= digit &^ continuationBit << shift
		shift += 5
		if digit&continuationBit != 0 {
			continue
		}
		numbers[numberCount] = value >> 1
		if value&1 != 0 {
			numbers[numberCount] = -numbers[numberCount]
		}
		numberCount++
		value, shift = 0, 0
	}
	if shift != 0 {
		return numbers, -1
	}
	return numbers, numberCount
}
