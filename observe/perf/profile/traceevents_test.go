package profile

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/observe/perf/trace"
)

func TestShowRanksDurationEvents(t *testing.T) {
	// Thread 1 is out of order, recurses, and has an E without a name. The other thread has a B without an E.
	const events = `{"ph":"B","name":"walk","ts":2000,"pid":1,"tid":1},{"ph":"B","name":"walk","ts":1000,"pid":1,"tid":1},
		{"ph":"B","name":"paint","ts":1500,"pid":1,"tid":"io"},{"ph":"E","ts":3000,"pid":1,"tid":1},
		{"ph":"X","name":"walk","ts":9000,"dur":1000,"pid":1,"tid":1},{"ph":"E","name":"walk","ts":5000,"pid":1,"tid":1},
		{"ph":"E","name":"paint","ts":4000,"pid":1,"tid":"io"},{"ph":"B","name":"open","ts":6000,"pid":1,"tid":"io"},{"ph":"C","name":7}`
	const expected = "5.0 4.0 3 walk 2.5 2.5 1 paint 1 slice is not counted"
	for _, content := range []string{
		"[" + events + "]", "[" + events + ",\n", "[" + events,
		`{"samples":[],"otherData":{"flags":[1]},"traceEvents":[` + events + `],"displayTimeUnit":"ms"}`,
	} {
		if got := showText(t, content); !strings.Contains(got, expected) {
			t.Errorf("%.30s…: expected %q, got %s", content, expected, got)
		}
	}
}

func TestShowPrintsThreeDecimalsForAShortTrace(t *testing.T) {
	if got := showText(t, `[{"ph":"B","name":"add","ts":1},{"ph":"E","ts":13}]`); !strings.HasSuffix(got, "0.012 0.012 1 add") {
		t.Errorf("summary = %s, expected times with 3 decimals", got)
	}
}

func TestShowRanksProfileChunks(t *testing.T) {
	const renderFrame, formatFrame = `"callFrame":{"functionName":"render","scriptId":4,"url":"https://a.test/app.js","lineNumber":9,"columnNumber":2}`,
		`"callFrame":{"functionName":"format","scriptId":4}`
	// The second profile reuses node ids, lacks a parent, and has a negative delta.
	const chunkedProfile = `{"metadata":{"range":[1]},"traceEvents":[
		{"name":"Profile","ph":"P","id":"0x1","pid":1,"args":{"data":{"startTime":5}}},
		{"name":"ProfileChunk","ph":"P","id":"0x1","pid":1,"ts":1,"args":{"data":{"timeDeltas":[90000,1000],"cpuProfile":{"samples":[2,3],
			"nodes":[{"id":1,"callFrame":{"functionName":"(root)"}},{"id":2,"parent":1,` + renderFrame + `},{"id":3,"parent":2,` + formatFrame + `}]}}}},
		{"name":"ProfileChunk","ph":"P","id":"0x2","pid":1,"ts":2,"args":{"data":{"timeDeltas":[70000,4000,-1000],"cpuProfile":{"samples":[2,2,2],
			"nodes":[{"id":2,"parent":40,` + formatFrame + `}]}}}},
		{"name":"ProfileChunk","ph":"P","id":"0x1","pid":1,"ts":3,"args":{"data":{"timeDeltas":[2000],"cpuProfile":{"samples":[2]}}}},
		{"name":"ProfileChunk","ph":"P","id":"0x1","pid":1,"ts":4,"args":{}}]}`
	const completeProfile = `[{"name":"CpuProfile","ph":"I","args":{"data":{"cpuProfile":{"samples":[3,3],"timeDeltas":[1,2000],
		"nodes":[{"id":2,"children":[3],` + renderFrame + `},{"id":3,` + formatFrame + `}]}}}}]`
	for content, expected := range map[string]string{
		chunkedProfile:  "busy for 7 of 7 ms, by 6 samples self ms total ms function 6 6 format native 1 3 render app.js:10:3",
		completeProfile: "busy for 2 of 2 ms, by 2 samples self ms total ms function 2 2 format",
	} {
		if got := showText(t, content); !strings.HasPrefix(got, expected) {
			t.Errorf("profile show: expected the prefix %q, got %s", expected, got)
		}
	}
}

func TestDurationEventsRankLikeEquivalentCompleteEvents(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type beginEvent struct {
			name string
			time int
		}
		var stack []beginEvent
		var durationEvents, completeEvents []string
		steps := rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "", ""}), 0, 20).Draw(t, "steps")
		steps = append([]string{"a"}, steps...)
		for time := 0; time < len(steps) || len(stack) > 0; time++ {
			if time < len(steps) && steps[time] != "" {
				stack = append(stack, beginEvent{steps[time], time})
				durationEvents = append(durationEvents, fmt.Sprintf(`{"ph":"B","name":%q,"ts":%d}`, steps[time], time))
			} else if len(stack) > 0 {
				innermost := stack[len(stack)-1]
				stack = stack[:len(stack)-1]
				durationEvents = append(durationEvents, fmt.Sprintf(`{"ph":"E","ts":%d}`, time))
				completeEvents = append(completeEvents, fmt.Sprintf(`{"ph":"X","name":%q,"ts":%d,"dur":%d}`, innermost.name, innermost.time, time-innermost.time))
			}
		}
		summarize := func(events []string) string {
			summary, err := trace.ReadChromium(strings.NewReader("[" + strings.Join(events, ",") + "]"))
			if err != nil {
				t.Fatal(err)
			}
			encoded, _ := json.Marshal(summary)
			return string(encoded)
		}
		if got, expected := summarize(rapid.Permutation(durationEvents).Draw(t, "order")), summarize(completeEvents); got != expected {
			t.Fatalf("summary of the B and E events: expected %s, got %s", expected, got)
		}
	})
}
