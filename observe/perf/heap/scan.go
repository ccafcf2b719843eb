package heap

import (
	"bufio"
	"errors"
	"fmt"
	"io"
)

// scanner reads JSON one value at a time, without retaining it. encoding/json would either buffer an entire array or
// take many times as long to parse its numbers.
type scanner struct {
	input *bufio.Reader
	err   error // the first error; once it is set, readByte returns 0
}

func (s *scanner) readByte() byte {
	if s.err != nil {
		return 0
	}
	char, err := s.input.ReadByte()
	s.err = err
	if errors.Is(err, io.EOF) {
		s.err = errors.New("the snapshot is truncated")
	}
	return char
}

func (s *scanner) setError(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf(format, args...)
	}
}

// peekByte skips white space and returns the next byte without consuming it.
func (s *scanner) peekByte() byte {
	for {
		char := s.readByte()
		if s.err != nil {
			return 0
		}
		if char > ' ' {
			_ = s.input.UnreadByte() // cannot fail directly after a read
			return char
		}
	}
}

func (s *scanner) expectByte(expected byte) {
	if actual := s.peekByte(); actual != expected {
		s.setError("invalid JSON: expected %q, got %q", expected, actual)
	}
	s.readByte()
}

// forEachMember calls readMember for each member of an array or object.
func (s *scanner) forEachMember(opening, closing byte, readMember func()) {
	s.expectByte(opening)
	for isFirst := true; s.peekByte() != closing && s.err == nil; isFirst = false {
		if !isFirst {
			s.expectByte(',')
		}
		readMember()
	}
	s.readByte()
}

func (s *scanner) readNumber() (number int64) {
	const maxDigits = 15
	s.peekByte()
	for digitCount := 0; ; digitCount++ {
		char := s.readByte()
		if char < '0' || char > '9' {
			if digitCount == 0 || digitCount > maxDigits {
				s.setError("a node field is not an integer of 1 to %d digits", maxDigits)
			}
			_ = s.input.UnreadByte() // fails only if err is already set
			return number
		}
		number = 10*number + int64(char-'0')
	}
}

// readValue consumes a string, an array or an object, and returns at most its first maxBytes.
func (s *scanner) readValue(maxBytes int) (prefix []byte) {
	if char := s.peekByte(); char != '"' && char != '[' && char != '{' {
		s.setError("invalid JSON: expected a string, an array or an object, got %q", char)
	}
	depth := 0
	var isInString, isEscaped bool
	for s.err == nil {
		char := s.readByte()
		if len(prefix) < maxBytes {
			prefix = append(prefix, char)
		}
		switch {
		case isEscaped:
			isEscaped = false
		case isInString:
			isEscaped = char == '\\'
			isInString = char != '"'
		case char == '"':
			isInString = true
		case char == '[' || char == '{':
			depth++
		case char == ']' || char == '}':
			depth--
		}
		if depth == 0 && !isInString {
			break
		}
	}
	return prefix
}
