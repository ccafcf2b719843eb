package adb

import (
	"context"
	"strings"
	"time"

	"rnws/internal/lazy"
)

const (
	listTimeout   = 10 * time.Second
	minRetryDelay = 100 * time.Millisecond
	maxRetryDelay = 30 * time.Second
)

// Online is the state of a device that accepts commands.
const Online = "device"

// Entry is one device in the server's list.
type Entry struct {
	Serial string
	State  string
	Model  string // with underscores for spaces; empty until the device is authorized
}

// ListDevices returns the server's devices, and starts the server if necessary.
func (s *Server) ListDevices(ctx context.Context) ([]Entry, error) {
	c, err := s.dialOrStart(ctx)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := c.socket.SetDeadline(time.Now().Add(listTimeout)); err != nil {
		return nil, c.wrapIOError(err)
	}
	if err := c.requestService("host:devices-l"); err != nil {
		return nil, err
	}
	text, err := c.readString()
	return parseList(text), err
}

// TrackDevices calls onChange with the device list after each change, and with nil when the server exits, until ctx is
// canceled. It never starts a server; it reconnects with exponential backoff.
func (s *Server) TrackDevices(ctx context.Context, onChange func([]Entry)) {
	for delay := minRetryDelay; ; delay = min(2*delay, maxRetryDelay) {
		if s.trackConnection(ctx, onChange) && ctx.Err() == nil {
			onChange(nil)
			delay = minRetryDelay
		}
		select {
		case <-ctx.Done():
			return
		case <-s.reconnectTrigger:
		case <-time.After(delay):
		}
	}
}

func (s *Server) trackConnection(ctx context.Context, onChange func([]Entry)) (wasConnected bool) {
	c, err := s.dial(ctx)
	if err != nil {
		return false
	}
	defer c.Close()
	if c.requestService("host:track-devices-l") != nil {
		return false
	}
	for {
		text, err := c.readString()
		if err != nil {
			return true
		}
		onChange(parseList(text))
	}
}

// A serial may contain spaces, so the state marks its end.
var entryPattern = lazy.Regexp(`^(.+?)\s+(device|offline|unauthorized|authorizing|connecting|no permissions|` +
	`bootloader|recovery|rescue|sideload|host|detached|unknown)(?:[\s;]|$)(?:.*\bmodel:(\S+))?`)

func parseList(text string) []Entry {
	var entries []Entry
	for line := range strings.Lines(text) {
		match := entryPattern().FindStringSubmatch(line)
		if match != nil {
			entries = append(entries, Entry{Serial: match[1], State: match[2], Model: match[3]})
		}
	}
	return entries
}
