package screencmd

import (
	"context"
	"fmt"
	"strings"
	"time"

	"rnws/devices"
	"rnws/internal/op"
	"rnws/observe/media"
	"rnws/observe/network"
	"rnws/observe/perf"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// Observe is `rnws observe`.
var Observe = op.Define(op.Spec{
	Name:     "observe",
	Summary:  "Show the screen's elements, a screenshot, recent requests and metrics in one reply",
	Hint:     "adds image, requests, metrics",
	Examples: []string{"rnws observe"},
	Help:     "Returns the screen's elements, a screenshot, and the errors and requests of the last minute, in one call.",
	Tool:     "screen", Action: "observe", Effect: op.Read, Requires: op.Project, Replaces: op.Runtime, Timeout: time.Minute,
	NeedsDevice: true, NeedsEnviron: true, HasAppData: true,
}, runObserve)

type observeEnv interface {
	screen.Env
	media.Env
	perf.Env
}

// ObserveResult is the output of Observe. Errors are reported among the screen's findings.
type ObserveResult struct {
	ScreenResult
	Screenshot *media.ScreenshotResult `json:"screenshot,omitempty"`
	Network    network.Stats           `json:"network"`
	Requests   []string                `json:"requests"` // the most recent requests
	Metrics    []string                `json:"metrics"`
}

func runObserve(ctx context.Context, env observeEnv, _ struct{}) (ObserveResult, error) {
	const maxListedRequests = 8
	const maxCountedRequests = 1000
	screenResult, err := runScreen(ctx, env, screenInput{})
	if err != nil {
		return ObserveResult{}, err
	}
	result := ObserveResult{ScreenResult: screenResult, Requests: []string{}, Metrics: []string{}}
	if screenshot, err := media.SaveScreenshot(ctx, env, devices.Rect{}); err == nil {
		result.Screenshot = &screenshot
	} else {
		op.Warn(ctx, "the screenshot failed: %s", err)
	}
	query := timeline.Query{Since: time.Now().Add(-screen.RecentWindow), Device: timeline.NewDeviceFilter(env.Binding().Device.Key()), Limit: maxCountedRequests}
	requests, err := env.Network().ReadRequests(ctx, query)
	result.Network = network.ComputeStats(requests)
	for _, request := range requests[max(0, len(requests)-maxListedRequests):] {
		result.Requests = append(result.Requests, fmt.Sprintf("%d %.300s", request.ID, request.FormatLine()))
	}
	report, _ := perf.Measure(ctx, env, 0) // metrics are optional, so a failure leaves them empty
	result.Metrics = report.FormatLines()
	return result, err
}

// Image returns the screenshot's preview, which only MCP replies include.
func (r ObserveResult) Image() []byte {
	if r.Screenshot == nil {
		return nil
	}
	return r.Screenshot.Image()
}

// Text returns the screen listing, followed by requests, metrics and the screenshot's path.
func (r ObserveResult) Text() string {
	suffix := fmt.Sprintf("\nrequests in the last minute: %d, %d failed, %d pending", r.Network.Count, r.Network.FailedCount, r.Network.PendingCount)
	suffix = strings.Join(append([]string{suffix}, r.Requests...), "\n ")
	if len(r.Metrics) > 0 {
		suffix += "\nmetrics: " + strings.Join(r.Metrics, "; ")
	}
	if r.Screenshot != nil {
		suffix += "\nscreenshot: " + r.Screenshot.Path
	}
	if r.maxReplyBytes > 0 {
		r.maxReplyBytes = max(1, r.maxReplyBytes-len(suffix))
	}
	return r.ScreenResult.Text() + suffix
}
