package metro

import (
	"bytes"
	"cmp"
	"encoding/json"
	"time"
)

// ParseBuildRecord parses the JSON that lifecycle/preload/builds.cjs writes for a build.
func ParseBuildRecord(data []byte) (BuildEvent, bool) {
	var record struct {
		Bundle, Text       string
		StartTime, EndTime int64
		IsFromRnws         bool
		Error              json.RawMessage
	}
	if json.Unmarshal(data, &record) != nil || record.EndTime == 0 {
		return BuildEvent{}, false
	}
	event := BuildEvent{
		Bundle: record.Bundle, StartTime: time.UnixMilli(record.StartTime), EndTime: time.UnixMilli(record.EndTime),
		Text: cleanBuildText(record.Text), IsFromRnws: record.IsFromRnws,
	}
	if record.Error != nil {
		event.Failure = new(ParseFailure(record.Error))
	}
	return event, true
}

// DecodeExpoLogLine returns the build that a line of Expo CLI's event log ends, if any.
func (d *EventDecoder) DecodeExpoLogLine(line []byte) (BuildEvent, bool) {
	var event struct {
		Type                                      string `json:"_e"`
		Time                                      int64  `json:"_t"`
		ID, Platform, Environment, Entry, Message string
		Filename, OriginModulePath                string
	}
	if !bytes.Contains(line, []byte(`"metro:bundling:`)) || json.Unmarshal(line, &event) != nil {
		return BuildEvent{}, false
	}
	eventTime := time.UnixMilli(event.Time)
	switch event.Type {
	case "metro:bundling:started":
		bundle := cmp.Or(event.Environment, event.Platform) + " " + event.Entry
		d.startBuild(event.ID, runningBuild{BuildEvent: BuildEvent{Bundle: bundle, StartTime: eventTime}})
	case "metro:bundling:done":
		return d.endBuild(event.ID).toEvent(eventTime, nil, "")
	case "metro:bundling:failed":
		// A failed Fast Refresh has the id of an earlier build, which is no longer running.
		failure := ParseFailure([]byte(event.Message))
		failure.File = cmp.Or(event.OriginModulePath, event.Filename)
		build := d.endBuild(event.ID)
		// The log has no event for a successful Fast Refresh, so the app's own report must be able to clear this failure.
		build.Bundle = ""
		return build.toEvent(eventTime, &failure, cmp.Or(event.Message, "The build failed"))
	}
	return BuildEvent{}, false
}
