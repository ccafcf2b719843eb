package cpu

import (
	"fmt"
	"testing"
)

func TestStaleLeadingSamplesDoNotCountInAHermesProfile(t *testing.T) {
	const profileTemplate = `{"nodes":[{"id":1,"callFrame":{"functionName":"[root]","url":"[root]"},"children":[2]},` +
		`{"id":2,"callFrame":{"functionName":"spin","url":"","lineNumber":1,"columnNumber":1}}],` +
		`"startTime":%d,"endTime":4000030000,"samples":%s,"timeDeltas":%s}`
	for name, data := range map[string]string{
		"no stale sample":         fmt.Sprintf(profileTemplate, 4000000000, "[2,2,2]", "[0,10000,10000]"),
		"a timestamp of zero":     fmt.Sprintf(profileTemplate, 0, "[1,2,2,2]", "[0,4000000000,10000,10000]"),
		"from an earlier profile": fmt.Sprintf(profileTemplate, 3998000000, "[2,2,2,2,2]", "[0,0,2000000,10000,10000]"),
	} {
		profile, err := Parse([]byte(data))
		if err != nil {
			t.Fatal(err)
		}
		summary := profile.Summarize(profile.GetFrames("/app"))
		if summary.DurationMs != 30 || summary.BusyMs != 30 || summary.SampleCount != 3 || profile.EndTime-profile.StartTime != 30000 {
			t.Errorf("%s: expected 3 samples in 30 ms, got %+v from %v to %v", name, summary, profile.StartTime, profile.EndTime)
		}
	}
}
