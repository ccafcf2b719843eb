package ios

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestClearContainerRejectsOtherDirectories(t *testing.T) {
	for directory, isContainer := range map[string]bool{"Containers/Data/Application/1F": true, "Users/someone": false} {
		containerPath := filepath.Join(t.TempDir(), directory)
		file := filepath.Join(containerPath, "Documents", "notes")
		if err := errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
		err := clearContainer(containerPath)
		if _, statErr := os.Stat(file); (err == nil) != isContainer || (statErr != nil) != isContainer {
			t.Errorf("clearContainer(%s) = %v, stat error = %v; expected the file deleted: %t", directory, err, statErr, isContainer)
		}
	}
}
