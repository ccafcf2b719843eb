//go:build tools

package android

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rnws/devices/adb"
	"rnws/test/require"
)

func readCapture(t *testing.T, name string) string {
	text, err := os.ReadFile(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), name+".txt"))
	require.NoError(t, err)
	return string(text)
}

func TestCapturedCrashesMatchOnlyTheirApp(t *testing.T) {
	// The captures have dates instead of epoch times, and most have no UID column.
	timestampPattern := regexp.MustCompile(`(?m)^\d\d-\d\d \d\d:\d\d:(\d\d\.\d+)(?: +\d+)?( +\d+ +\d+ [A-Z] )`)
	for name, app := range map[string]string{
		"anr-expo-go-uid-column":    "host.exp.exponent",
		"anr-threadtime":            "com.zxs.app",
		"fatal-expo-devlauncher":    "com.example.YuvaUpdate",
		"fatal-other-app-asynctask": "com.xiaomi.calendar",
	} {
		log := timestampPattern.ReplaceAllString(readCapture(t, "logcat/"+name), "17000000$1 1000$2")
		got := filterLog(app, log)
		if len(got) != 1 || !got[0].IsCrash || strings.Count(got[0].Text, "\n")+1 != strings.Count(log, " E A") {
			t.Errorf("%s: filterLog(%s) = %v, expected one complete crash report", name, app, got)
		}
		if got := filterLog("com.example", log); len(got) != 0 {
			t.Errorf("%s: filterLog(com.example) = %v, expected no messages", name, got)
		}
	}
}

func TestCapturedActivities(t *testing.T) {
	for name, expected := range map[string]string{"api28-tail-excerpt": "com.android.contacts", "mediatek-shade-over-camera": "com.mediatek.camera"} {
		if got := parseResumedApps(readCapture(t, "activity/"+name)); !slices.Equal(slices.Compact(got), []string{expected}) {
			t.Errorf("%s: parseResumedApps = %v, expected only %s", name, got, expected)
		}
	}
}

func TestCapturedStarts(t *testing.T) {
	for name, expectedError := range map[string]bool{"cold-imgapp": false, "cold-rn-deeplink": false, "error-type-3": true} {
		if got := parseStartError(adb.Result{Stdout: readCapture(t, "am-start/"+name)}); (got != "") != expectedError {
			t.Errorf("%s: parseStartError = %q, expected an error: %t", name, got, expectedError)
		}
	}
}
