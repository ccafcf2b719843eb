package build

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"pgregory.net/rapid"
)

func TestFindAPKMatchesVariantAndABI(t *testing.T) {
	outputs := fstest.MapFS{
		"free/debug/output-metadata.json": {Data: []byte(`{"applicationId":"a.free","variantName":"freeDebug","elements":[{"outputFile":"free.apk","filters":[]}]}`)},
		"paid/debug/output-metadata.json": {Data: []byte(`{"applicationId":"a.paid","variantName":"paidDebug","elements":[
			{"outputFile":"x86.apk","filters":[{"filterType":"ABI","value":"x86_64"}]},
			{"outputFile":"arm.apk","filters":[{"filterType":"ABI","value":"arm64-v8a"}]}]}`)},
		"broken/output-metadata.json": {Data: []byte("{")},
	}
	for _, testCase := range []struct {
		variant, abis string
		expected      Output
		expectedError string
	}{
		{"FreeDebug", "x86_64", Output{"free/debug/free.apk", "a.free"}, ""},
		{"paidDebug", "arm64-v8a x86_64", Output{"paid/debug/arm.apk", "a.paid"}, ""},
		{"paidDebug", "x86", Output{}, "supports the device"},
		{"debug", "x86", Output{}, "freeDebug, paidDebug"},
	} {
		got, err := findAPK(outputs, testCase.variant, strings.Fields(testCase.abis))
		if got != testCase.expected || (testCase.expectedError != "") != errors.Is(err, ErrFailed) || err != nil && !strings.Contains(err.Error(), testCase.expectedError) {
			t.Errorf("findAPK(%s, %s) = %+v, %v, expected %+v and error %q", testCase.variant, testCase.abis, got, err, testCase.expected, testCase.expectedError)
		}
	}
}

func TestFailureSummaryIgnoresUnrelatedLines(t *testing.T) {
	causes := [][]string{
		{"e: file:///app/Main.kt:3:1 Unresolved reference 'x'."},
		{"/app/Main.java:3: error: cannot find symbol"},
		{"/app/AppDelegate.swift:9:5: error: cannot find 'x' in scope"},
		{"CommandError: No code signing certificates are available"},
		{"* What went wrong:", "SDK location not found.", "* Try:"},
	}
	unrelatedLines := rapid.SliceOfN(rapid.SampledFrom([]string{"> Task :app:preBuild UP-TO-DATE", "w: deprecated", "note: building"}), 0, 200)
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SampledFrom(causes).Draw(t, "cause")
		var summary failureSummary
		for _, lineGroup := range [][]string{unrelatedLines.Draw(t, "before"), lines, unrelatedLines.Draw(t, "after")} {
			for _, line := range lineGroup {
				summary.addLine("stderr", line)
			}
		}
		if got, expected := summary.formatText(), lines[len(lines)/2]; got != expected {
			t.Fatalf("summary = %q, expected %q", got, expected)
		}
	})
}

func TestCheckAPKRejectsAnotherABI(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	path := filepath.Join(t.TempDir(), "app.apk")
	files := fstest.MapFS{"AndroidManifest.xml": {}, "lib/x86_64/libreact.so": {}}
	if err := errors.Join(archive.AddFS(files), archive.Close(), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	for abi, isExpectedValid := range map[string]bool{"x86_64": true, "arm64-v8a": false} {
		if err := checkAPK(path, []string{abi}); (err == nil) != isExpectedValid {
			t.Errorf("checkAPK(%s) = %v, expected valid: %t", abi, err, isExpectedValid)
		}
	}
}
