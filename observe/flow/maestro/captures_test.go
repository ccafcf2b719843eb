//go:build tools

package maestro

import (
	"os"
	"path/filepath"
	"testing"
)

func TestLoadPublishedFlows(t *testing.T) {
	files, _ := filepath.Glob(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), "maestro", "*.yaml"))
	if len(files) == 0 {
		t.Fatal("RNWS_TEST_CAPTURES contains no maestro/*.yaml files")
	}
	for _, file := range files {
		bundle := Load(file)
		for _, problem := range bundle.Problems {
			if !problem.IsMissing {
				t.Error(problem.Format(""))
			}
		}
		if len(bundle.Steps) < 5 {
			t.Errorf("%s: got %d steps, expected at least 5", file, len(bundle.Steps))
		}
	}
}
