package recording

import (
	"context"
	"slices"

	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// IsManualInteraction reports whether an Interaction event is a user's input, rather than the app's report of an action
// of rnws. While that action is still running, its report counts as manual.
func IsManualInteraction(ctx context.Context, log *timeline.Log, interaction timeline.Event) (bool, error) {
	const maxEarlierEvents = 4 // enough for a double tap and its reports
	device := timeline.NewDeviceFilter(interaction.DeviceKey())
	earlierPage, err := log.Read(ctx, timeline.Query{
		Kinds: []timeline.Kind{screen.ActionEvent, timeline.Interaction}, Device: device, Before: interaction.Seq, Limit: maxEarlierEvents,
	})
	if err != nil {
		return false, err
	}
	laterPage, err := log.Read(ctx, timeline.Query{Kinds: []timeline.Kind{screen.ActionEvent}, Device: device, After: interaction.Seq, Forward: true, Limit: 1})
	actions, _ := collectActions(slices.Concat(earlierPage.Events, []timeline.Event{interaction}, laterPage.Events))
	return slices.ContainsFunc(actions, func(action recordedAction) bool { return action.event.Seq == interaction.Seq }), err
}
