package process

import "testing"

func TestParseLsofNameUnescapes(t *testing.T) {
	got := parseLsofName("p12\nfcwd\nn/apps/caf\\xc3\\xa9 \"1\"\n")
	if got != `/apps/café "1"` {
		t.Errorf("parseLsofName() = %q, expected the unescaped path", got)
	}
}
