package trace

import (
	"encoding/json"
	"errors"
	"io"
)

var errNoEvents = errors.New("the file has no traceEvents array")

// DecodeEvents calls visit with each event of a file in the Trace Event format: an array, or an object with traceEvents.
// The format allows a bare array to end after any event, without its bracket.
func DecodeEvents[Event any](file io.Reader, visit func(*Event)) error {
	decoder := json.NewDecoder(file)
	token, err := decoder.Token()
	isBareArray := token == json.Delim('[')
	if err == nil && !isBareArray {
		err = skipToTraceEvents(decoder)
	}
	for err == nil && decoder.More() {
		var event Event
		err = decoder.Decode(&event)
		if _, isMistyped := errors.AsType[*json.UnmarshalTypeError](err); isMistyped {
			err = nil // other event kinds may use another type for the same field
		} else if err == nil {
			visit(&event)
		}
	}
	if isBareArray && errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// skipToTraceEvents reads an object's members up to the first element of traceEvents.
func skipToTraceEvents(decoder *json.Decoder) error {
	for decoder.More() {
		key, err := decoder.Token()
		if err != nil {
			return err
		}
		if key == "traceEvents" {
			if token, err := decoder.Token(); err != nil || token == json.Delim('[') {
				return err
			}
			break
		}
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	return errNoEvents
}

// ID is a process, thread or profile id, which tools write as a number or as a string.
type ID string

// UnmarshalJSON accepts any JSON value.
func (id *ID) UnmarshalJSON(raw []byte) error {
	*id = ID(raw)
	return nil
}
