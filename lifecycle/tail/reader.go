package tail

import (
	"bytes"
	"errors"
	"io"
	"os"
)

// readBufferSize fits the longest echo line, even with every character escaped.
const readBufferSize = 256 << 10

// fileReader reads one output file and overwrites the stored range with zeros. It cannot truncate the file while the
// process tree runs, because a concurrent write would be lost.
type fileReader struct {
	file              *os.File
	cursorKey, stream string
	sink              Sink

	storedOffset int64 // bytes before this offset are stored in the sink
	zeroedOffset int64 // bytes before this offset are zeroed
	lastSize     int64 // file size at the last read that reached EOF
	isSkipping   bool  // true while the remainder of a truncated line is discarded
	tail         outputTail
}

func openFileReader(path, cursorKey, stream string, sink Sink) (*fileReader, error) {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &fileReader{file: file, cursorKey: cursorKey, stream: stream, sink: sink, storedOffset: sink.LoadOffset(cursorKey)}, nil
}

// readBatch stores one batch of lines and reports whether more data is available. An unterminated line is deferred
// unless isFinal is true.
func (r *fileReader) readBatch(isFinal bool) (hasMore bool, err error) {
	info, err := r.file.Stat()
	if err != nil {
		return false, err
	}
	if r.wasTruncated(info.Size()) {
		r.storedOffset = 0
		r.zeroedOffset = 0
		r.isSkipping = false
	} else if info.Size() == r.lastSize && !isFinal {
		return false, nil
	}
	data := make([]byte, min(info.Size()-r.storedOffset, readBufferSize))
	byteCount, err := r.file.ReadAt(data, r.storedOffset)
	if err != nil && !errors.Is(err, io.EOF) {
		return false, err
	}
	hasMore = byteCount == readBufferSize
	lines, consumedBytes, isSkipping := splitLines(data[:byteCount], r.isSkipping, isFinal && !hasMore)
	if consumedBytes > 0 {
		if err := r.sink.StoreLines(r.cursorKey, r.storedOffset+int64(consumedBytes), r.stream, lines); err != nil {
			return false, err
		}
		r.storedOffset += int64(consumedBytes)
		r.isSkipping = isSkipping
		for _, line := range lines {
			r.tail.addLine(line)
		}
	}
	if r.zeroedOffset < r.storedOffset {
		if err := zeroRange(r.file, r.zeroedOffset, r.storedOffset); err != nil {
			return false, err
		}
		r.zeroedOffset = r.storedOffset
	}
	if !hasMore {
		r.lastSize = info.Size()
	}
	return hasMore, nil
}

// wasTruncated detects that a script truncated the file, as "> /dev/stderr" does on Linux.
func (r *fileReader) wasTruncated(size int64) bool {
	var firstByte [1]byte
	if r.zeroedOffset > 0 {
		_, _ = r.file.ReadAt(firstByte[:], 0) // an empty file is detected by its size
	}
	return size < r.storedOffset || firstByte[0] != 0
}

// splitLines parses the complete lines in data and returns the number of bytes consumed. A line that fills the read
// buffer is truncated and its remainder is skipped.
func splitLines(data []byte, isSkipping, isFinal bool) (lines []Line, consumedBytes int, isStillSkipping bool) {
	// Leading zeros were already stored by a supervisor whose cursor was lost.
	consumedBytes = len(data) - len(bytes.TrimLeft(data, "\x00"))
	for rawLine := range bytes.Lines(data[consumedBytes:]) {
		isComplete := rawLine[len(rawLine)-1] == '\n'
		if !isComplete && !isFinal && !isSkipping && len(rawLine) < readBufferSize {
			break
		}
		if !isSkipping {
			lines = append(lines, parseLine(bytes.TrimSuffix(rawLine, []byte("\n")))...)
		}
		consumedBytes += len(rawLine)
		isSkipping = !isComplete
	}
	return lines, consumedBytes, isSkipping
}

// zeroRange overwrites the bytes from startOffset to endOffset with zeros, and deallocates complete blocks if the file
// system supports it.
func zeroRange(file *os.File, startOffset, endOffset int64) error {
	const blockSize = 64 << 10 // a multiple of every file system's block size
	holeStart := startOffset / blockSize * blockSize
	holeEnd := endOffset / blockSize * blockSize
	if holeStart < holeEnd && punchHole(file, holeStart, holeEnd-holeStart) == nil {
		startOffset = holeEnd
	}
	zeros := make([]byte, min(endOffset-startOffset, blockSize))
	for ; startOffset < endOffset; startOffset += blockSize {
		if _, err := file.WriteAt(zeros[:min(endOffset-startOffset, blockSize)], startOffset); err != nil {
			return err
		}
	}
	return nil
}
