package cache

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"rnws/internal/syncutil"
	"rnws/locks"
)

//go:embed hook/*.cjs
var hookFiles embed.FS

const (
	// evaluationTimeout bounds the wait after Metro is ready. The evaluation begins earlier, and is usually complete.
	evaluationTimeout      = 10 * time.Second
	evaluationPollInterval = 10 * time.Millisecond
)

var errEvaluationPending = errors.New("the evaluation of the Babel config did not finish")

// evaluation is the Evaluation type of hook/inputs.cjs: digests of the Babel and Metro config that a running Metro
// evaluated.
type evaluation struct {
	Digests map[string]string `json:"digests"`
	Files   []string          `json:"files"`
	Reason  string            `json:"reason"`
}

func getHookDir(tempDir string) string { return filepath.Join(tempDir, "rnws-cache-hook") }

// GetHookPath returns the module that the preload calls with Metro's evaluated config.
func GetHookPath(tempDir string) string { return filepath.Join(getHookDir(tempDir), "index.cjs") }

// writeHook writes the hook's modules and the Context type of hook/index.cjs.
func writeHook(tempDir, worktree string) error {
	modules, _ := fs.Sub(hookFiles, "hook") // the path is valid
	if err := os.CopyFS(getHookDir(tempDir), modules); err != nil {
		return err
	}
	return locks.WriteRecord(filepath.Join(getHookDir(tempDir), "context.json"), map[string]string{
		"worktree": worktree, "cacheDirectory": GetEntriesDir(tempDir), "workletsDirectory": getWorkletsDir(tempDir),
	})
}

// readEvaluation reads the evaluation that the hook wrote for the latest start. It returns an error if the evaluation
// prevents seeding.
func readEvaluation(tempDir string) (evaluation, error) {
	serverMarkers, _ := os.ReadFile(filepath.Join(getHookDir(tempDir), "servers")) // one byte per Metro server
	switch {
	case len(serverMarkers) == 0:
		return evaluation{}, errors.New("the Metro config was not evaluated under rnws's preload")
	case len(serverMarkers) > 1:
		return evaluation{}, fmt.Errorf("the start command created %d Metro servers, whose configs may differ", len(serverMarkers))
	}
	result, err := locks.ReadRecord[evaluation](filepath.Join(getHookDir(tempDir), "evaluation.json"))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return evaluation{}, errEvaluationPending
	case result.Reason != "":
		return evaluation{}, errors.New(result.Reason)
	}
	return result, err
}

func waitForEvaluation(ctx context.Context, tempDir string) (evaluation, error) {
	ctx, cancel := context.WithTimeout(ctx, evaluationTimeout)
	defer cancel()
	for {
		result, err := readEvaluation(tempDir)
		if !errors.Is(err, errEvaluationPending) || syncutil.Sleep(ctx, evaluationPollInterval) != nil {
			return result, err
		}
	}
}

// isModifiedAfter reports whether a file that the config read was removed, or modified after startTime.
func (e evaluation) isModifiedAfter(startTime time.Time) bool {
	for _, file := range e.Files {
		if info, err := os.Stat(file); err != nil || info.ModTime().After(startTime) {
			return true
		}
	}
	return false
}
