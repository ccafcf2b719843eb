package timeline

import (
	"strings"
	"testing"
)

func TestLogsPointToMappedStacks(t *testing.T) {
	for text, expected := range map[string]bool{"Error: failed\n    at f (entry.bundle:10:2)": true, "Error: failed": false} {
		got := LogsResult{Events: []Event{{Labels: Labels{Source: Console, Level: Error}, Text: text}}}.Text()
		if strings.Contains(got, "rnws errors") != expected {
			t.Errorf("Text() = %q; expected a mention of rnws errors: %t", got, expected)
		}
	}
}
