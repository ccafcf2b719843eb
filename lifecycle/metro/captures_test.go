//go:build tools

package metro

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestParseTargetsOfCapturedLists(t *testing.T) {
	for file, expected := range map[string]string{
		"expo-2025-01-reanimated-4-targets.json": "com.example.shikshasetu.development 1 false;com.example.shikshasetu.development 2 false;",
		"expo-go-multiple-debuggers.json":        "host.exp.exponent 1 true;",
		"expo-go-sdk49-first-entry.json":         "host.exp.exponent 4 false;",
		"rn-macos-0.83.json":                     "com.example.focus.rnprof 1 false;",
	} {
		body, err := os.ReadFile(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), "metro-json-list", file))
		if err != nil {
			t.Fatal(err)
		}
		targets, err := ParseTargets(body)
		var got strings.Builder
		for _, target := range targets {
			fmt.Fprintf(&got, "%s %d %v;", target.AppID, target.Page, target.SupportsMultipleDebuggers)
		}
		if err != nil || got.String() != expected {
			t.Errorf("ParseTargets(%s) = %s, %v; expected %s", file, &got, err, expected)
		}
	}
}
