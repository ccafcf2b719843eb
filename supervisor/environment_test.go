package supervisor

import (
	"testing"

	"rnws/supervisor/operations"
)

func TestEnvironmentImplementsEveryHandlerInterface(t *testing.T) {
	for _, operation := range operations.All {
		if !operation.AcceptsEnv(&environment{}) {
			t.Errorf("environment does not implement the env interface of operation %q", operation.Name)
		}
	}
}
