package dashboard

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/internal/redact"
	"rnws/observe/flow"
	"rnws/supervisor/api"
	"rnws/supervisor/project"
)

const (
	// flowsInterval is the interval at which the flow files are read, since an editor or git can change them too.
	flowsInterval = time.Second
	runsInterval  = 200 * time.Millisecond
)

// runRequest selects a run. An empty Flow is the suite.
type runRequest struct {
	Flow, Device string
	Env          []string // KEY=VALUE entries, which may be secret
}

// buildCall returns the call that runs the flow or the suite, or the reason why it must not start.
func (r runRequest) buildCall(p *project.Project) (*op.Operation, api.Request, error) {
	root := p.Info().Root
	args := op.Args{}
	if len(r.Env) > 0 {
		args["env"], _ = json.Marshal(r.Env) // strings always encode
	}
	switch {
	case r.Flow == "" && p.Flows.IsSuiteRunning():
		return nil, api.Request{}, newRunningError("")
	case r.Flow == "":
		return flow.Suite, newRequest(flow.Suite, root, r.Device, args), flow.CheckSuiteParameters(root, r.Env, os.Environ())
	case !filepath.IsLocal(r.Flow):
		return nil, api.Request{}, apierror.InvalidInput.New("the dashboard runs only flows inside the project").WithNext("rnws flow run FILE")
	default:
		args["flow"], _ = json.Marshal(r.Flow) // a string always encodes
		return flow.Run, newRequest(flow.Run, root, r.Device, args), nil
	}
}

// serveRunStart starts a run, and responds without waiting for its result.
func (s *server) serveRunStart(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	var selection runRequest
	if err := decodeBody(w, r, &selection); err != nil {
		return err
	}
	operation, request, err := selection.buildCall(p)
	if err != nil {
		return err
	}
	return s.runs.startRun(p.Info().Root, selection.Flow, func(ctx context.Context, send func(api.Frame) error) api.Frame {
		return s.execute(ctx, operation, request, send)
	})
}

func (s *server) serveRunStop(w http.ResponseWriter, r *http.Request, p *project.Project) error {
	var selection runRequest
	if err := decodeBody(w, r, &selection); err != nil {
		return err
	}
	s.runs.stopRun(p.Info().Root, selection.Flow)
	return nil
}

// runsMessage is the state of a project's runs.
type runsMessage struct {
	Runs           []runStatus `json:"runs"`
	IsSuiteRunning bool        `json:"suiteRunning"` // also true for a suite that the command line or an agent has started
}

func (s *server) streamRuns(ctx context.Context, client stream, p *project.Project) error {
	return client.sendChanges(ctx, runsInterval, func() any {
		return runsMessage{IsSuiteRunning: p.Flows.IsSuiteRunning(), Runs: s.runs.listRuns(p.Info().Root)}
	})
}

// suiteMessage is the locked flows, and the results of earlier suite runs.
type suiteMessage struct {
	Flows   []flow.LockedFlow `json:"flows"`
	History json.RawMessage   `json:"history"`
	Error   *apierror.Error   `json:"error,omitempty"`
}

// streamFlows sends a suiteMessage if the query has "suite", and otherwise the result of `flow list`.
func (s *server) streamFlows(ctx context.Context, client stream, p *project.Project) error {
	root := p.Info().Root
	return client.sendChanges(ctx, flowsInterval, func() any {
		if !client.query.Has("suite") {
			return s.readJSON(ctx, flow.List, root)
		}
		flows, err := flow.ListLockedFlows(root, os.Environ())
		if err != nil {
			return suiteMessage{Error: apierror.From(err)}
		}
		history := s.readJSON(ctx, flow.History, root)
		return suiteMessage{Flows: redact.Value(p.Timeline.Redactor(), flows), History: history.JSON, Error: history.Error}
	})
}

func newRunningError(flowID string) error {
	return ErrAlreadyRunning.New("%s is already running", cmp.Or(flowID, "the suite")).WithNext("wait for its result, or stop it")
}
