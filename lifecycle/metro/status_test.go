package metro

import "testing"

func TestMatchesDirectoryForEachCLIEncoding(t *testing.T) {
	for _, testCase := range []struct {
		header, dir string
		expected    bool
	}{
		{"/my%20app%20%C3%A9%20#1%25", "/my app é #1%", true},
		{"/my%20app%20%C3%A9%20", "/my app é #1%", true},
		{"/100%%20a+b%41", "/100% a+b%41", true},
		{"/caf\xe9", "/café", true},
		{"", "/app", true},
		{"/app", "/app2", false},
		{"/app", "/app/example", false},
		{"/app#2", "/app", false},
	} {
		got := (Status{RootHeader: testCase.header}).MatchesDirectory(testCase.dir)
		if got != testCase.expected {
			t.Errorf("header %q: MatchesDirectory(%q) = %v, expected %v", testCase.header, testCase.dir, got, testCase.expected)
		}
	}
}
