package metro

import (
	"bufio"
	"context"
	"fmt"
	"net/http"
)

// watchDevicesPath is served by lifecycle/preload/inspector.cjs.
const watchDevicesPath = "/rnws/devices"

// noDevicesLine reports that no device is connected to the inspector. Every other line means that one may be.
const noDevicesLine = "none"

// WatchDevices calls onChange whenever a device connects or disconnects, or may have a new runtime to list.
// It needs a Metro that rnws started, and returns when ctx or the connection ends.
func (c Client) WatchDevices(ctx context.Context, onChange func(hasNoDevices bool)) error {
	response, err := c.Do(ctx, http.MethodGet, watchDevicesPath, nil, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Cache-Control") != "no-transform" {
		return fmt.Errorf("GET %s: %w", watchDevicesPath, http.ErrNotSupported)
	}
	lines := bufio.NewScanner(response.Body)
	for lines.Scan() {
		onChange(lines.Text() == noDevicesLine)
	}
	return lines.Err()
}
