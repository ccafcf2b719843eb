package android

import (
	"encoding/xml"
	"fmt"
	"html"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/devices"
)

func filterLog(app, log string) []devices.LogLine {
	filter := logcatFilter{packageName: app, uid: 10007}
	for line := range strings.Lines(log) {
		if entry, isEntry := parseLogEntry(line); isEntry {
			filter.addEntry(entry)
		}
	}
	return filter.flushMessages(0)
}

func TestMultilineMessageIsJoined(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tag := rapid.StringMatching(`\w{1,12}(:\w{1,5})?`).Draw(t, "tag")
		lines := rapid.SliceOfN(rapid.StringMatching(`[ -~\té]{0,30}`), 1, 5).Draw(t, "lines")
		uid := rapid.SampledFrom([]string{"10007", "1010007", "u0_a7"}).Draw(t, "uid")
		var log strings.Builder
		for _, line := range lines {
			fmt.Fprintf(&log, "   1700000000.000042 %s  81  82 W %-8s: %s\n   1700000000.000043  root   1   1 I init    : x\n", uid, tag, line)
		}
		expected := devices.LogLine{Time: time.UnixMicro(1700000000000042), Level: "warn", Tag: tag, Text: strings.Join(lines, "\n")}
		if got := filterLog("com.a", log.String()); !slices.Equal(got, []devices.LogLine{expected}) {
			t.Fatalf("filterLog(com.a) = %v, expected only that app's complete message", got)
		}
	})
}

func TestCrashesAreMatchedByFullPackageName(t *testing.T) {
	log := `1.000001 1000 6 7 E ActivityManager: ANR in com.a.debug (com.a.debug/.Main)
1.000002 1000 6 7 E ActivityManager: ANR in com.a:worker
1.000009 1000 6 7 E ActivityManager: Reason: busy
1.000010 10050 8 8 E AndroidRuntime: FATAL EXCEPTION: main
1.000010 10050 8 8 E AndroidRuntime: Process: com.ab, PID: 8
`
	got := filterLog("com.a", log)
	if len(got) != 1 || !got[0].IsCrash || got[0].Text != "ANR in com.a:worker\nReason: busy" {
		t.Fatalf("filterLog(com.a) = %v, expected only that app's complete message", got)
	}
}

func TestPositionCountsLinesOfLatestTimestamp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		times := rapid.SliceOfN(rapid.Int64Range(1e15, 1e15+3), 1, 50).Draw(t, "times")
		var position logPosition
		for _, micros := range times {
			position = position.advance(micros)
		}
		maxMicros := slices.Max(times)
		lineCount := len(slices.DeleteFunc(times, func(micros int64) bool { return micros != maxMicros }))
		if position.getMicros() != maxMicros || int(position%positionsPerMicrosecond) != lineCount {
			t.Fatalf("position has time %d and line count %d, expected %d and %d", position.getMicros(), position%positionsPerMicrosecond, maxMicros, lineCount)
		}
	})
}

func TestReplaceDevHostPreservesOtherPreferences(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		valueGenerator := rapid.SampledFrom([]string{"", "$1", "</map>", "<map />", formatDevHost(1), "a\n b"})
		var appElements strings.Builder
		values := rapid.SliceOfN(valueGenerator, 0, 4).Draw(t, "values")
		for i, text := range values {
			fmt.Fprintf(&appElements, "\n    <string name=\"k%d\">%s</string>", i, html.EscapeString(text))
		}
		devHostElement := rapid.SampledFrom([]string{"", "\n    " + formatDevHost(9), "\n    <string name=\"debug_http_host\" />"}).Draw(t, "host")
		originalXML := "<?xml version='1.0' encoding='utf-8' standalone='yes' ?>\n<map>" + appElements.String() + devHostElement + "\n</map>\n"

		editedXML, _ := replaceDevHost(originalXML, formatDevHost(8082))
		var document struct {
			Strings []string `xml:"string"`
		}
		if err := xml.Unmarshal([]byte(editedXML), &document); err != nil || !slices.Equal(document.Strings, append(values, "localhost:8082")) {
			t.Fatalf("the edit lost or changed a value (XML error %v):\n%s", err, editedXML)
		}
		restoredXML, _ := replaceDevHost(editedXML, findDevHost(originalXML))
		if restoredXML != originalXML {
			t.Fatalf("preferences after the undo:\n%s\nexpected:\n%s", restoredXML, originalXML)
		}
	})
}

func TestMainActivityIsPreferredLauncher(t *testing.T) {
	listing := "2 activities found:\n  com.a.b/.MainActivity\n  com.a/leakcanary.Launcher\n  com.a/.MainActivity\n  com.a/.Other\n"
	if got := findLauncherActivity(listing, "com.a"); got != "com.a/.MainActivity" {
		t.Fatalf("findLauncherActivity = %q, expected com.a/.MainActivity", got)
	}
}

func TestHardwareIDRequiresSerialListedByADB(t *testing.T) {
	newAttachedDevice := func(id, hardwareSerial, bootID string) attachedDevice {
		return attachedDevice{Device: devices.Device{ID: id}, hardwareSerial: hardwareSerial, bootID: bootID}
	}
	listing := []attachedDevice{
		newAttachedDevice("R58M1", "R58M1", "a"), newAttachedDevice("192.0.2.7:5555", "R58M1", "a"), newAttachedDevice("192.0.2.8:5555", "R58M1", "b"),
		newAttachedDevice("emulator-5554", "EMULATOR35X", "c"), newAttachedDevice("emulator-5556", "EMULATOR35X", "c"), newAttachedDevice("localhost:5555", "EMULATOR35X", "c"),
		newAttachedDevice("192.0.2.9:5555", "0", "d"), newAttachedDevice("192.0.2.9:5556", "0", "d"),
	}
	expected := map[string]string{
		"R58M1": "R58M1 a", "192.0.2.7:5555": "R58M1 a",
		"emulator-5554": "emulator-5554 c", "emulator-5556": "emulator-5556 c", "localhost:5555": "emulator-5554 c",
	}
	var registry hardwareRegistry
	// In the second listing only the Wi-Fi connection remains, and in the third its probe fails.
	for i, update := range [][]attachedDevice{listing, listing[1:2], {newAttachedDevice("192.0.2.7:5555", "", "")}} {
		registry.recordListing(update)
		got := registry.getSnapshot()
		if !maps.Equal(got, expected) {
			t.Errorf("hardware IDs after listing %d = %q, expected %q", i, got, expected)
		}
	}
}
