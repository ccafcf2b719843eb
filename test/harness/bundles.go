package harness

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
)

// FetchBundle downloads an Expo app's development bundle from the URL that the app uses.
func (env *Env) FetchBundle(port int, platform string) string {
	env.T.Helper()
	bundleURL := fmt.Sprintf("http://127.0.0.1:%d/.expo/.virtual-metro-entry.bundle?platform=%s&dev=true&minify=false&lazy=true", port, platform)
	if platform == "web" {
		bundleURL += "&transform.engine=hermes&unstable_transformProfile=hermes-stable"
	}
	return env.FetchURL(bundleURL)
}

// FetchURL returns the body of a GET request that must succeed.
func (env *Env) FetchURL(url string) string {
	env.T.Helper()
	response, err := http.Get(url)
	env.RequireNoError(err)
	defer response.Body.Close()
	code, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		env.T.Fatalf("GET %s: expected status 200, got %s (read error: %v): %.2000s", url, response.Status, err, code)
	}
	return string(code)
}

var snapshotIDPattern = regexp.MustCompile(`\(globalThis\.__rnwsCode\|\|\S*?\.bundles\.push\("[0-9a-f]{16}"\);`)

// RemoveSnapshotID returns bundle without the statement that holds its random ID, which the preload adds to each
// served bundle.
func RemoveSnapshotID(bundle string) string { return snapshotIDPattern.ReplaceAllString(bundle, "") }
