package errorlog

import (
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
)

func TestErrorReportsALaterEditOfItsCode(t *testing.T) {
	errorTime := time.Now()
	for name, testCase := range map[string]struct {
		device, data string
		expected     bool
	}{
		"of the error's file":   {"phone", `{"files":["src/items.ts"],"age":300}`, true},
		"of a caller":           {"phone", `{"files":["src/theme.ts","app/item.tsx"],"age":300}`, true},
		"of another file":       {"phone", `{"files":["src/theme.ts"],"age":300}`, false},
		"on another device":     {"tablet", `{"files":["src/items.ts"],"age":300}`, false},
		"that caused the error": {"phone", `{"files":["src/items.ts"],"age":1300}`, false},
		"that was not applied":  {"phone", `{"files":[],"age":300}`, false},
	} {
		stack := []sourcemap.Frame{{File: "src/items.ts", IsAppCode: true}, {File: "app/item.tsx", IsAppCode: true}}
		groups := []Group{{LastTime: errorTime, DeviceRef: timeline.DeviceRef{DeviceID: "phone"}, Trace: Trace{Stack: stack}}}
		markEditedGroups(groups, timeline.Event{Time: errorTime.Add(time.Second), Data: []byte(testCase.data)}.WithDevice(devices.Device{ID: testCase.device}))
		for _, text := range []string{groups[0].Headline(), groups[0].formatText(false, false)} {
			if strings.Contains(text, "before the edit of ") != testCase.expected {
				t.Errorf("after an edit %s: text = %q, expected edit mentioned = %v", name, text, testCase.expected)
			}
		}
	}
}
