package console

import (
	"slices"
	"strings"
	"time"

	"rnws/internal/cdp"
	"rnws/internal/textfmt"
	"rnws/observe/timeline"
)

// maxReplayObjects limits the arguments of the single request that passes replayed objects to the script.
const maxReplayObjects = 4000

// Replay contains the console calls from before the script was installed. An engine describes a
// replayed object only as "Object", so the script must format the calls that have objects.
type Replay struct {
	ContextID int          // the latest execution context
	Objects   []cdp.Params // the CDP call arguments for the objects in Messages
	// Messages contains the arguments of each call that the script must format. A number is an index into Objects.
	Messages [][]any

	calls            []cdp.ConsoleCall
	texts            []string // one per call; initially the engine's description of its arguments
	callIndexes      []int    // for each of Messages, its index in calls
	unformattedCount int      // calls whose objects exceed maxReplayObjects
	droppedCount     int
}

func (r *Replay) planFormatting() {
	r.texts = make([]string, len(r.calls))
	r.Objects = []cdp.Params{}
	for callIndex, call := range r.calls {
		descriptions := make([]string, len(call.Args))
		for i, arg := range call.Args {
			descriptions[i] = arg.String()
		}
		r.texts[callIndex] = strings.Join(descriptions, " ")

		needsScript := len(descriptions) > 1 && strings.Contains(descriptions[0], "%") ||
			slices.ContainsFunc(call.Args, func(arg cdp.RemoteObject) bool { return arg.ObjectID != "" })
		// An object id from before a reload would throw an exception in the app.
		if !needsScript || call.ExecutionContextID != r.ContextID {
			continue
		}
		args := make([]any, len(descriptions))
		previousCount := len(r.Objects)
		for i, arg := range call.Args {
			args[i] = descriptions[i]
			if arg.ObjectID != "" {
				args[i] = len(r.Objects)
				r.Objects = append(r.Objects, cdp.Params{"objectId": arg.ObjectID})
			}
		}
		if len(r.Objects) > maxReplayObjects {
			r.Objects = r.Objects[:previousCount]
			r.unformattedCount++
			continue
		}
		r.callIndexes = append(r.callIndexes, callIndex)
		r.Messages = append(r.Messages, args)
	}
}

// SetFormattedTexts sets the text of each of Messages. It ignores texts if the lengths differ.
func (r *Replay) SetFormattedTexts(texts []string) {
	if len(texts) != len(r.callIndexes) {
		return
	}
	for i, callIndex := range r.callIndexes {
		r.texts[callIndex] = texts[i]
	}
}

// HasRoundedNumbers reports whether an argument is a number that Hermes may have rounded: zero or a fraction.
func (r *Replay) HasRoundedNumbers() bool {
	return slices.ContainsFunc(r.calls, func(call cdp.ConsoleCall) bool {
		return slices.ContainsFunc(call.Args, func(arg cdp.RemoteObject) bool {
			numberText := string(arg.Value)
			return arg.Type == "number" && (numberText == "0" || numberText == "-0" || strings.Contains(numberText, "."))
		})
	})
}

// BuildEvents returns one event per call, followed by events that report unformatted and dropped calls.
func (r *Replay) BuildEvents() []timeline.Event {
	events := make([]timeline.Event, len(r.calls))
	for i, text := range r.texts {
		events[i] = newMessageEvent(parseLevel(r.calls[i].Type), text)
		detail, isOverflowNotice := strings.CutPrefix(text, "Only limited number of console messages can be cached. ")
		if isOverflowNotice && i == 0 {
			events[i] = timeline.NewGap("the app logged more messages before rnws attached than Hermes buffers: %s", detail)
		}
		events[i].Time = time.UnixMilli(int64(r.calls[i].Timestamp))
	}
	if r.unformattedCount > 0 {
		events = append(events, timeline.NewNote(timeline.Warn,
			"the app logged more than %d objects before rnws attached, so %s stored without the objects' contents", maxReplayObjects,
			textfmt.FormatAgreement(r.unformattedCount, "message is", "messages are")))
	}
	if r.droppedCount > 0 {
		events = append(events, timeline.NewGap("%s lost while rnws was attaching", textfmt.FormatAgreement(r.droppedCount, "console message was", "console messages were")))
	}
	return events
}
