package trace

import (
	"bytes"
	"compress/zlib"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protowire"
	"pgregory.net/rapid"
)

func encodeMessage(fieldNumber protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, fieldNumber, protowire.BytesType), slices.Concat(parts...))
}

func encodeVarint(fieldNumber protowire.Number, value int) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, fieldNumber, protowire.VarintType), uint64(value))
}

// encodePrintPacket returns a packet with one ftrace print event.
func encodePrintPacket(ms, threadID int, text string) []byte {
	return encodeMessage(1, encodeMessage(1, encodeVarint(1, 0), encodeMessage(2, encodeVarint(1, ms*1e6), encodeVarint(2, threadID), encodeMessage(3, encodeMessage(2, []byte(text))))))
}

func encodeDeflatedPacket(packets []byte) []byte {
	var buffer bytes.Buffer
	writer := zlib.NewWriter(&buffer)
	_, _ = writer.Write(packets)
	_ = writer.Close()
	return encodeMessage(1, encodeMessage(50, buffer.Bytes()))
}

// shopConfigPackets declares that the traced app is shop, with PID 10.
var shopConfigPackets = slices.Concat(
	encodeMessage(1, encodeMessage(33, encodeMessage(2, encodeMessage(1, encodeMessage(100, encodeMessage(3, []byte("shop"))))))),
	encodeMessage(1, encodeMessage(2, encodeMessage(1, encodeVarint(1, 10), encodeMessage(3, []byte("shop"))), encodeMessage(1, encodeVarint(1, 20), encodeMessage(3, []byte("launcher"))))),
)

func TestSliceTotalsAreIndependentOfPacketOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		packets := [][]byte{shopConfigPackets}
		expected := map[string]Slice{}
		clock := 1
		var emitSlice func(threadID int, enclosingNames []string)
		emitSlice = func(threadID int, enclosingNames []string) {
			name := rapid.SampledFrom([]string{"draw", "measure", "inflate"}).Draw(t, "name")
			startMs := clock
			pid := threadID / 10 * 10
			packets = append(packets, encodePrintPacket(startMs, threadID, fmt.Sprintf("B|%d|%s %d\n", pid, name, clock)))
			clock += rapid.IntRange(1, 50).Draw(t, "ms")
			for len(enclosingNames) < 3 && rapid.Bool().Draw(t, "has child") {
				emitSlice(threadID, append(enclosingNames, name))
			}
			packets = append(packets, encodePrintPacket(clock, threadID, rapid.SampledFrom([]string{"E", "E|10\n", "E|10|\x00"}).Draw(t, "end")))
			if pid == 10 && !slices.Contains(enclosingNames, name) {
				slice := expected[name]
				ms := float64(clock - startMs)
				expected[name] = Slice{name, slice.Count + 1, slice.TotalMs + ms, max(slice.LongestMs, ms)}
			}
			clock++
		}
		for _, threadID := range append(rapid.SliceOfN(rapid.SampledFrom([]int{10, 11, 20}), 0, 5).Draw(t, "threads"), 10) {
			emitSlice(threadID, nil)
		}
		packets = append(packets, encodePrintPacket(0, 10, "E|10"), encodePrintPacket(2, 10, "C|10|counter|5"), encodePrintPacket(clock, 10, "B|10|never ends"))
		file := slices.Concat(rapid.Permutation(packets).Draw(t, "order")...)
		if rapid.Bool().Draw(t, "is compressed") {
			file = encodeDeflatedPacket(file)
		}
		got, err := ReadPerfetto(bytes.NewReader(file))
		if err != nil || got.Processes != "shop" || got.Warning != "" || len(got.Slices) != len(expected) {
			t.Fatalf("ReadPerfetto() = %+v, %v, expected the slices %v", got, err, expected)
		}
		for i, slice := range got.Slices {
			if slice != expected[slice.Name] || i > 0 && slice.TotalMs > got.Slices[i-1].TotalMs {
				t.Fatalf("ReadPerfetto() = %+v, expected the slices %v, longest first", got, expected)
			}
		}
	})
}

func TestInvalidOrIncompleteTraceIsReported(t *testing.T) {
	otherProcessPackets := slices.Concat(encodePrintPacket(1, 20, "B|20|Lock contention (owner tid: 4711)"), encodePrintPacket(3, 20, "E|20"))
	for expected, file := range map[string][]byte{
		"slice of any process":           otherProcessPackets,
		"Lock contention (owner tid: N)": otherProcessPackets,
		"the trace has no slices":        slices.Concat(shopConfigPackets, otherProcessPackets),
		"covers only the readable part":  slices.Concat(otherProcessPackets, shopConfigPackets[:9]),
		"the kernel dropped some events": slices.Concat(otherProcessPackets, encodeMessage(1, encodeMessage(1, encodeVarint(3, 1)))),
		"is compressed with zstd":        encodeMessage(1, encodeMessage(133)),
		"is corrupt or truncated":        encodeDeflatedPacket(encodeDeflatedPacket(otherProcessPackets)),
	} {
		summary, err := ReadPerfetto(bytes.NewReader(file))
		if err == nil {
			err = errors.New(summary.Text())
		}
		if !strings.Contains(err.Error(), expected) {
			t.Errorf("ReadPerfetto(): expected output containing %q, got %v", expected, err)
		}
	}
}

func FuzzTraces(f *testing.F) {
	slice := slices.Concat(encodePrintPacket(1, 10, "B|10|draw 7"), encodePrintPacket(3, 10, "E|10"))
	f.Add(slices.Concat(shopConfigPackets, slice))
	f.Add(encodeDeflatedPacket(slice))
	f.Add([]byte(`{"metadata":{"a":[]},"traceEvents":[{"name":"Layout","ph":"X","dur":1500}]}`))
	f.Fuzz(func(t *testing.T, file []byte) {
		summary, err := ReadPerfetto(bytes.NewReader(file))
		if err != nil {
			summary, err = ReadChromium(bytes.NewReader(file))
			if err != nil {
				return
			}
		}
		_, err = json.Marshal(summary)
		if err != nil || slices.ContainsFunc(summary.Slices, func(slice Slice) bool {
			return slice.Count < 1 || slice.LongestMs < 0 || slice.LongestMs > slice.TotalMs
		}) {
			t.Errorf("summary %+v has inconsistent times or does not marshal: %v", summary, err)
		}
	})
}
