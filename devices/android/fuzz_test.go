package android

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzLogcat(f *testing.F) {
	f.Add("1700000000.000001 u0_a7 5 5 E AndroidRuntime: FATAL EXCEPTION: main\n1700000000.000002 u0_a7 5 5 E AndroidRuntime: Process: a.b, PID: 5")
	f.Add("1.5 1000 1 2 I ActivityManager: Start proc 5:a.b/u0a7 for activity\n2.0 10007 5 5 W Tag     : text")
	f.Fuzz(func(t *testing.T, log string) {
		filter := logcatFilter{packageName: "a.b"}
		lineCount := 0
		for text := range strings.Lines(log) {
			if line, ok := parseLogEntry(text); ok {
				filter.addEntry(line)
				lineCount++
			}
		}
		for _, line := range filter.flushMessages(0) {
			lineCount -= strings.Count(line.Text, "\n") + 1
			if lineCount < 0 || line.IsCrash && !strings.Contains(line.Text, "a.b") {
				t.Errorf("message = %+v, expected at most the input's line count and no crash of another app", line)
			}
		}
	})
}

func FuzzWindows(f *testing.F) {
	f.Add("  Window #0 Window{a0 u0 StatusBar}:\n package=ui ty=2000 fl=#8 isReadyForDisplay()=true frame=[0,0][80,6]\n" +
		"mGlobalConfiguration={ 320dpi mMaxBounds=Rect(0, 0 - 80, 160)}")
	f.Fuzz(func(t *testing.T, dump string) {
		screen, ok := parseScreen(dump)
		if _, err := json.Marshal(screen); ok && (err != nil || screen.Width <= 0 || screen.Scale <= 0) {
			t.Errorf("parseScreen = %+v (JSON error %v), expected a positive width and scale", screen, err)
		}
	})
}

func FuzzPreferences(f *testing.F) {
	f.Add(emptyPreferences)
	f.Add("<map>\n    <string name=\"debug_http_host\">a:1</string>\n    <int name=\"n\" value=\"1\" />\n</map>")
	f.Fuzz(func(t *testing.T, preferences string) {
		if updatedPreferences, ok := replaceDevHost(preferences, formatDevHost(8082)); ok && findDevHost(updatedPreferences) != formatDevHost(8082) {
			t.Errorf("replaceDevHost = %q, expected it to contain port 8082", updatedPreferences)
		}
	})
}

func FuzzParseSample(f *testing.F) {
	f.Add("Uptime: 9\nTotal frames rendered: 3\nFlags,IntendedVsync,FrameInterval,FrameStartTime,FrameCompleted,\n0,5,16,20,30,\n TOTAL PSS: 7")
	f.Add("1 (a b) S 0 0 0 0 0 0 0 0 0 0 4 5 \nwlan0: 1 0 0 0 0 0 0 0 2 0 0 0 0 0 0 0")
	f.Fuzz(func(t *testing.T, text string) {
		sample := ParseSample(text)
		if _, err := json.Marshal(sample); err != nil {
			t.Errorf("cannot encode the sample as JSON: %v", err)
		}
		for _, frame := range sample.Frames {
			if frame.Age < 0 || frame.Duration <= 0 {
				t.Errorf("frame = %+v, expected Age >= 0 and Duration > 0", frame)
			}
		}
	})
}
