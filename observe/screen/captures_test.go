//go:build tools

package screen

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
)

func readCapture(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestParseDumpOfCapturedScreens(t *testing.T) {
	for _, testCase := range []struct {
		name, button, omittedText string
		state                     State
		fieldCount, maxBytes      int
	}{
		{"uiautomator/expo-go-login-testids.xml", "Sign In", "you@email.com", Content, 2, 2000},
		{"uiautomator/japanese-multiline-desc.xml", "検索 タブ: 2/5", "android:id", Content, 0, 2000},
		{"uiautomator/native-map-large.xml", "Saved Homes", "com.zillow", Content, 0, 6000},
		{"uiautomator/rn-settings-testids-hint.xml", "gateway-ops-refresh", "127.0.0.1:8642", Content, 2, 2000},
		{"uiautomator/system-anr-dialog.xml", "aerr_wait", "parentPanel", Failed, 0, 2000},
		{"idb/describe-all-flat.json", "Plus tard", "MINT", Content, 0, 2000},
	} {
		data := readCapture(t, testCase.name)
		snapshot, err := ParseDump(data)
		if err != nil {
			t.Fatal(testCase.name, err)
		}
		text := strings.Join(FormatElements(snapshot.ListVisible(), false), "\n")
		button, err := snapshot.FindUnique(ParseSelector(testCase.button))
		state, _ := snapshot.GetState()
		if state != testCase.state || err != nil || !button.IsPressable || len(snapshot.Filter(isField)) != testCase.fieldCount ||
			len(text) > testCase.maxBytes || strings.Contains(text, testCase.omittedText) {
			t.Errorf("%s: state = %s, button = %v, err = %v, listing of %d bytes:\n%s\nexpected state %s, a pressable button, %d fields, and at most %d bytes without %q", testCase.name, state, button, err, len(text), text, testCase.state, testCase.fieldCount, testCase.maxBytes, testCase.omittedText)
		}
		windowsSnapshot, err := ParseDump([]byte("\ufeff\r\n" + strings.ReplaceAll(string(data), "\n", "\r\n") + "\r\n"))
		if err != nil || !windowsSnapshot.IsSameAs(snapshot) {
			t.Errorf("%s: the snapshot differs with a BOM and CRLF line endings (err = %v), expected an identical snapshot", testCase.name, err)
		}
	}
}

func TestParseDumpRejectsEmptyTree(t *testing.T) {
	if _, err := ParseDump(readCapture(t, "idb/describe-all-empty-sentinel.json")); !errors.Is(err, devices.ErrNoTree) {
		t.Errorf("ParseDump(empty sentinel) error = %v, expected ErrNoTree", err)
	}
}
