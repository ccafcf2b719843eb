package android

import (
	"fmt"
	"testing"
)

func TestFrontWindow(t *testing.T) {
	const format = "  Window #0 Window{%[1]s u0 %[1]s}:\n    mDisplayId=0 package=%[1]s\n    mAttrs={ty=BASE_APPLICATION\n      %[2]s\n      pfl=20000}\n    isReadyForDisplay()=true\n"
	for name, testCase := range map[string]struct{ barFlags, appFlags, focusLines, expected string }{
		"flag names":               {"fl=NOT_FOCUSABLE SPLIT_TOUCH", "fl=LAYOUT_IN_SCREEN", "", "app"},
		"prefixed hex":             {"fl=#81840048", "fl=#81910100", "", "app"},
		"bare hex":                 {"fl=81840048", "fl=81910100", "", "app"},
		"bare hex with letters":    {"fl=a184002c", "fl=d10100", "", "app"},
		"unreadable flags":         {"fl=?", "fl=81910100", "", "app"},
		"no readable flags":        {"", "", "", ""},
		"focus overrides flags":    {"fl=0", "", "mCurrentFocus=Window{app u0 app}", "app"},
		"focus on another display": {"fl=0", "fl=0", "mCurrentFocus=Window{other u0 x}\nmCurrentFocus=Window{app u0 app}", "app"},
		"no focus":                 {"fl=8", "fl=0", "mCurrentFocus=null", "app"},
	} {
		dump := fmt.Sprintf(format, "bar", testCase.barFlags) + fmt.Sprintf(format, "app", testCase.appFlags) + testCase.focusLines
		actual := ""
		window := findFrontWindow(parseVisibleWindows(dump), dump)
		if window != nil {
			actual = window.App
		}
		if actual != testCase.expected {
			t.Errorf("%s: expected %q, got %q", name, testCase.expected, actual)
		}
	}
}
