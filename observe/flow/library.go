// Package flow manages a project's flows: the files in .rnws/flows, their locked copies in .rnws/e2e, the history of
// their runs, and the operations on them.
package flow

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/flow/maestro"
)

// Errors that prevent a flow from starting.
var (
	ErrNotFound   = apierror.Define("FLOW_NOT_FOUND", "No flow has the specified id or path, or no flow is selected to run.", "rnws flow list")
	ErrInvalid    = apierror.Define("FLOW_INVALID", "The flow has an error or a command that rnws does not support. Nothing was run.", "correct the flow, then rnws flow check")
	ErrParameters = apierror.Define("FLOW_PARAMETERS_MISSING", "A required parameter of the flow has no value. Nothing was run.", "pass each parameter with --env KEY=VALUE")
)

func getFlowsDirectory(root string) string { return filepath.Join(root, ".rnws", "flows") }

func listSavedFlowFiles(root string) ([]string, error) {
	files, err := maestro.ListFlowFiles(getFlowsDirectory(root))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// getFlowID returns the path of file relative to .rnws/flows, or its base name if it is elsewhere, without the
// extension.
func getFlowID(root, file string) string {
	relativePath := maestro.ShortenPath(getFlowsDirectory(root), file)
	if relativePath != file {
		return maestro.TrimExtension(relativePath)
	}
	return maestro.TrimExtension(filepath.Base(file))
}

// isFlowID reports whether name is the id of a saved flow, which takes precedence over a path.
func isFlowID(root, name string) bool {
	files, _ := listSavedFlowFiles(root) // openFlow reports the error
	return slices.ContainsFunc(files, func(file string) bool { return getFlowID(root, file) == name })
}

// loadedFlow is a flow bundle with its ID.
type loadedFlow struct {
	maestro.Bundle
	id string
}

// openFlow loads the flow whose ID, or else path, is name.
func openFlow(root string, caller op.Caller, name string) (loadedFlow, error) {
	files, err := listSavedFlowFiles(root)
	if err != nil {
		return loadedFlow{}, err
	}
	ids := make([]string, len(files))
	for i, file := range files {
		ids[i] = getFlowID(root, file)
	}
	file := caller.ResolvePath(name)
	index := slices.Index(ids, name)
	if index >= 0 {
		file = files[index]
	} else if _, err := os.Stat(file); err != nil {
		message := "there is no flow or file " + apierror.QuoteShellArg(name)
		if len(ids) > 0 {
			message += "; the nearest is " + apierror.FindNearest(name, ids)
		}
		return loadedFlow{}, ErrNotFound.New("%s", message).WithNext("rnws flow list")
	}
	bundle := maestro.Load(file)
	if len(bundle.Problems) > 0 {
		return loadedFlow{}, ErrInvalid.New("%s", strings.Join(formatProblems(bundle.Problems, root), "\n")).
			WithNext("fix the reported problem, then: rnws flow check %s", apierror.QuoteShellArg(file)).WithDetail("problems", bundle.Problems)
	}
	return loadedFlow{bundle, getFlowID(root, file)}, nil
}

func formatProblems(problems []maestro.Problem, dir string) (lines []string) {
	for _, problem := range problems {
		lines = append(lines, problem.Format(dir))
	}
	return lines
}

// parametersInput is the input that sets a flow's parameters.
type parametersInput struct {
	Env  []string    `json:"env" short:"e" help:"set a parameter, as KEY=VALUE; parameters named MAESTRO_… are also read from the environment" hint:"KEY=VALUE" op:"secret"`
	Wait op.Duration `json:"wait" help:"the timeout for a step to find an element (default 17s)" op:"cli"`
}

// parseValues parses Env. Its errors never quote an entry, which may be a secret value without a name.
func (in parametersInput) parseValues() (map[string]string, error) {
	const maxValueBytes = 100_000
	inputValues := map[string]string{}
	for i, entry := range in.Env {
		name, value, hasValue := strings.Cut(entry, "=")
		if !hasValue || !maestro.IsIdentifier(name) || len(value) > maxValueBytes {
			return nil, apierror.InvalidInput.New("parameter %d is not KEY=VALUE, with a value of at most %d bytes", i+1, maxValueBytes).WithNext("for example: -e CITY=Oslo")
		}
		inputValues[name] = value
	}
	return inputValues, nil
}

// resolveParameters returns the values that flow can read, from inputValues and the MAESTRO_ variables in environ.
func resolveParameters(flow loadedFlow, inputValues map[string]string, environ []string) (map[string]string, error) {
	values := map[string]string{}
	var missingNames []string
	for _, parameter := range flow.ListParameters() {
		value, isSet := inputValues[parameter.Name]
		if !isSet {
			value = getEnvironParameter(environ, parameter.Name)
			isSet = value != ""
		}
		if isSet {
			values[parameter.Name] = value
		} else if parameter.Required {
			missingNames = append(missingNames, parameter.Name)
		}
	}
	if len(missingNames) > 0 {
		return nil, ErrParameters.New("%s needs a value for %s", flow.id, strings.Join(missingNames, ", ")).
			WithNext("pass each parameter as -e KEY=VALUE").WithDetail("missing", missingNames)
	}
	availableValues := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if strings.HasPrefix(name, "MAESTRO_") && value != "" {
			availableValues[name] = value
		}
	}
	maps.Copy(availableValues, inputValues)
	for name, value := range availableValues { // include names that appear only in a script, or in lowercase inside an expression
		for _, text := range flow.Texts {
			if strings.Contains(text, name) {
				values[name] = value
			}
		}
	}
	return values, nil
}
