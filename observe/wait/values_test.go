package wait

import "testing"

func TestLiteralMatchesJSONOrText(t *testing.T) {
	for _, testCase := range []struct {
		expectedLiteral literal
		value           string
		isMatch         bool
	}{
		{"", `""`, true}, {"", `"text"`, false}, {"", `[]`, false}, {"", `null`, false},
		{"2", `2.0`, true}, {"2", `"2"`, true}, {`"2"`, `2`, false}, {"ada", `"ada"`, true}, {"ada", `"Ada"`, false},
		{`{"a":1,"b":[2]}`, `{"b":[2],"a":1}`, true}, {"null", `{}`, false}, {"false", `false`, true},
	} {
		if got := testCase.expectedLiteral.matchesValue([]byte(testCase.value)); got != testCase.isMatch {
			t.Errorf("literal(%q).matchesValue(%s) = %v, expected %v", testCase.expectedLiteral, testCase.value, got, testCase.isMatch)
		}
	}
}

func TestNilLiteralMatchesTruthyValues(t *testing.T) {
	for value, expected := range map[string]bool{`[]`: true, `0`: false, `""`: false, `null`: false} {
		if got := (*literal)(nil).matchesValue([]byte(value)); got != expected {
			t.Errorf("matchesValue(%s) with a nil literal = %v, expected %v", value, got, expected)
		}
	}
}
