package devices

import (
	"os/exec"
	"strings"
	"testing"
)

func TestDriversDoNotDependOnPersistence(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".", "./android", "./ios", "./web", "./inventory").Output()
	if err != nil {
		t.Fatalf("go list -deps: %v", err)
	}
	for dependency := range strings.FieldsSeq(string(output)) {
		if strings.Contains(dependency, "gorm") || dependency == "rnws/devices/binding" {
			t.Errorf("a driver or the inventory depends on %s", dependency)
		}
	}
}
