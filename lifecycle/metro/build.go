package metro

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/url"
	"strconv"
)

// UserAgent is the User-Agent of rnws's requests, which distinguishes them from an app's.
const UserAgent = "rnws"

// IsolateQuery adds to query the resolver option that gives the request a separate module graph. On an app's graph,
// the request would consume the changes that Fast Refresh has not sent yet. The transform cache is still shared.
//
// A Metro with rnws's preload needs no second graph, and responds according to purpose: PurposeCheck, PurposeSourceMap
// or a snapshot ID.
func IsolateQuery(query, purpose string) string {
	return query + "&resolver.rnws=" + url.QueryEscape(purpose)
}

// These values identify the purpose of an rnws request. lifecycle/preload/bundles.cjs reads them.
const (
	PurposeCheck     = "check"  // build the current files
	PurposeSourceMap = "source" // return the code that was last served to an app, or its map
)

// BuildResult is Metro's response to a request for a bundle or a source map.
type BuildResult struct {
	StatusCode int
	Size       int64
	Failure    *Failure // nil if the build succeeded
	// IsFromMetro is true if a successful response has Metro's headers. Other bundlers serve failed builds with status 200.
	IsFromMetro bool
}

// Build requests the bundle or source map at path and writes it to body. onProgress receives module counts.
func (c Client) Build(ctx context.Context, path string, body io.Writer, onProgress func(doneCount, totalCount int)) (BuildResult, error) {
	// Only a multipart response includes progress.
	response, err := c.Do(ctx, http.MethodGet, path, http.Header{"Accept": {"multipart/mixed"}, "User-Agent": {UserAgent}}, nil)
	if err != nil {
		return BuildResult{}, err
	}
	defer response.Body.Close()
	mediaType, params, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	switch {
	case mediaType == "text/html" && response.StatusCode == http.StatusOK: // Expo sends this response for any unknown path
		return BuildResult{StatusCode: http.StatusNotFound, Failure: &Failure{Type: "NotABundle", Message: "Metro responded with an HTML page"}}, nil
	case mediaType != "multipart/mixed":
		return readBuildResult(response.StatusCode, response.Header, response.Body, body)
	}
	for parts := multipart.NewReader(response.Body, params["boundary"]); ; {
		part, err := parts.NextRawPart()
		if err != nil {
			return BuildResult{}, errors.Join(errors.New("the multipart response ended before the build result"), err)
		}
		statusCode, err := strconv.Atoi(part.Header.Get("X-Http-Status"))
		if err == nil {
			return readBuildResult(statusCode, http.Header(part.Header), part, body)
		}
		if part.Header.Get("Content-Type") != "application/json" {
			return readBuildResult(http.StatusOK, http.Header(part.Header), part, body)
		}
		var progress struct{ Done, Total int }
		if json.NewDecoder(part).Decode(&progress) == nil {
			onProgress(progress.Done, progress.Total)
		}
	}
}

func readBuildResult(statusCode int, header http.Header, source io.Reader, body io.Writer) (BuildResult, error) {
	if statusCode == http.StatusOK {
		size, err := io.Copy(body, source)
		return BuildResult{StatusCode: statusCode, Size: size, IsFromMetro: header.Get("X-Metro-Files-Changed-Count") != ""}, err
	}
	text, err := io.ReadAll(io.LimitReader(source, MaxMessageBytes))
	return BuildResult{StatusCode: statusCode, Failure: new(ParseFailure(text))}, err
}
