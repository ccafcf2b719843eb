package firstrender

import (
	"testing"

	"rnws/devices"
	"rnws/observe/timeline"
)

func TestARethrownBuildErrorIsNotTheCauseOfACrash(t *testing.T) {
	labels := timeline.Labels{Source: timeline.Console, Kind: timeline.Exception, Level: timeline.Error}
	labels.Platform = devices.Web
	cause := findCause([]timeline.Event{
		{Labels: labels, Text: "Uncaught TransformError: Error: App.js: Unexpected token (3:10)"},
		{Labels: labels, Text: "Uncaught UnableToResolveError: Unable to resolve module ./absent"},
		{Labels: labels, Text: "Uncaught Error: thrown in a route"},
	})
	if expected := (appError{text: "Uncaught Error: thrown in a route", isUncaught: true}); cause != expected {
		t.Errorf("findCause returned %+v, expected %+v", cause, expected)
	}
}
