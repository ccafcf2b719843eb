package project

import (
	"os"
	"path/filepath"
	"time"
)

// GetArtifactDir returns the artifact directory of the project whose state is in stateDir.
func GetArtifactDir(stateDir string) string { return filepath.Join(stateDir, "artifacts") }

// NewArtifact creates an empty artifact file. Its name is a timestamp followed by pattern, in which * is replaced by a
// random string.
func (p *Project) NewArtifact(pattern string) (*os.File, error) {
	if err := os.MkdirAll(GetArtifactDir(p.stateDir), 0o700); err != nil {
		return nil, err
	}
	return os.CreateTemp(GetArtifactDir(p.stateDir), time.Now().Format("20060102-150405-")+pattern)
}
