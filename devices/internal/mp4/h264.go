package mp4

import (
	"bytes"
	"encoding/binary"
	"slices"
	"time"
)

// The NAL unit types that the parser distinguishes.
const (
	nalSlice    = 1
	nalIDRSlice = 5
	nalSPS      = 7
	nalPPS      = 8
)

type frameSink func(frame []byte, timestamp time.Time, isKeyFrame bool)

// annexBParser splits an H.264 Annex B stream into frames of length-prefixed NAL units, as MP4 requires. The stream
// has no timestamps, so each frame gets the arrival time of its first slice.
type annexBParser struct {
	sps, pps []byte // the first parameter sets; later ones remain in the frames

	unit     []byte // the bytes since the last start code
	unitTime time.Time

	frame                []byte
	frameTime            time.Time
	hasSlice, isKeyFrame bool
}

func (p *annexBParser) parseChunk(data []byte, now time.Time, sink frameSink) {
	const startCode = "\x00\x00\x01"
	searchOffset := max(0, len(p.unit)-len(startCode))
	p.unit = append(p.unit, data...)
	for {
		unitLength := bytes.Index(p.unit[searchOffset:], []byte(startCode))
		if unitLength < 0 {
			return
		}
		p.addUnit(p.unit[:searchOffset+unitLength], sink)
		p.unit = p.unit[searchOffset+unitLength+len(startCode):]
		p.unitTime = now
		searchOffset = 0
	}
}

func (p *annexBParser) addUnit(unit []byte, sink frameSink) {
	unit = bytes.TrimRight(unit, "\x00")
	if len(unit) < 2 || p.unitTime.IsZero() {
		return
	}
	unitType := unit[0] & 0x1f
	isSlice := unitType == nalSlice || unitType == nalIDRSlice
	startsFrame := !isSlice || unit[1]&0x80 != 0
	if startsFrame {
		p.flushFrame(sink)
	}
	switch {
	case unitType == nalSPS && p.sps == nil && len(unit) >= 4:
		p.sps = slices.Clone(unit)
	case unitType == nalPPS && p.pps == nil:
		p.pps = slices.Clone(unit)
	case isSlice && !p.hasSlice:
		p.hasSlice = true
		p.isKeyFrame = unitType == nalIDRSlice
		p.frameTime = p.unitTime
	}
	p.frame = append(binary.BigEndian.AppendUint32(p.frame, uint32(len(unit))), unit...)
}

func (p *annexBParser) flushFrame(sink frameSink) {
	if !p.hasSlice {
		return
	}
	if p.sps != nil && p.pps != nil {
		sink(p.frame, p.frameTime, p.isKeyFrame)
	}
	p.frame = p.frame[:0]
	p.hasSlice = false
}

// finishStream emits the last frame. The caller supplies isLastUnitComplete, because a NAL unit has no end marker.
func (p *annexBParser) finishStream(isLastUnitComplete bool, sink frameSink) {
	if isLastUnitComplete {
		p.addUnit(p.unit, sink)
	}
	p.flushFrame(sink)
}
