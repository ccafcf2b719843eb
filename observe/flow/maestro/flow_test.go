package maestro

import "testing"

func TestMediaAndRequestsChangeState(t *testing.T) {
	const request = "- evalScript: ${http.post('http://localhost/reset')}"
	for text, expected := range map[string]bool{
		testHeader + "- assertVisible: http.example": false,
		testHeader + "- addMedia: [a.png]":           true,
		testHeader + request:                         true,
		testHeader + "- runScript: seed.js":          true,
		"tags: [read-only]\n" + testHeader + request: false,
	} {
		bundle := writeAndLoad(t, t.TempDir(), "flow.yaml", text, "a.png", "", "seed.js", "http.get(URL)")
		if got := bundle.ChangesState(); got != expected {
			t.Errorf("flow %q: ChangesState() = %t, expected %t", text, got, expected)
		}
	}
}
