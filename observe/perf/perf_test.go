package perf

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/devices/android"
	"rnws/internal/apierror"
)

const unavailableValue = -1

func assertMetrics(t *testing.T, path string, expected map[string]float64) {
	t.Helper()
	report, err := readDumpFile(path)
	if err != nil {
		t.Fatal(err)
	}
	got := map[string]float64{}
	for _, metric := range report.Metrics {
		got[metric.Name] = unavailableValue
		if metric.IsAvailable {
			got[metric.Name] = *metric.Value
		}
	}
	for name, value := range expected {
		if got[name] != value {
			t.Errorf("metric %s = %v, expected %v", name, got[name], value)
		}
	}
}

func writeDumpFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "dump.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestUTF16DumpParsesLikeUTF8(t *testing.T) {
	const dump = "Total frames rendered: 9\nJanky frames: 2 (22%)\nFlags,IntendedVsync,FrameCompleted,\n0,1000000,9000000,\n  TOTAL:  512\n"
	utf16Dump, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(dump, "\n", "\r\n"))
	for _, text := range []string{dump, utf16Dump} {
		assertMetrics(t, writeDumpFile(t, text), map[string]float64{"frames_total": 9, "frames_janky": 2, "frame_time": 8, "memory_pss": 512, "ui_fps": unavailableValue})
	}
	if _, err := readDumpFile(writeDumpFile(t, "unrelated text")); !errors.Is(err, apierror.InvalidInput) {
		t.Errorf("readDumpFile() of unrelated text: error = %v, expected INVALID_INPUT", err)
	}
}

func TestFramesAreParsedInAnyColumnOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		header := rapid.Permutation([]string{"IntendedVsync", "FrameCompleted", "Vsync", "DrawStart"}).Draw(t, "header")
		var text strings.Builder
		text.WriteString("Flags," + strings.Join(header, ",") + ",\n")
		expected := []time.Duration{}
		for i, durationNs := range rapid.SliceOf(rapid.IntRange(-50, 500)).Draw(t, "times") {
			flags := rapid.IntRange(0, 1).Draw(t, "flags")
			vsyncNs := (i + 1) * 1000
			fmt.Fprint(&text, flags, ",")
			for _, name := range header {
				fmt.Fprint(&text, map[string]int{"IntendedVsync": vsyncNs, "FrameCompleted": vsyncNs + durationNs}[name], ",")
			}
			text.WriteString("\n")
			if flags == 0 && durationNs > 0 {
				expected = append(expected, time.Duration(durationNs))
			}
		}
		got := []time.Duration{}
		for _, frame := range android.ParseSample(text.String() + rapid.StringMatching(`[0,x\n]*`).Draw(t, "tail")).Frames {
			got = append(got, frame.Duration)
		}
		if fmt.Sprint(got) != fmt.Sprint(expected) {
			t.Fatalf("frame durations = %v, expected %v", got, expected)
		}
	})
}

func TestCPUTimeIsParsedAfterProcessNameWithParentheses(t *testing.T) {
	if got := android.ParseSample("42 (a) S 1 (b) R 1 1 0 0 -1 7 7 7 7 7 150 50 0 0 20\n").CPU.Value; got != 2 {
		t.Errorf("CPU time = %v s, expected 2", got)
	}
}

func TestIdleTimeIsExcludedFromFrameRate(t *testing.T) {
	var frames []devices.Frame
	for i := range 20 {
		frames = append(frames, devices.Frame{Age: 9*time.Second - time.Duration(i/10)*5*time.Second - time.Duration(i)*20*time.Millisecond, Duration: time.Millisecond})
	}
	if stats := ComputeUIFrameStats(frames, math.MaxInt64, 0); stats.FPS != 50 || stats.FrameCount != 20 {
		t.Errorf("ComputeUIFrameStats() = %+v, expected 20 frames at 50 fps", stats)
	}
	if stats := ComputeUIFrameStats(frames, time.Second, 0); stats != (FrameStats{}) {
		t.Errorf("ComputeUIFrameStats() with maxAge 1s = %+v, expected no frames", stats)
	}
}
