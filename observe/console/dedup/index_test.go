package dedup

import (
	"fmt"
	"runtime"
	"testing"
	"time"

	"rnws/observe/timeline"
)

func TestIndexDistinguishesKeysOfOneBucket(t *testing.T) {
	var x index
	for i := range uint64(2 * maxCandidates) {
		x.addEntry(&entry{fingerprint: fingerprint{exactKey: i * bucketCount, headlineKey: i * bucketCount}})
	}
	lastEntry := x.entries[len(x.entries)-1]
	if got, _ := x.findBest(lastEntry.headlineKey, time.Time{}, func(fingerprint) float64 { return 1 }); got != lastEntry {
		t.Errorf("findBest() = %+v, expected %+v", got, lastEntry)
	}
	for _, expected := range []*entry{lastEntry, nil} {
		if got := x.takeExact(lastEntry.fingerprint, time.Time{}); got != expected {
			t.Errorf("takeExact() = %+v, expected %+v", got, expected)
		}
	}
}

func TestFullIndexIsWithinMemoryLimit(t *testing.T) {
	const maxBytesPerEntry = 180
	readHeapBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	initialBytes := readHeapBytes()
	var x index
	for i := range maxEntries {
		x.addEntry(&entry{fingerprint: newFingerprint(newMessage(timeline.Info, fmt.Sprint("line ", i)))})
	}
	x.ensureBuckets()
	if bytesPerEntry := (readHeapBytes() - initialBytes) / maxEntries; bytesPerEntry > maxBytesPerEntry {
		t.Errorf("the index has %d bytes per entry, expected at most %d", bytesPerEntry, maxBytesPerEntry)
	}
	runtime.KeepAlive(&x)
}
