package metro

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"time"

	"github.com/coder/websocket"

	"rnws/internal/textfmt"
)

// BuildEvent is the outcome of a build: a bundle that an app or a tool requested, or a Fast Refresh update.
type BuildEvent struct {
	Bundle     string // the platform and entry file; empty if unknown
	StartTime  time.Time
	EndTime    time.Time
	Text       string   // one line for a success; the cause of a failure
	Failure    *Failure // nil if the build succeeded
	IsFromRnws bool     // rnws requested the build
}

// WatchBuilds reports builds from Metro's event socket until ctx ends or Metro closes the socket.
// Metro does not replay earlier builds, and Expo's socket reports none at all.
func (c Client) WatchBuilds(ctx context.Context, onBuild func(BuildEvent)) error {
	socket, err := c.Dial(ctx, "/events")
	if err != nil {
		return err
	}
	defer socket.CloseNow() //nolint:errcheck // no data remains to be sent
	var decoder EventDecoder
	for {
		_, message, err := socket.Read(ctx)
		if err != nil {
			return err
		}
		if event, ok := decoder.DecodeSocketMessage(message, time.Now()); ok {
			onBuild(event)
		}
	}
}

// EventDecoder joins the start and end events of builds. Its zero value is ready to use.
type EventDecoder struct {
	runningBuilds map[string]runningBuild // keyed by build ID
	failedBuild   runningBuild            // the build to which the next bundling_error event belongs
}

type runningBuild struct {
	BuildEvent
	isForSourceMap bool
}

func (d *EventDecoder) startBuild(id string, build runningBuild) {
	if d.runningBuilds == nil {
		d.runningBuilds = map[string]runningBuild{}
	}
	d.runningBuilds[id] = build
}

func (d *EventDecoder) endBuild(id string) runningBuild {
	build := d.runningBuilds[id]
	delete(d.runningBuilds, id)
	return build
}

// toEvent returns the completed event. It returns false for a source map, whose result adds no information about the
// app's code.
func (b runningBuild) toEvent(endTime time.Time, failure *Failure, text string) (BuildEvent, bool) {
	event := b.BuildEvent
	event.EndTime = endTime
	event.Failure = failure
	event.Text = cleanBuildText(text)
	if event.StartTime.IsZero() {
		event.StartTime = endTime
	}
	if failure == nil {
		event.Text = strings.TrimSpace("Bundled " + event.Bundle)
	}
	return event, !b.isForSourceMap
}

// DecodeSocketMessage returns the build that a message of the event socket ends, if any.
func (d *EventDecoder) DecodeSocketMessage(message []byte, now time.Time) (BuildEvent, bool) {
	// Skip JSON parsing for the thousands of progress and console messages.
	if !bytes.Contains(message, []byte(`"bundle_build_`)) && !bytes.Contains(message, []byte(`"bundling_error"`)) {
		return BuildEvent{}, false
	}
	var event struct {
		Type, BuildID string
		Error         json.RawMessage
		BundleDetails struct {
			BundleType, Platform, EntryFile string
			CustomResolverOptions           struct{ Rnws string }
		}
	}
	if json.Unmarshal(message, &event) != nil {
		return BuildEvent{}, false
	}
	details := event.BundleDetails
	switch event.Type {
	case "bundle_build_started":
		build := BuildEvent{Bundle: details.Platform + " " + details.EntryFile, StartTime: now, IsFromRnws: details.CustomResolverOptions.Rnws != ""}
		if build.IsFromRnws {
			build.Bundle += " with lazy imports" // the app's bundle can build even if this bundle fails
		}
		d.startBuild(event.BuildID, runningBuild{build, details.BundleType == "map" || details.CustomResolverOptions.Rnws == PurposeSourceMap})
	case "bundle_build_done":
		return d.endBuild(event.BuildID).toEvent(now, nil, "")
	case "bundle_build_failed":
		d.failedBuild = d.endBuild(event.BuildID)
	case "bundling_error":
		build := d.failedBuild
		text := ""
		d.failedBuild = runningBuild{}
		failure := ParseFailure(event.Error)
		if json.Unmarshal(event.Error, &text) == nil {
			// The community CLI formats an Error as "[Name: message]".
			text = strings.TrimSuffix(strings.TrimPrefix(text, "["), "]")
			failure = ParseFailure([]byte(text))
		}
		return build.toEvent(now, &failure, cmp.Or(text, failure.Message, "The build failed"))
	}
	return BuildEvent{}, false
}

// cleanBuildText removes terminal escapes, and the level that a CLI prints before an error.
func cleanBuildText(text string) string {
	text = strings.TrimSpace(textfmt.StripEscapes(text))
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimPrefix(text, "ERROR "), "error: "))
}

// ReloadAll broadcasts a reload command to all connected apps. Metro sends no acknowledgement.
func (c Client) ReloadAll(ctx context.Context) error {
	socket, err := c.Dial(ctx, "/message")
	if err != nil {
		return err
	}
	// The close handshake takes no context, and waits for a Metro that may have stopped reading.
	defer func() { go socket.Close(websocket.StatusNormalClosure, "") }()
	return socket.Write(ctx, websocket.MessageText, []byte(`{"version":2,"method":"reload"}`))
}
