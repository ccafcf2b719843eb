//go:build tools

package profile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/internal/op"
	"rnws/observe/perf/heap"
)

type capturesEnv struct{}

func (capturesEnv) Caller() op.Caller { return op.Caller{Dir: os.Getenv("RNWS_TEST_CAPTURES")} }

func mustShow(t *testing.T, file string) Result {
	result, err := runShow(t.Context(), capturesEnv{}, showInput{File: filepath.FromSlash(file)})
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestShowRanksCapturedHermesProfiles(t *testing.T) {
	for file, expected := range map[string]struct {
		sampleCount int
		topFunction string
	}{
		"../hermes-transcripts/small.cpuprofile":  {80, "hot index.bundle:21:1"},
		"cpuprofile/hermes-fib25.cpuprofile":      {13, "fib test.js:7:13"},
		"cpuprofile/hermes-rn-android.cpuprofile": {151, "[Native] dateNow native"},
	} {
		if got := mustShow(t, file).CPU; got.SampleCount != expected.sampleCount || got.Functions[0].String() != expected.topFunction || got.Functions[0].TotalMs > got.DurationMs {
			t.Errorf("%s: expected %+v, got:\n%s", file, expected, got.Text())
		}
	}
	// The transcript runs work(500), which spends its time in hot.
	if got := mustShow(t, "../hermes-transcripts/small.cpuprofile").CPU; got.BusyMs < 480 || got.BusyMs > 520 || strings.Count(got.Text(), " hot ") != 1 {
		t.Errorf("expected about 500 busy ms and one row for hot, got:\n%s", got.Text())
	}
}

func TestShowSummarizesCapturedHermesSnapshot(t *testing.T) {
	got := mustShow(t, "../hermes-transcripts/small.heapsnapshot").Heap
	if got.Objects != 4412 || got.Bytes != 220027 || !slices.Contains(got.Largest, heap.Class{Name: "Leaky", Count: 101, Bytes: 4040}) {
		t.Errorf("expected 4412 objects of 220027 bytes, including 101 Leaky, got:\n%s", got.Text())
	}
}
