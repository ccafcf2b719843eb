package flow

import (
	"errors"
	"strings"

	"rnws/internal/envlist"
)

// LockedFlow describes one flow of the suite.
type LockedFlow struct {
	ID                 string   `json:"id"`
	Parameters         []string `json:"parameters"` // the parameters that need a value from the caller
	OptionalParameters []string `json:"optional"`
	Problem            string   `json:"problem,omitempty"` // why the locked copy cannot run
}

// ListLockedFlows describes the suite of the project at root. A parameter that environ sets is optional.
func ListLockedFlows(root string, environ []string) ([]LockedFlow, error) {
	directories, err := listLockDirectories(root)
	flows := make([]LockedFlow, len(directories))
	for i, directory := range directories {
		flow, reason := loadLockedCopy(directory)
		flows[i] = LockedFlow{ID: flow.id, Parameters: []string{}, OptionalParameters: []string{}, Problem: reason}
		if reason != "" {
			continue
		}
		for _, parameter := range flow.ListParameters() {
			if parameter.Required && getEnvironParameter(environ, parameter.Name) == "" {
				flows[i].Parameters = append(flows[i].Parameters, parameter.Name)
			} else {
				flows[i].OptionalParameters = append(flows[i].OptionalParameters, parameter.Name)
			}
		}
	}
	return flows, err
}

// getEnvironParameter returns the value of the parameter in environ. Only MAESTRO_ variables are parameters.
func getEnvironParameter(environ []string, name string) string {
	if !strings.HasPrefix(name, "MAESTRO_") {
		return ""
	}
	return envlist.Get(environ, name)
}

// CheckSuiteParameters returns ErrParameters if the suite would skip a flow because neither parameters, which are
// KEY=VALUE entries, nor environ has a value that the flow requires.
func CheckSuiteParameters(root string, parameters, environ []string) error {
	inputValues, err := parametersInput{Env: parameters}.parseValues()
	if err != nil {
		return err
	}
	directories, err := listLockDirectories(root)
	if err != nil {
		return err
	}
	var errs []error
	for _, directory := range directories {
		flow, reason := loadLockedCopy(directory)
		if reason == "" {
			_, err := resolveParameters(flow, inputValues, environ)
			errs = append(errs, err)
		}
	}
	if err := errors.Join(errs...); err != nil {
		return ErrParameters.New("%v", err).WithNext("set a value for each of those parameters")
	}
	return nil
}
