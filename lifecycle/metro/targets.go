package metro

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// Target is an app's main JavaScript runtime, as listed by Metro's inspector.
type Target struct {
	DeviceID   string // a hash of the device and the app
	Page       int    // increases with each new runtime of the same app
	DeviceName string
	AppID      string
	Path       string // path of the debugger socket, for Client.Dial

	SupportsMultipleDebuggers bool // a second debugger does not evict the first
	SupportsPageReload        bool // implements the CDP method Page.reload
}

// ListTargets returns the app runtimes that are connected to this Metro.
func (c Client) ListTargets(ctx context.Context) ([]Target, error) {
	response, err := c.Do(ctx, http.MethodGet, "/json/list", nil, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, 4<<20))
	if err != nil {
		return nil, err
	}
	return ParseTargets(body)
}

// ParseTargets parses the body of /json/list. It omits the runtimes that libraries such as Reanimated add, and the
// inspector proxy's synthetic page.
func ParseTargets(body []byte) ([]Target, error) {
	var pages []struct {
		Title, Description, AppID, DeviceName, WebSocketDebuggerURL string

		ReactNative struct {
			Capabilities struct{ NativePageReloads, SupportsMultipleDebuggers bool }
		}
	}
	if err := json.Unmarshal(body, &pages); err != nil {
		return nil, fmt.Errorf("parse Metro's /json/list response: %w", err)
	}
	var targets []Target
	for _, page := range pages {
		// Only the path is used, because the URL's host may not be this machine.
		socketURL, err := url.Parse(page.WebSocketDebuggerURL)
		if err != nil || !strings.HasPrefix(socketURL.Path, "/") {
			continue
		}
		pageNumber, err := strconv.Atoi(socketURL.Query().Get("page"))
		capabilities := page.ReactNative.Capabilities
		// Title and description swapped meanings in React Native 0.77, so both are read.
		isApp := capabilities.NativePageReloads || strings.Contains(page.Title+page.Description, "React Native")
		if err != nil || pageNumber < 0 || !isApp {
			continue
		}
		targets = append(targets, Target{
			DeviceID: socketURL.Query().Get("device"), Page: pageNumber, Path: socketURL.RequestURI(),
			DeviceName: cmp.Or(page.DeviceName, "Unknown"), AppID: cmp.Or(page.AppID, page.Description),
			SupportsMultipleDebuggers: capabilities.SupportsMultipleDebuggers, SupportsPageReload: capabilities.NativePageReloads,
		})
	}
	return targets, nil
}
