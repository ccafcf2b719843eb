// Package require has the assertions that end a test on failure.
package require

import "testing"

// NoError ends the test with err unless it is nil.
func NoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
