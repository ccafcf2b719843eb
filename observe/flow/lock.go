package flow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/flow/maestro"
)

// Lock is `rnws flow lock`.
var Lock = op.Define(newRunSpec("lock", op.Spec{
	Summary:  "Run a flow and, if it passes, add it to the suite",
	Hint:     "adds to the suite",
	Examples: []string{"rnws flow lock login"},
	Timeout:  flowTimeout + time.Minute,
	Help: "Runs the flow once. If it passes, it is copied with its subflows, scripts and images to .rnws/e2e/ID, with their hash and " +
		"the commit. Commit that directory, or delete the directory to unlock the flow.",
}), runLock)

const manifestFileName = "lock.json"

// lockManifest is the content of lock.json.
type lockManifest struct {
	ID     string    `json:"id"`
	Flow   string    `json:"flow"` // the file to run, relative to the manifest's directory
	Hash   string    `json:"hash"`
	Commit string    `json:"commit"`
	Time   time.Time `json:"time"`
}

func getLocksDirectory(root string) string { return filepath.Join(root, ".rnws", "e2e") }

func getLockDirectory(root, id string) string {
	return filepath.Join(getLocksDirectory(root), strings.ReplaceAll(id, "/", "--"))
}

func readManifest(dir string) (manifest lockManifest, err error) {
	text, err := maestro.ReadText(filepath.Join(dir, manifestFileName))
	if err == nil {
		err = json.Unmarshal([]byte(text), &manifest)
	}
	return manifest, err
}

// LockResult is the output of Lock.
type LockResult struct {
	RunResult
	Directory string `json:"folder,omitempty" redact:"-"`
	Hash      string `json:"hash,omitempty"`
}

// Text returns the run's result and the directory of the locked copy.
func (r LockResult) Text() string {
	if r.Directory == "" {
		return "not locked: " + r.RunResult.Text()
	}
	return r.RunResult.Text() + "\nlocked in " + r.Directory
}

func runLock(ctx context.Context, env DeviceEnv, in struct {
	flowInput
	parametersInput
	Replace bool `json:"replace" help:"replace the flow that is locked under this id"`
},
) (LockResult, error) {
	project := env.Project()
	flow, err := openFlow(project.Root, env.Caller(), in.Flow)
	if err != nil {
		return LockResult{}, err
	}
	dir := getLockDirectory(project.Root, flow.id)
	switch _, err := os.Lstat(dir); {
	case flow.HasTag("deprecated"):
		return LockResult{}, apierror.InvalidInput.New("%s is deprecated", flow.id).WithNext("remove the tag deprecated from the flow's header")
	case filepath.Dir(dir) != getLocksDirectory(project.Root) || strings.HasPrefix(filepath.Base(dir), "."):
		return LockResult{}, apierror.InvalidInput.New("%q is not a valid id for a locked flow", flow.id).WithNext("rename the flow file")
	case err == nil && !in.Replace:
		return LockResult{}, apierror.InvalidInput.New("%s is already locked", flow.id).WithNext("rnws flow lock %s --replace", apierror.QuoteShellArg(in.Flow))
	}
	flowResult, err := runSingleFlow(ctx, env, flow, in.parametersInput)
	if err != nil || flowResult.Outcome != Passed {
		return LockResult{RunResult: flowResult}, err
	}
	return LockResult{RunResult: flowResult, Directory: dir, Hash: flow.Hash()}, writeLockedCopy(flow, dir, project.Commit)
}

// writeLockedCopy copies flow to dir. It writes the texts that were run, since the files may have changed since.
func writeLockedCopy(flow loadedFlow, dir, commit string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	stagingDirectory, err := os.MkdirTemp(filepath.Dir(dir), ".locking-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stagingDirectory)
	copyDirectory := filepath.Join(stagingDirectory, "new")
	commonDirectory := flow.FindCommonDirectory()
	manifest := lockManifest{ID: flow.id, Flow: maestro.ShortenPath(commonDirectory, flow.File), Hash: flow.Hash(), Commit: commit, Time: time.Now().UTC().Truncate(time.Second)}
	manifestJSON, _ := json.MarshalIndent(manifest, "", "  ") // cannot fail: only strings and a time
	files := map[string]string{manifestFileName: string(manifestJSON) + "\n"}
	for path, text := range flow.Texts {
		files[maestro.ShortenPath(commonDirectory, path)] = text
	}
	for name, text := range files {
		path := filepath.Join(copyDirectory, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			return err
		}
	}
	for path := range flow.Assets { // loadLockedCopy detects an asset that changed after the run
		if err := copyFile(path, filepath.Join(copyDirectory, maestro.ShortenPath(commonDirectory, path))); err != nil {
			return err
		}
	}
	_, reason := loadLockedCopy(copyDirectory)
	if reason != "" {
		return ErrInvalid.New("the locked copy of %s is not self-contained: %s", flow.id, reason).WithNext("reference its subflows and scripts by relative paths")
	}
	if err := os.Rename(dir, filepath.Join(stagingDirectory, "old")); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Rename(copyDirectory, dir)
}

func copyFile(source, destination string) error {
	file, err := os.Open(source)
	if err != nil {
		return err
	}
	defer file.Close()
	return errors.Join(os.MkdirAll(filepath.Dir(destination), 0o755), atomic.WriteFile(destination, file), os.Chmod(destination, 0o644))
}

// loadLockedCopy loads the locked flow in dir. reason is non-empty if the flow does not match its manifest.
func loadLockedCopy(dir string) (flow loadedFlow, reason string) {
	manifest, err := readManifest(dir)
	flow.id = filepath.Base(dir)
	if err != nil {
		return flow, fmt.Sprintf("its %s cannot be read: %v", manifestFileName, err)
	}
	if manifest.ID != "" {
		flow.id = manifest.ID
	}
	flow.Bundle = maestro.Load(filepath.Join(dir, filepath.FromSlash(manifest.Flow)))
	switch {
	case len(flow.Problems) > 0:
		return flow, flow.Problems[0].Format(dir)
	case flow.Hash() != manifest.Hash:
		return flow, "its files do not match the hash in lock.json; restore them, or lock the flow again"
	default:
		return flow, ""
	}
}
