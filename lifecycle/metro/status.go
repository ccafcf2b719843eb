package metro

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"

	"rnws/internal/lazy"
)

// Status is a server's response to /status.
type Status struct {
	Code       int    // the HTTP status
	IsRunning  bool   // the body is "packager-status:running"
	RootHeader string // raw X-React-Native-Project-Root header; absent in older versions
}

// FetchStatus requests /status. Expo delays the response until it can bundle.
func (c Client) FetchStatus(ctx context.Context) (Status, error) {
	response, err := c.Do(ctx, http.MethodGet, "/status", nil, nil)
	if err != nil {
		return Status{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 64))
	if err != nil {
		return Status{}, err
	}
	return Status{
		Code:       response.StatusCode,
		IsRunning:  response.StatusCode == http.StatusOK && strings.TrimSpace(string(body)) == "packager-status:running",
		RootHeader: response.Header.Get("X-React-Native-Project-Root"),
	}, nil
}

var percentEscapePattern = lazy.Regexp(`%[0-9A-Fa-f]{2}`)

// unescapePath decodes percent escapes. It preserves a "%" that starts no escape, which the community CLI sends
// unencoded.
func unescapePath(path string) string {
	return filepath.ToSlash(percentEscapePattern().ReplaceAllStringFunc(path, func(escape string) string {
		char, _ := url.PathUnescape(escape) // the pattern matches only valid escapes
		return char
	}))
}

// DecodeRoot returns the directory in RootHeader, or "" if the header is absent.
func (s Status) DecodeRoot() string { return filepath.FromSlash(unescapePath(s.RootHeader)) }

// MatchesDirectory reports whether a Metro for dir could have sent RootHeader. Expo percent-encodes the path. The
// community CLI parses it as a URL, which drops everything from "#" or "?", converts backslashes to slashes and leaves
// "%" unencoded. Older versions send the path in Latin-1, or no header.
func (s Status) MatchesDirectory(dir string) bool {
	dir = filepath.ToSlash(dir)
	urlPath := strings.TrimRight(strings.ReplaceAll(dir, `\`, "/"), " ")
	end := strings.IndexAny(urlPath, "#?")
	if end >= 0 {
		urlPath = urlPath[:end]
	}
	latin1 := make([]rune, len(s.RootHeader))
	for i := range len(s.RootHeader) {
		latin1[i] = rune(s.RootHeader[i])
	}
	decodedRoot := unescapePath(s.RootHeader)
	return s.RootHeader == "" || decodedRoot == dir || decodedRoot == unescapePath(urlPath) || filepath.ToSlash(string(latin1)) == dir
}
