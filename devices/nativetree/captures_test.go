//go:build tools

package nativetree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
)

func readCapture(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestCapturedDumps(t *testing.T) {
	for name, expected := range map[string]struct {
		nodeCount, pressableCount int
		isSampleNode              func(devices.Node) bool
	}{
		"uiautomator/expo-go-login-testids.xml": {71, 7, func(n devices.Node) bool { return n.TestID == "auth-frame-back-link" }},
		"uiautomator/rn-settings-testids-hint.xml": {72, 8, func(n devices.Node) bool {
			return n.TestID == "gateway-url-input" && n.Value == "http://127.0.0.1:8642"
		}},
		"uiautomator/system-anr-dialog.xml":       {12, 2, func(n devices.Node) bool { return n.Role == "button" && n.Text == "Close app" && n.App == "android" }},
		"uiautomator/native-map-large.xml":        {170, 20, func(n devices.Node) bool { return n.App == "com.zillow.android.zillowmap" }},
		"uiautomator/japanese-multiline-desc.xml": {36, 18, func(n devices.Node) bool { return strings.Contains(n.Label, "\n") }},
		"idb/describe-all-flat.json": {13, 2, func(n devices.Node) bool {
			return n.TestID == "onboarding-bifurcation-creuser" && n.Rect.Center() == devices.Point{X: 201, Y: 557.5}
		}},
	} {
		nodes := mustParse(t, readCapture(t, name))
		pressableNodes := slices.DeleteFunc(slices.Clone(nodes), func(n devices.Node) bool { return !n.IsPressable })
		if len(nodes) != expected.nodeCount || len(pressableNodes) != expected.pressableCount || !slices.ContainsFunc(nodes, expected.isSampleNode) {
			t.Errorf("%s: got %d nodes (%d pressable), expected %d (%d pressable) including the sample node", name, len(nodes), len(pressableNodes), expected.nodeCount, expected.pressableCount)
		}
	}
	if _, err := Parse([]byte(readCapture(t, "idb/describe-all-empty-sentinel.json"))); !errors.Is(err, devices.ErrNoTree) {
		t.Errorf("Parse error for the empty sentinel = %v, expected ErrNoTree", err)
	}
}
