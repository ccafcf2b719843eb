package sourcemap

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"rnws/lifecycle/metro"
)

var errNotFound = errors.New("Metro has no such source map") //nolint:staticcheck // starts with a proper noun

// script identifies a bundle that Metro served. It has no host, because requests always go to the project's Metro,
// regardless of the URL's host.
type script struct {
	path  string // escaped, and without ".bundle"
	query string
	// isUpdate is true for a single module that Fast Refresh sent. All its versions have the same URL.
	isUpdate bool
}

// parseScriptURL also accepts the form in which "//&" replaces "?".
func parseScriptURL(scriptURL string) (script, bool) {
	parsedURL, err := url.Parse(strings.Replace(scriptURL, ".bundle//&", ".bundle?", 1))
	if err != nil || parsedURL.Host == "" {
		return script{}, false
	}
	path, isBundle := strings.CutSuffix(parsedURL.EscapedPath(), ".bundle")
	query := parsedURL.Query()
	query.Del("sourcePaths")   // makes Metro write absolute paths in the source map
	query.Del("resolver.rnws") // getPath adds this parameter to each request
	query.Set("excludeSource", "true")
	return script{path: path, query: query.Encode(), isUpdate: query.Get("shallow") == "true"}, isBundle && query.Has("platform")
}

// IsUpdate reports whether a script's URL is that of a module from Fast Refresh.
func IsUpdate(scriptURL string) bool {
	bundleScript, ok := parseScriptURL(scriptURL)
	return ok && bundleScript.isUpdate
}

// getPath returns the request path for the script's ".bundle" or ".map". The request is isolated, so it cannot consume
// a change meant for Fast Refresh.
func (s script) getPath(extension, snapshotID string) string {
	return s.path + extension + "?" + metro.IsolateQuery(s.query, cmp.Or(snapshotID, metro.PurposeSourceMap))
}

// responseReader reads a source map or a script. snapshotID identifies the served code from which Metro built it, and
// is empty if Metro built it from the current files.
type responseReader func(body io.Reader, snapshotID string) error

// fetchMap passes the script's source map to readResponse. A Metro with the preload returns the map of snapshot
// snapshotID, or else of the last served version. Any other Metro builds it from the current files.
func (s script) fetchMap(ctx context.Context, client metro.Client, snapshotID string, readResponse responseReader) error {
	err := fetchFromMetro(ctx, client, s.getPath(".map", snapshotID), readResponse)
	if !errors.Is(err, errNotFound) || s.isUpdate {
		return err
	}
	// Expo's virtual entry has no map under its own path. The bundle's sourceURL comment contains the actual path.
	var entryScript script
	err = fetchFromMetro(ctx, client, s.getPath(".bundle", ""), func(bundle io.Reader, _ string) error {
		scanner := bufio.NewScanner(bundle)
		scanner.Buffer(nil, metro.MaxMessageBytes)
		for scanner.Scan() {
			if scriptURL, ok := strings.CutPrefix(scanner.Text(), "//# sourceURL="); ok {
				entryScript, _ = parseScriptURL(scriptURL)
			}
		}
		return scanner.Err()
	})
	if err != nil {
		return err
	}
	return fetchFromMetro(ctx, client, entryScript.getPath(".map", snapshotID), readResponse)
}

func fetchFromMetro(ctx context.Context, client metro.Client, path string, readResponse responseReader) error {
	const maxResponseBytes = 512 << 20
	if !strings.HasPrefix(path, "/") {
		return errNotFound
	}
	response, err := client.Get(ctx, path)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
		err := readResponse(http.MaxBytesReader(nil, response.Body, maxResponseBytes), metro.GetSnapshotID(response))
		if _, isTooLarge := errors.AsType[*http.MaxBytesError](err); isTooLarge {
			return fmt.Errorf("the bundle or its source map exceeds the limit of %d MB", maxResponseBytes>>20)
		}
		return err
	case http.StatusNotFound:
		return errNotFound
	default:
		return fmt.Errorf("Metro responded with status %s, which usually means that the bundle fails to build", response.Status) //nolint:staticcheck // starts with a proper noun
	}
}

// IsBundle reports whether a script's URL is one of Metro's: a bundle or an update.
func IsBundle(scriptURL string) bool {
	_, ok := parseScriptURL(scriptURL)
	return ok
}
