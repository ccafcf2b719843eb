package budget

import (
	"context"
	"crypto/rand"
	"os"
	"testing"

	"rnws/locks"
	"rnws/workspace"
)

func TestEntryInUseDoesNotDisplaceMoreValuableEntry(t *testing.T) {
	home := workspace.Home(t.TempDir())
	if err := os.WriteFile(home.Path("config.json"), []byte(`{"budgets": {"stateMegabytes": 3}}`), 0o600); err != nil {
		t.Fatal(err)
	}
	newEntry := func(name string, isInUse bool) Entry {
		content := make([]byte, 2_000_000)
		rand.Read(content) // no file system can compress it
		path := home.Path(name)
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		return Entry{Path: path, Evict: func(context.Context) error {
			if isInUse {
				return ErrInUse
			}
			return os.Remove(path)
		}}
	}
	checkout, cache, artifact := newEntry("checkout", true), newEntry("cache", false), newEntry("artifact", false)

	limiter := NewSizeLimiter(home)
	evictions, err := limiter.Enforce(t.Context(), func() [][]Entry { return [][]Entry{{checkout}, {cache}, {artifact}} }, false)
	if err != nil || len(evictions) != 1 || evictions[0].Path != cache.Path || !locks.FileExists(artifact.Path) {
		t.Errorf("Enforce() = %+v, %v, expected only the eviction of %s", evictions, err, cache.Path)
	}
	if limiter.GetWarning() != "" {
		t.Errorf("warning = %q, expected none", limiter.GetWarning())
	}
}
