package network

import (
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/redact"
	"rnws/observe/timeline"
)

// filterInput contains the request filters of the list and summary operations.
type filterInput struct {
	URL       string         `json:"url" help:"include only URLs or GraphQL operation names that contain this text, where * is a wildcard" hint:"URL part"`
	Operation string         `json:"operation" help:"include only GraphQL operations with this exact name, where * is a wildcard" hint:"GraphQL name"`
	Method    string         `json:"method" help:"include only requests with this HTTP method" hint:"HTTP method"`
	Status    statusList     `json:"status" help:"include only these statuses: a code (404), a class (5xx), failed, pending, aborted or unfinished; comma-separated" hint:"5xx, failed, pending"`
	Since     timeline.Bound `json:"since" help:"start after this id or seq, or at an age (5m) or a time (14:30)" hint:"id or age (5m)"`
	Until     timeline.Bound `json:"until" help:"end before this id or seq, or at an age or a time" hint:"id or age"`
}

// statusList is a comma-separated list of status filters.
type statusList string

// UnmarshalJSON accepts a number as well as a string.
func (s *statusList) UnmarshalJSON(raw []byte) error {
	*s = statusList(strings.ToLower(strings.Trim(string(raw), `"`)))
	return nil
}

func parseStatusFilter(token string) (func(Exchange) bool, error) {
	statusCode, err := strconv.Atoi(strings.Replace(token, "xx", "00", 1))
	state := State(token)
	switch {
	case state == Failed:
		return Exchange.HasFailed, nil
	case state == Pending || state == Aborted || state == Unfinished:
		return func(exchange Exchange) bool { return exchange.State == state }, nil
	case err != nil || statusCode < 100 || statusCode > 999 || len(token) != 3:
		return nil, apierror.InvalidInput.New("status %.40q is not a status (404), a class (5xx), failed, pending, aborted or unfinished", token).
			WithNext("rnws net --help")
	case strings.HasSuffix(token, "xx"):
		return func(exchange Exchange) bool {
			return exchange.Status/100 == statusCode/100 && !exchange.hasErrorsDespiteStatus()
		}, nil
	default:
		return func(exchange Exchange) bool {
			return exchange.Status == statusCode && !exchange.hasErrorsDespiteStatus()
		}, nil
	}
}

// compileFilter returns a timeline query that preselects events, and the predicate that applies the exact filter.
func (input filterInput) compileFilter(device timeline.DeviceFilter) (query timeline.Query, isMatch func(Request) bool, err error) {
	var statusFilters []func(Exchange) bool
	onlyFailures := true
	for token := range strings.FieldsFuncSeq(string(input.Status), func(char rune) bool { return char == ',' || char == ' ' }) {
		statusFilter, err := parseStatusFilter(token)
		if err != nil {
			return query, nil, err
		}
		statusFilters = append(statusFilters, statusFilter)
		onlyFailures = onlyFailures && (State(token) == Failed || token[0] >= '4' && token[0] <= '9')
	}
	const maxGrepLength = 500
	query.Device = device
	query.Grep = slices.MaxFunc(strings.Split(input.URL, "*"), func(a, b string) int { return len(a) - len(b) })
	query.Grep = strings.TrimSuffix(truncateText(query.Grep, maxGrepLength), "…")
	if redact.Text(input.URL) != input.URL {
		query.Grep = "" // the stored URL contains a redaction handle instead of the secret
	}
	if len(statusFilters) > 0 && onlyFailures {
		query.MinLevel = timeline.Warn // the store has an index on the level
	}
	err = query.SetRange(input.Since, input.Until)
	return query, func(request Request) bool {
		request = input.selectOperations(request)
		return (input.matchesURL(request) && input.Operation == "" || len(request.Operations) > 0) && (input.Method == "" || strings.EqualFold(input.Method, request.Method)) &&
			(len(statusFilters) == 0 || slices.ContainsFunc(statusFilters, func(statusFilter func(Exchange) bool) bool { return statusFilter(request.Exchange) }))
	}, err
}

func (input filterInput) matchesURL(request Request) bool {
	return matchesPattern(input.URL, request.URL) || matchesPattern(input.URL, redact.RestoreForMatching(request.URL))
}

// selectOperations returns request with only the matching GraphQL operations, so that other operations in a batch do
// not affect its status.
func (input filterInput) selectOperations(request Request) Request {
	if len(request.Operations) == 0 {
		return request
	}
	hasMatchingURL := input.matchesURL(request)
	request.Operations = slices.DeleteFunc(slices.Clone(request.Operations), func(operation Operation) bool {
		return !hasMatchingURL && !matchesPattern(input.URL, operation.Name) || input.Operation != "" && !matchesOperation(input.Operation, operation.Name)
	})
	return request
}
