package envlist

import "testing"

func TestCompleteMacPathKeepsPrecedence(t *testing.T) {
	for searchPath, expected := range map[string]string{
		"":                         "/usr/bin:/bin:/usr/sbin:/sbin:/opt/homebrew/bin:/usr/local/bin",
		"/own:/usr/local/bin:/bin": "/own:/usr/local/bin:/bin:/usr/bin:/usr/sbin:/sbin:/opt/homebrew/bin",
	} {
		actual := CompleteMacPath(searchPath)
		if actual != expected {
			t.Errorf("CompleteMacPath(%q) = %q, expected %q", searchPath, actual, expected)
		}
	}
}
