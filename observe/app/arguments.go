package app

import (
	"strconv"
	"strings"

	"rnws/devices"
	"rnws/internal/apierror"
)

// parseLaunchArguments parses entries of the form NAME=VALUE.
func parseLaunchArguments(entries []string) (arguments []devices.LaunchArgument, err error) {
	for _, entry := range entries {
		name, text, hasValue := strings.Cut(entry, "=")
		if !hasValue || name == "" {
			return nil, apierror.InvalidInput.New("a launch argument must be NAME=VALUE").WithNext("rnws app restart --arg isTest=true")
		}
		arguments = append(arguments, devices.LaunchArgument{Name: name, Value: parseArgumentValue(text)})
	}
	return arguments, nil
}

// parseArgumentValue converts text to a bool or a number only if that formats back to the same text, so "007" stays a
// string.
func parseArgumentValue(text string) any {
	if text == "true" || text == "false" {
		return text == "true"
	}
	if numericValue, err := strconv.ParseInt(text, 10, 64); err == nil && strconv.FormatInt(numericValue, 10) == text {
		return numericValue
	}
	if numericValue, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, ".") && strconv.FormatFloat(numericValue, 'f', -1, 64) == text {
		return numericValue
	}
	return text
}
