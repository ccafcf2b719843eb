package tail

// fakeSink is an in-memory Sink for one cursor. It is not safe for concurrent use.
type fakeSink struct {
	lines  []Line
	offset int64
}

func (s *fakeSink) StoreLines(_ string, endOffset int64, _ string, lines []Line) error {
	s.lines = append(s.lines, lines...)
	s.offset = endOffset
	return nil
}

func (s *fakeSink) LoadOffset(string) int64 { return s.offset }

func (*fakeSink) RecordMessage(_, _ string) {}
