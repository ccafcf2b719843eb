//go:build tools && linux

package soak

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"rnws/test/harness"
)

// readHistory records the events that clients have read from one project.
type readHistory struct {
	mu        sync.Mutex
	events    []harness.Event // read through the CLI, in consecutive pages
	markers   []string        // read through MCP, whose output has no sequence numbers
	mcpCursor string
}

var cursorPattern = regexp.MustCompile(`--since (\d+)`)

func (c *client) readLogs(p *project) {
	args := harness.Args{"limit": 20}
	if c.random.IntN(2) == 0 { // otherwise read the newest events, which a crash is most likely to lose
		p.history.mu.Lock()
		args["since"] = "0" + p.history.mcpCursor
		p.history.mu.Unlock()
	}
	text, ok := c.callTool(context.Background(), p, "logs", args)
	if !ok {
		return
	}
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	p.history.markers = append(p.history.markers, markerPattern.FindAllString(text, -1)...)
	match := cursorPattern.FindStringSubmatch(text)
	if match != nil && args["since"] != nil {
		p.history.mcpCursor = match[1]
	}
}

func (c *client) readLogsByCLI(p *project) {
	p.history.mu.Lock()
	defer p.history.mu.Unlock()
	var lastSeq int64
	count := len(p.history.events)
	if count > 0 {
		lastSeq = p.history.events[count-1].Seq
	}
	var page struct{ Events []harness.Event }
	result := c.Run(p.Root, "logs", "--json", "--since", strconv.FormatInt(lastSeq, 10))
	if result.ExitCode == 0 && json.Unmarshal([]byte(result.Stdout), &page) == nil {
		p.history.events = append(p.history.events, page.Events...)
	}
}

// assertReadEventsRetained checks that the events that clients have read are a prefix of the stored log, and that the
// log contains only this project's markers.
func (f *fixture) assertReadEventsRetained(p *project) {
	events := f.GetLogs(p.Root)
	storedMarkers := map[string]bool{}
	for i, readEvent := range p.history.events {
		if i >= len(events) || events[i] != readEvent {
			f.T.Errorf("event %d of %s was read as %+v, but the log contains %+v", i, p.Name, readEvent, events[min(i, len(events)):min(i+1, len(events))])
			break
		}
	}
	for _, event := range events {
		marker := markerPattern.FindStringSubmatch(event.Text)
		if marker != nil {
			storedMarkers[marker[0]] = true
			if marker[4] != p.Name {
				f.T.Errorf("the log of %s contains another project's event: %+v", p.Name, event)
			}
		}
	}
	slices.Sort(p.history.markers)
	p.history.markers = slices.Compact(p.history.markers)
	for _, marker := range p.history.markers {
		if !storedMarkers[marker] {
			f.T.Errorf("marker %q was read from %s, but is missing from its log", marker, p.Name)
		}
	}
}
