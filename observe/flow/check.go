package flow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"rnws/internal/op"
	"rnws/internal/textfmt"
	"rnws/observe/flow/maestro"
	"rnws/workspace"
)

// Check is `rnws flow check`.
var Check = op.Define(op.Spec{
	Name: "flow check", Summary: "Check flow files for errors without running them",
	Examples: []string{"rnws flow check .maestro"},
	Help:     "Reads Maestro YAML with its subflows, scripts and config.yaml, and reports each error and unsupported command by file and line. The command needs no project and no device.",
	Tool:     "flow_info", Action: "check", Effect: op.Read, IsLocal: true, Timeout: time.Minute,
}, runCheck)

// List is `rnws flow list`.
var List = op.Define(op.Spec{
	Name: "flow list", Summary: "List the project's saved flows",
	Examples: []string{"rnws flow list"},
	Help: "A flow's intent is the name in its header. A flow is experimental until its current content has passed, then " +
		"active, unless tagged deprecated. A flow that sends input or HTTP requests counts as changing state, unless tagged read-only.",
	Tool: "flow_info", Effect: op.Read, Requires: op.Project, Timeout: time.Minute,
}, runList)

// CheckResult is the output of Check.
type CheckResult struct {
	Files    int               `json:"files"`
	Problems []maestro.Problem `json:"problems"`

	dir string
}

// HasFailure reports whether any problem was found.
func (r CheckResult) HasFailure() bool { return len(r.Problems) > 0 }

// Text returns one line per problem, and a summary.
func (r CheckResult) Text() string {
	return strings.Join(append(formatProblems(r.Problems, r.dir), fmt.Sprintf("checked %s: %s", textfmt.FormatCount(r.Files, "flow"), textfmt.FormatCount(len(r.Problems), "problem"))), "\n")
}

func runCheck(ctx context.Context, env interface{ Caller() op.Caller }, in struct {
	Paths  []string `json:"paths" help:"the flow files or directories to validate (default .rnws/flows)" hint:"files to check" op:"positional"`
	Config string   `json:"config" help:"the workspace configuration (default: config.yaml in the directory)" op:"cli"`
},
) (CheckResult, error) {
	result := CheckResult{Problems: []maestro.Problem{}, dir: env.Caller().Dir}
	if len(in.Paths) == 0 {
		in.Paths = []string{getFlowsDirectory("")}
	}
	for _, path := range in.Paths {
		path = env.Caller().ResolvePath(path)
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return result, ErrNotFound.New("%w", err).WithNext("pass the path of a flow or of a directory of flows")
		case info.IsDir():
			config, err := selectionInput{Config: in.Config}.loadConfig(env.Caller(), path)
			if err == nil {
				err = result.addDirectory(ctx, path, config)
			}
			if err != nil {
				return result, err
			}
		case maestro.IsConfig(path):
			result.addProblems(maestro.LoadConfig(path).Problems)
		default:
			result.Files++
			result.addProblems(maestro.Load(path).Problems)
		}
	}
	return result, nil
}

func (r *CheckResult) addProblems(problems []maestro.Problem) {
	for _, problem := range problems {
		if !slices.Contains(r.Problems, problem) {
			r.Problems = append(r.Problems, problem)
		}
	}
}

// addDirectory checks config and the flows that its globs select, regardless of their tags. Without globs it also
// checks subdirectories.
func (r *CheckResult) addDirectory(ctx context.Context, directory string, config maestro.Config) error {
	r.addProblems(config.Problems)
	selection := maestro.Config{File: config.File, Globs: config.Globs}
	if len(config.Globs) == 0 || len(config.Problems) > 0 {
		selection.Globs = []string{"**"}
	}
	flows, err := loadDirectory(ctx, directory, selection)
	for _, flow := range flows {
		r.Files++
		r.addProblems(flow.Problems)
	}
	flows = slices.DeleteFunc(flows, func(flow maestro.Bundle) bool {
		return !config.MatchesFile(maestro.ShortenPath(directory, flow.File)) || !config.MatchesTags(flow.Flow)
	})
	if _, _, err := config.OrderFlows(flows); err != nil {
		r.addProblems([]maestro.Problem{{File: config.File, Line: config.FlowsOrderLine, Message: err.Error()}})
	}
	return err
}

type projectEnv interface {
	Caller() op.Caller
	Project() workspace.Project
	Flows() *Store
}

// ListEntry describes one saved flow.
type ListEntry struct {
	ID                 string   `json:"id"`
	Intent             string   `json:"intent"`
	Status             string   `json:"status"`     // experimental, active or deprecated
	Parameters         []string `json:"parameters"` // the required parameters
	OptionalParameters []string `json:"optional"`
	ChangesState       bool     `json:"changesState"`
	IsLocked           bool     `json:"locked"`
	Problem            string   `json:"problem,omitempty"` // the first reason why the flow cannot run
}

// ListResult is the output of List.
type ListResult struct {
	Flows []ListEntry `json:"flows"`
}

// Text returns one line per flow, with optional parameters in brackets.
func (r ListResult) Text() string {
	var rows [][]string
	for _, flow := range r.Flows {
		names := slices.Clone(flow.Parameters)
		for _, name := range flow.OptionalParameters {
			names = append(names, "["+name+"]")
		}
		status := flow.Status + map[bool]string{true: ", locked"}[flow.IsLocked]
		effect := map[bool]string{true: "changes state", false: "reads"}[flow.ChangesState]
		rows = append(rows, []string{flow.ID, status, effect, strings.Join(names, " "), cmp.Or(flow.Problem, flow.Intent)})
	}
	return cmp.Or(textfmt.FormatTable(rows), "no flows yet: use the app, then rnws flow save NAME")
}

func runList(_ context.Context, env projectEnv, _ struct{}) (ListResult, error) {
	root := env.Project().Root
	result := ListResult{Flows: []ListEntry{}}
	files, err := listSavedFlowFiles(root)
	if err != nil {
		return result, err
	}
	for _, file := range files {
		bundle := maestro.Load(file)
		summary := ListEntry{
			ID: getFlowID(root, file), Intent: bundle.Name, Status: "experimental", ChangesState: bundle.ChangesState(),
			Parameters: []string{}, OptionalParameters: []string{},
		}
		for _, parameter := range bundle.ListParameters() {
			if parameter.Required {
				summary.Parameters = append(summary.Parameters, parameter.Name)
			} else {
				summary.OptionalParameters = append(summary.OptionalParameters, parameter.Name)
			}
		}
		manifest, manifestErr := readManifest(getLockDirectory(root, summary.ID))
		hasPassed, err := env.Flows().hasPassed(bundle.Hash())
		if err != nil {
			return result, err
		}
		summary.IsLocked = manifestErr == nil
		switch {
		case len(bundle.Problems) > 0:
			summary.Problem = bundle.Problems[0].Format(root)
		case bundle.HasTag("deprecated"):
			summary.Status = "deprecated"
		case hasPassed || manifest.Hash == bundle.Hash():
			summary.Status = "active"
		}
		result.Flows = append(result.Flows, summary)
	}
	return result, nil
}
