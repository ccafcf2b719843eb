package metro

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"rnws/internal/syncutil"
)

// ErrNotServed is returned for a snapshot or a require.context that this Metro process does not have.
var ErrNotServed = errors.New("the running Metro did not serve this code")

// Snapshot describes a bundle as Metro served it. Only a Metro with rnws's preload has snapshots.
type Snapshot struct {
	MetroStartMilliseconds int64 `json:"startTime"`
	// Hashes maps each module name to the hexadecimal SHA-1 of the file's content or of the require.context's member
	// list.
	Hashes map[string]string
}

// FetchSnapshot returns the snapshot whose id is stamped on a bundle.
func (c Client) FetchSnapshot(ctx context.Context, id string) (snapshot Snapshot, err error) {
	err = c.getPreloadJSON(ctx, "/rnws/snapshot?id="+url.QueryEscape(id), &snapshot)
	return snapshot, err
}

// FetchContextHash returns the hash that the require.context module name will have after Metro has processed the
// current content of its directory.
func (c Client) FetchContextHash(ctx context.Context, name string) (string, error) {
	var result struct{ Hash string }
	err := c.getPreloadJSON(ctx, "/rnws/context?name="+url.QueryEscape(name), &result)
	return result.Hash, err
}

func (c Client) getPreloadJSON(ctx context.Context, path string, result any) error {
	response, err := c.Get(ctx, path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !hasPreload(response) {
		return ErrNotServed
	}
	return json.NewDecoder(io.LimitReader(response.Body, MaxMessageBytes)).Decode(result)
}

// Get sends a request that the preload recognizes as rnws's own. The caller closes the response's body.
func (c Client) Get(ctx context.Context, path string) (*http.Response, error) {
	return c.Do(ctx, http.MethodGet, path, http.Header{"User-Agent": {UserAgent}}, nil)
}

func hasPreload(response *http.Response) bool { return response.Header.Get("X-Rnws-Preload") != "" }

// GetSnapshotID returns the id of the snapshot whose source map the response has, or "".
func GetSnapshotID(response *http.Response) string { return response.Header.Get("X-Rnws-Snapshot") }

// ServerKind identifies the type of server on a Metro's port.
type ServerKind int

// Values of ServerKind.
const (
	OtherBundler ServerKind = iota + 1 // responds to /status like Metro; for example Re.Pack
	PlainMetro
	PreloadedMetro // runs rnws's preload
)

// DetectServerKind requests the source map of a nonexistent entry file. Metro rejects that request with its own JSON
// error format before it starts a build.
func (c Client) DetectServerKind(ctx context.Context) (ServerKind, error) {
	response, err := c.Get(ctx, "/rnws-missing-entry.map")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if hasPreload(response) {
		return PreloadedMetro, nil
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxMessageBytes))
	if err != nil {
		return 0, fmt.Errorf("read the response of %s: %w", c.Addr, err)
	}
	var failure struct {
		Type   string
		Errors []json.RawMessage
	}
	if json.Unmarshal(body, &failure) == nil && failure.Type != "" && failure.Errors != nil {
		return PlainMetro, nil
	}
	return OtherBundler, nil
}

// WaitForWatcher waits until Metro has processed the files saved just before the call. Its watcher debounces changes
// for about 130 ms and emits no event for that. Each /status response shows that a busy Metro's event loop has run its
// timers.
func (c Client) WaitForWatcher(ctx context.Context) error {
	const requestCount, interval = 4, 80 * time.Millisecond
	for range requestCount {
		if _, err := c.FetchStatus(ctx); err != nil {
			return err
		}
		if err := syncutil.Sleep(ctx, interval); err != nil {
			return err
		}
	}
	return nil
}
