package mp4

import (
	"encoding/binary"
	"slices"
	"time"

	"rnws/devices"
)

// This file encodes the boxes of ISO/IEC 14496-12 and 14496-15, for one track in one chunk.

const ticksPerSecond = 1000

func encodeBox(boxType string, parts ...[]byte) []byte {
	body := slices.Concat(parts...)
	return slices.Concat(encodeUint32s(uint32(8+len(body))), []byte(boxType), body)
}

func encodeUint32s(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint32(data, value)
	}
	return data
}

func encodeUint16(value int) []byte { return binary.BigEndian.AppendUint16(nil, uint16(value)) }

func makePadding(byteCount int) []byte { return make([]byte, byteCount) }

// encodeHeader returns the bytes that precede the samples, whose total size is sampleBytes.
func encodeHeader(sampleBytes uint64) []byte {
	const largeSizeMarker = 1
	const mdatHeaderBytes = 16
	prefix := slices.Concat(encodeBox("ftyp", []byte("isom"), encodeUint32s(0), []byte("isommp41")), encodeUint32s(largeSizeMarker), []byte("mdat"))
	return binary.BigEndian.AppendUint64(prefix, mdatHeaderBytes+sampleBytes)
}

// encodeMoovBox returns the sample index. The last frame lasts until endTime.
func (m *muxer) encodeMoovBox(endTime time.Time) []byte {
	var durations, sizes, keyFrameNumbers []uint32
	var totalDuration uint32
	for i, sample := range m.samples {
		sampleEndTime := endTime
		if i+1 < len(m.samples) {
			sampleEndTime = m.samples[i+1].timestamp
		}
		duration := uint32(max(1, sampleEndTime.Sub(m.samples[0].timestamp).Milliseconds()-int64(totalDuration)))
		durations = append(durations, 1, duration)
		sizes = append(sizes, sample.size)
		totalDuration += duration
		if sample.isKeyFrame {
			keyFrameNumbers = append(keyFrameNumbers, uint32(i+1))
		}
	}
	const fixedPointOne = 1 << 16
	const trackFlags = 3
	const undeterminedLanguage = 0x55c4
	sampleCount := uint32(len(m.samples))
	identityMatrix := encodeUint32s(fixedPointOne, 0, 0, 0, fixedPointOne, 0, 0, 0, 1<<30)
	sampleTable := encodeBox("stbl",
		encodeBox("stsd", encodeUint32s(0, 1), m.encodeSampleEntry()),
		encodeBox("stts", encodeUint32s(0, sampleCount), encodeUint32s(durations...)),
		encodeBox("stss", encodeUint32s(0, uint32(len(keyFrameNumbers))), encodeUint32s(keyFrameNumbers...)),
		encodeBox("stsc", encodeUint32s(0, 1, 1, sampleCount, 1)),
		encodeBox("stsz", encodeUint32s(0, 0, sampleCount), encodeUint32s(sizes...)),
		encodeBox("stco", encodeUint32s(0, 1, uint32(len(encodeHeader(0))))))
	return encodeBox("moov",
		encodeBox("mvhd", encodeUint32s(0, 0, 0, ticksPerSecond, totalDuration, fixedPointOne, 1<<24, 0, 0), identityMatrix, makePadding(24), encodeUint32s(2)),
		encodeBox("trak",
			encodeBox("tkhd", encodeUint32s(trackFlags, 0, 0, 1, 0, totalDuration), makePadding(16), identityMatrix, encodeUint32s(uint32(m.width)*fixedPointOne, uint32(m.height)*fixedPointOne)),
			encodeBox("mdia",
				encodeBox("mdhd", encodeUint32s(0, 0, 0, ticksPerSecond, totalDuration), encodeUint16(undeterminedLanguage), encodeUint16(0)),
				encodeBox("hdlr", encodeUint32s(0, 0), []byte("vide"), makePadding(13)),
				encodeBox("minf", encodeBox("vmhd", encodeUint32s(1, 0, 0)), encodeBox("dinf", encodeBox("dref", encodeUint32s(0, 1), encodeBox("url ", encodeUint32s(1)))), sampleTable))))
}

func (m *muxer) encodeSampleEntry() []byte {
	const dpi = 72 << 16
	const colorDepth = 24
	visualFields := slices.Concat(makePadding(6), encodeUint16(1), makePadding(16), encodeUint16(m.width), encodeUint16(m.height), encodeUint32s(dpi, dpi, 0),
		encodeUint16(1), makePadding(32), encodeUint16(colorDepth), encodeUint16(-1))
	if m.format == devices.JPEG {
		return encodeBox("jpeg", visualFields)
	}
	const fourByteLengths = 0xff
	const oneSPS = 0xe1
	sps, pps := m.parser.sps, m.parser.pps
	return encodeBox("avc1", visualFields, encodeBox("avcC",
		[]byte{1}, sps[1:4], []byte{fourByteLengths, oneSPS}, encodeUint16(len(sps)), sps, []byte{1}, encodeUint16(len(pps)), pps))
}
