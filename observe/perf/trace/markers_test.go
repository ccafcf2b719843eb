package trace

import (
	"bytes"
	"slices"
	"testing"
)

func TestSlicesAreSummedAcrossMarkerBlocks(t *testing.T) {
	for _, sliceCount := range []int{blockSize / 2, blockSize + 1} {
		var packets [][]byte
		for i := range sliceCount {
			packets = append(packets, encodePrintPacket(10*i, 10, "B|10|draw"), encodePrintPacket(10*i+3, 10, "E|10"))
		}
		slices.Reverse(packets)
		got, err := ReadPerfetto(bytes.NewReader(slices.Concat(packets...)))
		if expected := []Slice{{"draw", sliceCount, float64(3 * sliceCount), 3}}; err != nil || !slices.Equal(got.Slices, expected) {
			t.Errorf("ReadPerfetto() = %v, %v, expected the slices %v", got, err, expected)
		}
	}
}
