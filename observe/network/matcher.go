package network

import (
	"strings"

	"rnws/observe/timeline"
)

// NewMatcher returns the request predicate of `wait` and `assert`. pattern is part of a URL or of an operation's name,
// optionally preceded by a method and a space. operation and status have the syntax of `net`; empty matches any. If
// status is empty, only requests that have ended match.
func NewMatcher(pattern, operation, status string) (func(Request) bool, error) {
	filter := filterInput{URL: pattern, Operation: operation, Status: statusList(strings.ToLower(status))}
	if method, url, hasMethod := strings.Cut(pattern, " "); hasMethod {
		filter.Method = method
		filter.URL = strings.TrimSpace(url)
	}
	_, isMatch, err := filter.compileFilter(timeline.DeviceFilter{})
	return func(request Request) bool {
		request = filter.selectOperations(request)
		return isMatch(request) && !request.isRetried() && (status != "" || request.hasEnded())
	}, err
}
