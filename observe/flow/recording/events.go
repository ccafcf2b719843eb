// Package recording converts a range of a project's timeline to a flow.
package recording

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/observe/flow/replay"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

const maxEvents = 20_000

// ReadEvents returns a device's events since its app was last launched or, with includesAllLaunches, since it was
// bound. If device matches several devices, the most recently used one is read.
func ReadEvents(ctx context.Context, log *timeline.Log, device timeline.DeviceFilter, includesAllLaunches bool) ([]timeline.Event, error) {
	latestPage, err := log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{screen.ActionEvent, timeline.Interaction}, Device: device, Limit: 1})
	if len(latestPage.Events) == 0 {
		return nil, err
	}
	device = timeline.NewDeviceFilter(latestPage.Events[0].DeviceKey())
	kinds := []timeline.Kind{screen.ActionEvent, timeline.Interaction, timeline.Route, timeline.Call, timeline.Binding}
	page, err := log.Read(ctx, timeline.Query{Kinds: kinds, Device: device, Limit: maxEvents})
	events := page.Events
	for i, event := range slices.Backward(events) {
		if event.Kind == timeline.Binding && strings.Contains(event.Text, " is bound to ") || !includesAllLaunches && isLaunch(event) {
			return events[i+1:], err
		}
	}
	if page.HasMore {
		return nil, apierror.InvalidInput.New("too many events since the app was launched to reconstruct a flow").WithNext("rnws app restart, then repeat the steps")
	}
	return events, err
}

func isLaunch(event timeline.Event) bool {
	if event.Kind == screen.ActionEvent {
		return decodeData[screen.Action](event).Kind == replay.Launch
	}
	if event.Kind != timeline.Call {
		return false
	}
	call := decodeData[timeline.CallRecord](event)
	return call.Error == "" && slices.Contains([]string{"app launch", "app restart", "reload"}, call.Operation) &&
		!strings.Contains(call.Result, "is already running")
}

// decodeData returns the event's Data, or the zero value if it was too large to store.
func decodeData[T any](event timeline.Event) (data T) {
	_ = json.Unmarshal(event.Data, &data)
	return data
}
