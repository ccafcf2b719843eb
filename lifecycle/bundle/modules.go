package bundle

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
)

// ListModules returns the files in the app's development bundles for Android and iOS.
func (b Builder) ListModules(ctx context.Context) ([]string, error) {
	if err := b.waitForWatcher(ctx); err != nil {
		return nil, err
	}
	var files []string
	for _, platform := range nativePlatforms {
		var code bytes.Buffer
		if err := b.requireBundle(ctx, Variant{Platform: platform, Dev: true}, &code); err != nil {
			return nil, err
		}
		sources, err := b.fetchSources(ctx, code.Bytes())
		if err != nil {
			return nil, b.wrapRequestError(ctx, err)
		}
		files = append(files, sources...)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// fetchSources returns the sources of the map in the sourceMappingURL of code. Expo serves no map under the path of
// its virtual entry.
func (b Builder) fetchSources(ctx context.Context, code []byte) ([]string, error) {
	const urlPrefix = "\n//# sourceMappingURL="
	prefixIndex := bytes.LastIndex(code, []byte(urlPrefix))
	if prefixIndex < 0 {
		return nil, errors.New("the bundle has no sourceMappingURL")
	}
	rawURL, _, _ := bytes.Cut(code[prefixIndex+len(urlPrefix):], []byte("\n"))
	mapURL, err := url.Parse(string(rawURL))
	if err != nil {
		return nil, err
	}
	query := mapURL.Query()
	query.Set("excludeSource", "true")
	query.Set("sourcePaths", "absolute")
	// Only the path is used, because the URL's host may not be this machine. The query retains the isolation option of
	// the bundle request.
	response, err := b.Client.Do(ctx, http.MethodGet, path.Join("/", mapURL.EscapedPath())+"?"+query.Encode(), nil, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var sourceMap struct {
		Sources  []string
		Sections []struct{ Map struct{ Sources []string } }
	}
	err = json.NewDecoder(response.Body).Decode(&sourceMap)
	for _, section := range sourceMap.Sections {
		sourceMap.Sources = append(sourceMap.Sources, section.Map.Sources...)
	}
	if err == nil && len(sourceMap.Sources) == 0 {
		err = fmt.Errorf("the source map lists no modules (status %d)", response.StatusCode)
	}
	return sourceMap.Sources, err
}
