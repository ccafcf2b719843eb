package errorlog

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/observe/timeline"
)

const bundleURL = "http://10.0.2.2:8081/src/index.bundle//&platform=ios&dev=true"

func TestParseReportHandlesEachErrorFormat(t *testing.T) {
	formatFrame := func(name string) string { return `\n    at ` + name + " (" + bundleURL + ":1:2)" }
	unescapeNewlines := func(text string) string { return strings.ReplaceAll(text, `\n`, "\n") }
	for text, expected := range map[string]string{
		unescapeNewlines("Failed: Error: no" + formatFrame("pay")):               "logged|Failed: Error: no|pay|",
		unescapeNewlines("[runtime not ready]: Error: no" + formatFrame("boot")): "uncaught|[runtime not ready]: Error: no|boot|",
		unescapeNewlines("Uncaught (in promise) Error: no" + formatFrame("pay")): "rejection|Error: no|pay|",
		`Failed: {"error":"denied"}`:                                             `logged|Failed: {"error":"denied"}||`,
		`{"error":"Error: Uncaught (in promise, id: 2): 7","cause":7}`:           "rejection|7||",
		`{"error":"Error: Uncaught (in promise, id: 0): no` + formatFrame("tracker") + `","cause":{"error":"Error: no` + formatFrame("pay") + `"}}`: "rejection|Error: no|pay|",
		`{"error":"Error: no` + formatFrame("Row") + `","componentStack":"` + formatFrame("List") + `","isComponentError":true}`:                    "render|Error: no|Row|List",
	} {
		report := parseReport(timeline.Event{Text: text})
		got := []string{string(report.Type), report.message, "", ""}
		if len(report.stack) > 0 {
			got[2] = report.stack[0].Function
		}
		if len(report.components) > 0 {
			got[3] = report.components[0].Function
		}
		if strings.Join(got, "|") != expected {
			t.Errorf("parseReport(%q) = %q, expected %q", text, got, expected)
		}
	}
}

func TestShorteningChangesOnlyBundleURLs(t *testing.T) {
	if got := shortenBundleURLs("at f (" + bundleURL + ":1:2)"); got != "at f (index.bundle:1:2)" {
		t.Errorf("shortenBundleURLs = %q, expected %q", got, "at f (index.bundle:1:2)")
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`(http://|\.bundle|[a/?: \n])*`).Draw(t, "text")
		if got := shortenBundleURLs(text); got != text {
			t.Fatalf("shortenBundleURLs(%q) = %q, expected it unchanged", text, got)
		}
	})
}
