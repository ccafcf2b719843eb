package diff

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"rnws/internal/redact"
	"rnws/lifecycle/cache"
	"rnws/locks"
	"rnws/observe/diff/changes"
	"rnws/observe/flow"
	"rnws/workspace"
	"rnws/workspace/budget"
	"rnws/workspace/manifest"
)

// cacheFormat changes whenever a stored baseline is no longer comparable with a new recording.
const cacheFormat = 1

// getCacheDirectory returns the directory of the cached base results, which has one file for each.
func getCacheDirectory(home workspace.Home) string { return home.Path("diff-results") }

// cacheKey contains everything that a base's result is known to depend on.
type cacheKey struct {
	Format         int
	Commit         string
	AppDirectory   string // relative to the worktree
	FlowHash       string
	Parameters     []string
	ElementTimeout time.Duration
	Device         deviceState
	AppHost        string
	Variables      []string // the caller's variables that the configuration or the bundle may read
	EnvFiles       []string // the contents of the worktree's .env files, which the base gets if git ignores them
	Date           string   // an app may display the date, and its backend's data ages
}

// getSecretKey returns a key that exists only in this process. A digest under it does not allow guessing a secret.
var getSecretKey = sync.OnceValue(rand.Text)

// concealSecret returns text, or its keyed digest if it contains a secret.
func concealSecret(redactor *redact.Redactor, text string) string {
	if redactor.Text(text) == text {
		return text
	}
	digest := hmac.New(sha256.New, []byte(getSecretKey()))
	digest.Write([]byte(text))
	return fmt.Sprintf("%x", digest.Sum(nil))
}

// getCachePath returns the file of the base's result for prepared. Its name is a digest of the cacheKey.
func (s *session) getCachePath(prepared flow.Prepared) string {
	project, redactor := s.env.Project(), s.env.Timeline().Redactor()
	key := cacheKey{
		Format: cacheFormat, Commit: s.base.Commit, AppDirectory: strings.TrimPrefix(project.Root, project.Worktree), FlowHash: prepared.Hash(),
		ElementTimeout: s.elementTimeout, Device: s.device, AppHost: string(s.env.Binding().App().Host), Date: time.Now().Format(time.DateOnly),
	}
	for name, value := range prepared.ParameterValues {
		key.Parameters = append(key.Parameters, concealSecret(redactor, name+"="+value))
	}
	slices.Sort(key.Parameters)
	for _, entry := range slices.Sorted(slices.Values(cache.FilterBuildVariables(project, s.env.Caller().Environ))) {
		key.Variables = append(key.Variables, concealSecret(redactor, entry))
	}
	key.Device.Mocks = slices.Clone(key.Device.Mocks)
	for index, mock := range key.Device.Mocks {
		key.Device.Mocks[index].URL = concealSecret(redactor, mock.URL)
		key.Device.Mocks[index].Body = concealSecret(redactor, mock.Body)
	}
	key.EnvFiles = slices.Concat(readEnvFiles(project.Worktree), readEnvFiles(project.Root))
	data, _ := json.Marshal(key) // cannot fail: the key contains only strings and finite numbers
	return filepath.Join(getCacheDirectory(s.env.Home()), fmt.Sprintf("%x.json", sha256.Sum256(data)))
}

func readEnvFiles(directory string) (contents []string) {
	entries, _ := os.ReadDir(directory) // the project was just read from this directory
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".env") {
			continue
		}
		if text, err := manifest.ReadText(filepath.Join(directory, entry.Name())); err == nil {
			contents = append(contents, entry.Name()+"\n"+string(text))
		}
	}
	return contents
}

// loadBaseline returns nil if the file at path is missing or corrupt.
func loadBaseline(path string) *changes.Baseline {
	baseline, err := locks.ReadRecord[changes.Baseline](path)
	if err != nil || len(baseline.First.Checkpoints) == 0 {
		return nil
	}
	_ = os.Chtimes(path, time.Now(), time.Now()) // on failure, the result is only evicted earlier
	return &baseline
}

// ListCacheEntries returns the cached base results.
func ListCacheEntries(home workspace.Home) (entries []budget.Entry) {
	files, _ := os.ReadDir(getCacheDirectory(home)) // the directory does not exist until the first result
	for _, file := range files {
		path := filepath.Join(getCacheDirectory(home), file.Name())
		if info, err := file.Info(); err == nil {
			entries = append(entries, budget.Entry{
				Path: path, Description: "a cached base result of a diff", LastUseTime: info.ModTime(),
				Evict: func(context.Context) error { return locks.RemoveFile(path) },
			})
		}
	}
	return entries
}
