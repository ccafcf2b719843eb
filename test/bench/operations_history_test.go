//go:build bench && linux

package bench

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"rnws/observe/errorlog"
	"rnws/observe/flow"
	"rnws/observe/network"
	"rnws/observe/sourcemap"
	"rnws/observe/timeline"
	"rnws/observe/timelineview"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/test/require"
	"rnws/workspace"
	"rnws/workspace/store"
)

// newHistoryScenario returns the cases that read stored events, without an app.
func newHistoryScenario() scenario {
	const events, requests, frames = "500,000 events", "20,000 requests", "20,000 frames"
	return scenario{"history", buildHistory, []benchCase{
		{"logs", events, newCallRound("rendered the list", nil)},
		{"logs", "`--grep` for the oldest of them", newCallRound("the first line", args{"grep": "first line"})},
		{"logs", "`--until` the time of the oldest of them", func(r *fixture) {
			oldestEvent := harness.RunJSON[struct{ Events []struct{ Time string } }](r.Env, r.dir, "logs", "--since=0", "--limit=1").Events[0]
			r.timeOperation("console info", args{"until": oldestEvent.Time})
		}},
		{"logs", "`--summary` of them", newCallRound("× ", args{"summary": true})},
		{"errors", "5,000 errors, each with its stack", newCallRound("src/orders.ts:", nil)},
		{"net", requests, newCallRound("/orders/", nil)},
		{"net", "`--url` for the oldest of them", newCallRound("/orders/0?", args{"url": "/orders/0?"})},
		{"net show", requests, func(r *fixture) {
			latestRequest := harness.RunJSON[network.ListResult](r.Env, r.dir, "net", "--limit=1").Requests[0]
			r.timeOperation(latestRequest.URL, args{"id": latestRequest.ID})
		}},
		{"net summary", requests, newCallRound("/orders/:id", nil)},
		{"net sockets", frames, newCallRound("/live", nil)},
		{"net frames", frames, func(r *fixture) {
			socket := harness.RunJSON[network.SocketsResult](r.Env, r.dir, "net", "sockets").Sockets[0]
			r.timeOperation("< text", args{"id": socket.ID})
		}},
		{"diagnose", events + ", all in its range", newCallRound("was declined", args{"since": "1h"})},
		{"timeline", events + ", all in its range", newCallRound("rendered the list", args{"since": "1h"})},
		{"timeline", "`--span`, the oldest of 2,000", newCallRound("rendered the list", args{"span": "step 0"})},
		{"timeline", "`--export` of 100,000 events", newCallRound(".zip", args{"since": "1h", "export": true})},
		{"timeline mark", events, newCallRound("began a span", args{"span": "checkout"})},
		{"flow list", "300 flows of 100 steps", newCallRound("flow1", nil)},
		{"flow check", "300 flows of 100 steps", newCallRound("0 problems", nil)},
		{"flow history", "200 runs of 300 flows", newCallRound("green", nil)},
	}}
}

func buildHistory(r *fixture) {
	r.dir = fakemetro.New(r.T, fakemetro.Options{}).Root
	r.fillStore()
	r.writeFlows()
}

func (r *fixture) writeFlows() {
	steps := repeatNumbered("- tapOn: {id: button-%[1]d}\n- assertVisible: Button %[1]d\n", selectBySize(r, 2, 50))
	for n := range selectBySize(r, 3, 300) {
		r.writeFiles(monorepo.Files{fmt.Sprintf(".rnws/flows/flow%d.yaml", n+1): "appId: demo\n---\n" + steps})
	}
}

// fillStore writes the project's history: per 500 events, 20 requests, 5 errors and 2 marks.
func (r *fixture) fillStore() {
	dir := r.Home.ProjectDir(r.dir)
	require.NoError(r.T, os.MkdirAll(dir, 0o700))
	db, err := store.Open(filepath.Join(dir, "project.db"), store.Project)
	require.NoError(r.T, err)
	defer db.Close()
	log, err := timeline.Open(db, workspace.Retention{})
	require.NoError(r.T, err)
	defer log.Close()

	appendEvent := func(labels timeline.Labels, text string, data any) {
		event := timeline.Event{Labels: labels, Text: text}
		if data != nil {
			event.Data, _ = json.Marshal(data)
		}
		log.Append(event)
	}
	newConsoleLabels := func(kind timeline.Kind, level timeline.Level) timeline.Labels {
		return timeline.Labels{Source: timeline.Console, Kind: kind, Level: level, DeviceRef: timeline.DeviceRef{DeviceLabel: "Pixel", DeviceID: "pixel", Platform: "android"}}
	}
	appendEvent(newConsoleLabels(timeline.Line, timeline.Info), "the first line", nil)
	socketLabels, frameLabels := newConsoleLabels(timeline.Socket, timeline.Info), newConsoleLabels(timeline.Frame, timeline.Debug)
	socketLabels.Stream, frameLabels.Stream = timeline.Network, timeline.Network
	appendEvent(socketLabels, "WebSocket socket.1 open", network.Connection{Key: "socket.1", URL: "wss://api.example.com/live", State: network.SocketOpen})
	for range selectBySize(r, 20, 20_000) {
		appendEvent(frameLabels, "WebSocket socket.1 received text", network.FrameRecord{Key: "socket.1", Direction: "received"})
	}
	for n := range selectBySize(r, 500, 500_000) {
		switch exchange := newExchange(n / 25); {
		case n%250 == 2:
			name := fmt.Sprint("step ", n/250)
			appendEvent(timeline.NewNote(timeline.Info, "").Labels, "mark: "+name, timelineview.MarkResult{Span: name, Session: "app"})
		case n%100 == 3:
			frame := sourcemap.Frame{Function: "charge", File: "src/orders.ts", Line: n/100%200 + 1, Column: 3, IsAppCode: true}
			appendEvent(newConsoleLabels(timeline.Stack, timeline.Error), "", errorlog.Trace{ID: fmt.Sprint(n + 1), Stack: slices.Repeat([]sourcemap.Frame{frame}, 15)})
		case n%100 == 4:
			stack := repeatNumbered("\n    at charge (index.bundle:%d000:17)", 15)
			appendEvent(newConsoleLabels(timeline.Exception, timeline.Error), fmt.Sprint("TypeError: card ", n, " was declined", stack), args{"type": "uncaught", "trace": fmt.Sprint(n)})
		case n%25 < 2:
			labels := newConsoleLabels(timeline.Request, timeline.Debug)
			labels.Stream = timeline.Network
			if n%25 == 1 {
				labels.Level, exchange.State, exchange.Status = timeline.Info, network.Done, 200
			}
			appendEvent(labels, exchange.FormatLine(), exchange)
		default:
			appendEvent(newConsoleLabels(timeline.Line, timeline.Info), fmt.Sprintf("rendered the list of %d rows in %d ms", n, n%300), nil)
		}
	}

	flows := slices.Repeat([]flow.OutcomeRecord{{ID: "checkout", Outcome: flow.Passed, Milliseconds: 4000, Device: "Pixel"}}, selectBySize(r, 3, 300))
	run := monorepo.JSON(flow.RunRecord{Time: time.Now(), Passed: true, Flows: flows})
	for range selectBySize(r, 2, 200) {
		require.NoError(r.T, db.Writer.Exec("INSERT INTO flow_runs (is_suite, passed, run) VALUES (true, true, ?)", run).Error)
	}
}

func newExchange(n int) network.Exchange {
	headers := network.Message{Headers: [][2]string{{"content-type", "application/json"}, {"cache-control", "no-store"}, {"accept-language", "en"}}}
	return network.Exchange{
		Key: fmt.Sprint("past.", n), Via: "fetch", Method: "GET", URL: fmt.Sprintf("https://api%d.example.com/orders/%d?page=2", n%50, n),
		State: network.Pending, Milliseconds: float64(n % 700), Request: headers, Response: headers,
	}
}
