package metro

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
)

// MaxSourceBytes is the size of the largest file that the preload instruments.
const MaxSourceBytes = 1 << 20

// HasSourceExtension reports whether the preload can instrument a file with this name.
func HasSourceExtension(name string) bool {
	return slices.Contains([]string{".js", ".jsx", ".cjs", ".mjs", ".ts", ".tsx", ".cts", ".mts", ".json"}, path.Ext(name))
}

// Function is an entry of a source file's outline: a function, a class field's initializer, or the top-level code.
type Function struct {
	Name   string
	Line   int
	Parent int // the index of the enclosing entry; -1 for the top-level code
	// Fingerprint identifies the function's own code, without formatting, comments, types and the content of nested
	// functions.
	Fingerprint string
	// LogicFingerprint also ignores the declarations, properties and attributes that only define a nested function.
	LogicFingerprint string
}

// SourceOutline lists a source's top-level code and then its functions, in pre-order.
type SourceOutline struct {
	Functions []Function
	Problem   string // why the source cannot be parsed
}

// FetchOutline parses source with the project's parser. The extension of name selects the language.
func (c Client) FetchOutline(ctx context.Context, name, source string) (outline SourceOutline, err error) {
	err = c.postPreloadJSON(ctx, "/rnws/outline", map[string]string{"name": name, "source": source}, &outline)
	return outline, err
}

// Instrumentation describes the probes in the latest instrumented version of a module.
type Instrumentation struct {
	Hash     string // the SHA-1 of the source
	Problem  string // why the module has no probes
	Unprobed []int  // the outline indexes of the functions that the transformed code lacks
	Worklets []int  // the outline indexes of the functions whose probes run only on the JavaScript thread
}

// InstrumentationStatus describes the development bundles of one platform, by module name.
type InstrumentationStatus struct {
	Modules      []string // excludes libraries
	Invalidated  []string // the requested modules that have no probes until the app requests its bundle again
	Instrumented map[string]Instrumentation
}

// RequestInstrumentation makes Metro instrument the modules with these source hashes, in addition to those that differ
// from the default base. Without hashes it only returns the status.
func (c Client) RequestInstrumentation(ctx context.Context, platform string, hashes map[string]string) (status InstrumentationStatus, err error) {
	err = c.postPreloadJSON(ctx, "/rnws/instrument", map[string]any{"platform": platform, "hashes": hashes}, &status)
	return status, err
}

// postPreloadJSON returns ErrNotServed if Metro runs without the preload, or with a version that lacks endpoint.
func (c Client) postPreloadJSON(ctx context.Context, endpoint string, request, result any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	response, err := c.Do(ctx, http.MethodPost, endpoint, http.Header{"User-Agent": {UserAgent}}, bytes.NewReader(body))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !hasPreload(response) || response.Header.Get("Content-Type") != "application/json" {
		return ErrNotServed
	}
	return json.NewDecoder(io.LimitReader(response.Body, MaxMessageBytes)).Decode(result)
}
