package recording

import (
	"cmp"
	"slices"
	"time"

	"rnws/devices"
	"rnws/observe/flow/replay"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// recordedAction is an action of rnws, a manual interaction, a launch or an operation call.
type recordedAction struct {
	screen.Action
	event   timeline.Event
	scrolls []scrollHint
	// hasNoKeyboard is set for a manual press made while the keyboard was hidden.
	hasNoKeyboard bool
}

// scrollHint is a scroll that preceded a press. It reveals the pressed control or, if TestID is set, the list that
// contains it.
type scrollHint struct {
	Direction string `json:"way"`
	TestID    string `json:"testID"`
}

// interactionData is the Data of a timeline.Interaction event.
type interactionData struct {
	Gesture, Key, TestID, Role, Label, Text, Component string

	Scrolls    []scrollHint
	Keyboard   bool
	MatchCount int `json:"alike"`
	Index      int
}

func (p interactionData) toAction(event timeline.Event, route string) recordedAction {
	recordedStep := recordedAction{Action: screen.Action{Kind: p.Gesture, Argument: p.Key, RouteBefore: route}, event: event, scrolls: p.Scrolls}
	if p.Key != "" {
		return recordedStep
	}
	recordedStep.Element = &screen.ElementDescriptor{Role: p.Role, TestID: p.TestID, Text: p.Text, Label: p.Label, Component: p.Component, MatchCount: p.MatchCount, Index: p.Index}
	recordedStep.Kind = map[string]string{"press": string(devices.Tap), "longPress": string(devices.LongPress)}[p.Gesture]
	recordedStep.hasNoKeyboard = !p.Keyboard
	if p.Role == "textbox" { // treated as typing, since not every app reports key events
		recordedStep.Kind = "type"
		recordedStep.hasNoKeyboard = false
	}
	return recordedStep
}

// isCausedBy reports whether d may be the app's delayed report of action.
func (d recordedAction) isCausedBy(action recordedAction) bool {
	const maxReportDelay = time.Second
	switch {
	case d.event.Time.Sub(action.event.Time) >= maxReportDelay || action.Kind == "scroll":
		return false
	case d.Kind == "key" || action.Kind == "key":
		return d.Argument == action.Argument
	default:
		return action.Element == nil || action.Element.TestID == d.Element.TestID
	}
}

// collectActions converts events to actions, dropping the interactions that rnws's own actions caused. It also returns
// the final route.
func collectActions(events []timeline.Event) (actions []recordedAction, route string) {
	unreportedIndex := -1 // the index of an action whose interaction event has not arrived yet
	for _, event := range events {
		switch {
		case isLaunch(event):
			actions = append(actions, recordedAction{Action: screen.Action{Kind: replay.Launch}, event: event})
			route = ""
		case event.Kind == timeline.Route:
			routeData := decodeData[struct{ Name, Path string }](event)
			route = cmp.Or(routeData.Path, routeData.Name)
		case event.Kind == timeline.Call:
			call := decodeData[timeline.CallRecord](event)
			if call.Error == "" {
				actions = append(actions, recordedAction{Action: screen.Action{Kind: call.Operation}, event: event})
			}
		case event.Kind == screen.ActionEvent:
			recordedStep := recordedAction{Action: decodeData[screen.Action](event), event: event}
			isDuplicate := func(otherAction recordedAction) bool {
				return otherAction.event.Kind == timeline.Interaction && otherAction.event.Seq > recordedStep.AfterSeq
			}
			duplicateIndex := slices.IndexFunc(actions, isDuplicate)
			if duplicateIndex >= 0 { // the user may have scrolled to the element manually
				recordedStep.scrolls = actions[duplicateIndex].scrolls
			}
			actions = append(slices.DeleteFunc(actions, isDuplicate), recordedStep)
			route = recordedStep.RouteAfter
			unreportedIndex = -1
			if duplicateIndex < 0 || recordedStep.Kind == string(devices.DoubleTap) {
				unreportedIndex = len(actions) - 1
			}
		case event.Kind == timeline.Interaction:
			recordedStep := decodeData[interactionData](event).toAction(event, route)
			if unreportedIndex >= 0 && recordedStep.isCausedBy(actions[unreportedIndex]) {
				actions[unreportedIndex].scrolls = append(actions[unreportedIndex].scrolls, recordedStep.scrolls...)
				unreportedIndex = -1
			} else {
				actions = append(actions, recordedStep)
			}
		}
	}
	return actions, route
}
