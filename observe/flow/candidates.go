package flow

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/op"
	"rnws/observe/flow/maestro"
)

// Candidate is a flow that an operation may select to run.
type Candidate struct {
	Prepared
	Problem string // why the flow cannot run
	// Sequence is the directory of a flow whose config.yaml has a flowsOrder. Those flows may depend on each other.
	Sequence string
}

// ListCandidates returns the flows that names select, as Prepare does. Without names it returns the saved flows, and the
// locked copies that differ from all of those.
func ListCandidates(ctx context.Context, root string, caller op.Caller, names, parameters []string) (candidates []Candidate, err error) {
	if len(names) == 0 {
		return listProjectCandidates(root, caller, parameters)
	}
	for _, name := range names {
		flows, err := Prepare(ctx, root, caller, []string{name}, parameters)
		if err != nil {
			return nil, err
		}
		sequence := ""
		directory := caller.ResolvePath(name)
		if config, err := (selectionInput{}).loadConfig(caller, directory); err == nil && len(config.FlowsOrder) > 0 {
			sequence = directory
		}
		for _, flow := range flows {
			candidates = append(candidates, Candidate{Prepared: flow, Sequence: sequence})
		}
	}
	return candidates, nil
}

func listProjectCandidates(root string, caller op.Caller, parameters []string) (candidates []Candidate, err error) {
	inputValues, err := parametersInput{Env: parameters}.parseValues()
	if err != nil {
		return nil, err
	}
	addCandidate := func(flow loadedFlow, problem string) {
		candidate := Candidate{Prepared: Prepared{Bundle: flow.Bundle, ID: flow.id}, Problem: problem}
		if problem == "" {
			var parameterErr error
			if candidate.ParameterValues, parameterErr = resolveParameters(flow, inputValues, caller.Environ); parameterErr != nil {
				candidate.Problem = parameterErr.Error() + "; pass each as -e KEY=VALUE"
			}
		}
		candidates = append(candidates, candidate)
	}

	savedFlows, err := loadStandaloneFlows(root)
	if err != nil {
		return nil, err
	}
	savedHashes := map[string]bool{}
	for _, flow := range savedFlows {
		savedHashes[flow.Hash()] = true
		addCandidate(flow, strings.Join(formatProblems(flow.Problems, root), "; "))
	}
	directories, err := listLockDirectories(root)
	for _, directory := range directories {
		flow, reason := loadLockedCopy(directory)
		if reason != "" || !savedHashes[flow.Hash()] {
			flow.id += " (locked)"
			addCandidate(flow, reason)
		}
	}
	return candidates, err
}

// loadStandaloneFlows loads the saved flows, except deprecated ones, and subflows that are in a subdirectory or require
// a parameter.
func loadStandaloneFlows(root string) (flows []loadedFlow, err error) {
	files, err := listSavedFlowFiles(root)
	subflowFiles := map[string]bool{}
	for _, file := range files {
		bundle := maestro.Load(file)
		for path := range bundle.Texts {
			subflowFiles[path] = subflowFiles[path] || path != file
		}
		flows = append(flows, loadedFlow{bundle, getFlowID(root, file)})
	}
	return slices.DeleteFunc(flows, func(flow loadedFlow) bool {
		requiresParameter := slices.ContainsFunc(flow.ListParameters(), func(parameter maestro.Parameter) bool { return parameter.Required })
		return flow.HasTag("deprecated") || subflowFiles[flow.File] && (strings.Contains(flow.id, "/") || requiresParameter)
	}), err
}

// listLockDirectories returns the directory of each locked flow.
func listLockDirectories(root string) (directories []string, err error) {
	entries, err := os.ReadDir(getLocksDirectory(root))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if !entry.Type().IsRegular() && !strings.HasPrefix(entry.Name(), ".") {
			directories = append(directories, filepath.Join(getLocksDirectory(root), entry.Name()))
		}
	}
	return directories, err
}
