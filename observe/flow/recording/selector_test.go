package recording

import (
	"maps"
	"testing"

	"rnws/observe/screen"
)

func TestSelectorPrefersUniqueNameToSharedTestID(t *testing.T) {
	for _, testCase := range []struct {
		text         string
		isNameUnique bool
		expected     yamlFields
	}{
		{"Save", true, yamlFields{"text": "Save"}},
		{"Save", false, yamlFields{"id": "button", "index": 1}},
		{"[redacted]", true, yamlFields{"id": "button", "index": 1}},
	} {
		actual := buildSelector(&screen.ElementDescriptor{TestID: "button", Text: testCase.text, MatchCount: 3, Index: 1, IsNameUnique: testCase.isNameUnique})
		if !maps.Equal(actual, testCase.expected) {
			t.Errorf("buildSelector(%+v) = %v, expected %v", testCase, actual, testCase.expected)
		}
	}
}
