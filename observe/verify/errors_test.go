package verify

import (
	"strings"
	"testing"
	"time"

	"rnws/devices"
	"rnws/observe/errorlog"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
)

func TestNewErrorsOfAllDevicesFailTheCheck(t *testing.T) {
	log := timelinetest.Open(t)
	editTime := time.Now().Add(-time.Minute)
	platforms := []devices.Platform{devices.Android, devices.IOS, devices.Web}
	for _, platform := range platforms {
		deviceRef := timeline.NewDeviceRef(devices.Device{ID: string(platform), Platform: platform})
		log.Append(timeline.Event{
			Labels: timeline.Labels{Source: timeline.Console, Kind: timeline.Line, Level: timeline.Error, DeviceRef: deviceRef},
			Text:   "failure on " + string(platform),
		})
	}
	check, err := checkErrors(t.Context(), errorlog.NewMapper(log, nil), editTimes{firstEditTime: editTime, lastEditTime: editTime}, nil)
	if err != nil || check.Passed {
		t.Fatalf("expected a failed check, got %+v and error %v", check, err)
	}
	for _, platform := range platforms {
		if !strings.Contains(strings.Join(check.Problems, "\n"), "failure on "+string(platform)) {
			t.Errorf("expected the error on %s, got %q", platform, check.Problems)
		}
	}
}
