package jsruntime

import (
	"context"
	"strconv"
	"sync/atomic"

	"rnws/internal/cdp"
	"rnws/internal/panics"
	"rnws/observe/inject"
)

// maxInspections equals the number of promises that the script tracks. The script repeats a dropped request.
const maxInspections = 20

// promiseInspector reports to a page's script whether a tracked promise has settled. Only a debugger can
// read that state without marking the promise's rejection as handled.
type promiseInspector struct {
	conn        *cdp.Conn
	caller      *scriptCaller
	activeCount atomic.Int32
}

// startInspection inspects the promise with the decimal id idText in a goroutine, which ends with run at the latest.
func (p *promiseInspector) startInspection(run *bundleRun, idText string) {
	promiseID, err := strconv.Atoi(idText)
	if err != nil || p.activeCount.Load() >= maxInspections {
		return
	}
	p.activeCount.Add(1)
	panics.Go(func() {
		defer p.activeCount.Add(-1)
		state := p.readSettledState(run.ctx, promiseID)
		if state == "" {
			return
		}
		evaluator := inject.EvaluatorFunc(func(ctx context.Context, method string, argument any) (inject.Value, error) {
			reply, err := p.caller.callMethod(ctx, run, method, argument)
			return reply.Value, err
		})
		_ = inject.ReportPromiseState(run.ctx, evaluator, promiseID, state) // after a failure, the script repeats its request
	})
}

// readSettledState returns "resolved" or "rejected", or "" if the promise is pending or cannot be read.
func (p *promiseInspector) readSettledState(ctx context.Context, promiseID int) string {
	var response struct {
		Result struct {
			ObjectID string
			Preview  struct {
				Properties []struct{ Name, Value string }
			}
		}
	}
	params := cdp.Params{"expression": inject.TrackedPromiseExpression(promiseID), "generatePreview": true, "silent": true}
	if p.conn.Call(ctx, "Runtime.evaluate", params, &response) != nil || response.Result.ObjectID == "" {
		return ""
	}
	_ = p.conn.Call(ctx, "Runtime.releaseObject", cdp.Params{"objectId": response.Result.ObjectID}, nil) // fails only if the page has closed
	for _, property := range response.Result.Preview.Properties {
		if property.Name == "[[PromiseState]]" {
			return map[string]string{"fulfilled": "resolved", "rejected": "rejected"}[property.Value]
		}
	}
	return ""
}
