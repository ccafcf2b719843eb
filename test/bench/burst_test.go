//go:build bench && linux

package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"rnws/internal/cdp"
	"rnws/lifecycle/metro"
	"rnws/test/harness"
	"rnws/test/require"
)

const burstText = "burst line "

func formatBurstLine(index int) string { return burstText + strconv.Itoa(index) }

func buildBurstCode(lineCount int) string {
	return fmt.Sprintf("for (let i = 0; i < %d; i++) console.log(%q + i)", lineCount, burstText)
}

func init() {
	registerRow(10, "burst", func(t *testing.T) {
		smallPeakMB := measureBurst(t, harness.BareApp, 50_000, 3, "50,000 console lines")
		largePeakMB := measureBurst(t, harness.BareApp, 500_000, 1, "500,000 console lines")
		reportComparison("The supervisor's peak memory in 500,000 lines", newMaxRatioTarget(1.5), []measurement{{"", largePeakMB, "MB"}, {"in 50,000:", smallPeakMB, "MB"}})
	})
	registerRow(11, "expo-burst", func(t *testing.T) {
		measureBurst(t, harness.DemoExpo, 50_000, 1, "50,000 console lines, which Expo also echoes")
	})
}

// measureBurst reports the time to receive lineCount console lines, and returns the supervisor's peak memory in MB.
// Each run has its own phone, and only one of the two clients is attached to it.
func measureBurst(t *testing.T, app string, lineCount, rounds int, workload string) (peakMB float64) {
	env := harness.New(t)
	dir := env.CopyApp(app)
	port := env.RunUp(dir).Port

	rnwsRunner := runner{"rnws", func() time.Duration {
		phone := env.StartPhone(port)
		defer phone.Kill()
		env.WaitForAttached(dir, 1)
		agent, startSeq := env.StartAgent(dir), harness.RunJSON[logsPage](env, dir, "logs", "--limit", "1").Next

		startTime := time.Now()
		phone.Eval(buildBurstCode(lineCount))
		for !strings.Contains(agent.MustCall("logs", harness.Args{"source": []string{"console"}, "limit": 1}), formatBurstLine(lineCount-1)) {
			time.Sleep(10 * time.Millisecond)
			if time.Since(startTime) > burstTimeout {
				t.Fatalf("line %d was not stored within %s", lineCount-1, burstTimeout)
			}
		}
		elapsed := time.Since(startTime)

		peakMB = max(peakMB, readPeakMemory(t, env.GetSupervisorPID()))
		if storedCount := countOrderedLines(env, dir, startSeq); storedCount != lineCount {
			t.Fatalf("stored line count = %d, expected %d", storedCount, lineCount)
		}
		env.MustRun(dir, "shutdown", "--keep")
		return elapsed
	}}
	rawRunner := runner{"a raw CDP client", func() time.Duration {
		env.MustRun(dir, "shutdown", "--keep")
		phone := env.StartPhone(port, "--lenient")
		defer phone.Kill()
		return timeRawClient(t, env, port, lineCount, func() { phone.Eval(buildBurstCode(lineCount)) })
	}}
	reportComparison(workload+", none lost", newMaxRatioTarget(1.2), measureMedians(rounds, rnwsRunner, rawRunner))
	env.MustRun(dir, "down", "--kill")
	return peakMB
}

const burstTimeout = 10 * time.Minute

// timeRawClient times a CDP client that enables Runtime and only counts the console events.
func timeRawClient(t *testing.T, env *harness.Env, port, lineCount int, startBurst func()) time.Duration {
	ctx, cancel := context.WithTimeout(t.Context(), burstTimeout)
	defer cancel()
	client := metro.Client{Addr: fmt.Sprint("127.0.0.1:", port)}
	var targets []metro.Target
	env.WaitUntil("the app is listed", func() (any, bool) {
		targets, _ = client.ListTargets(ctx)
		return targets, len(targets) == 1
	})
	socket, err := client.Dial(ctx, targets[0].Path)
	require.NoError(t, err)
	receivedCount := 0
	allReceived := make(chan struct{})
	conn := cdp.Open(socket, func(_ string, params json.RawMessage) {
		if strings.Contains(string(params), burstText) {
			receivedCount++
			if receivedCount == lineCount {
				close(allReceived)
			}
		}
	})
	defer conn.Close()
	require.NoError(t, conn.Call(ctx, "Runtime.enable", nil, nil))

	startTime := time.Now()
	startBurst()
	select {
	case <-allReceived:
	case <-conn.Done():
		t.Fatalf("the raw client lost its connection: %v", conn.Err())
	case <-ctx.Done():
		t.Fatalf("the raw client did not receive %d lines within %s", lineCount, burstTimeout)
	}
	return time.Since(startTime)
}

type logsPage struct {
	Events []harness.Event
	Next   int64
	More   bool
}

// countOrderedLines counts the burst's lines after afterSeq, up to the first line that is out of order.
func countOrderedLines(env *harness.Env, dir string, afterSeq int64) (lineCount int) {
	for page := (logsPage{Next: afterSeq, More: true}); page.More; {
		page = harness.RunJSON[logsPage](env, dir, "logs", "--grep", burstText, "--source", "console", "--limit", "50000", "--since", fmt.Sprint(page.Next))
		for _, event := range page.Events {
			if event.Text != formatBurstLine(lineCount) {
				return lineCount
			}
			lineCount++
		}
	}
	return lineCount
}

func readPeakMemory(t *testing.T, pid int) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	require.NoError(t, err)
	_, valueText, _ := strings.Cut(string(status), "VmHWM:")
	var kilobytes float64
	_, err = fmt.Sscan(valueText, &kilobytes)
	require.NoError(t, err)
	return kilobytes / 1024
}
