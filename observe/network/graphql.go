package network

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"rnws/internal/redact"
)

// Limits on the stored details of an operation.
const (
	maxOperationNameLength = 100
	maxErrorTextLength     = 200
	maxOperationErrors     = 3
)

const maxListedOperations = 5

// Operation is one GraphQL operation of a request or of a WebSocket frame. Its document and variables are not stored.
type Operation struct {
	Name        string         `json:"name"`                  // the first field's name if IsAnonymous; the start of the ID for a persisted query that has no name
	Type        string         `json:"type,omitempty"`        // query, mutation or subscription; unknown without the document
	IsAnonymous bool           `json:"isAnonymous,omitempty"` // the document does not name the operation
	IsPersisted bool           `json:"isPersisted,omitempty"` // a hash or an id was sent in place of the document
	IsRetried   bool           `json:"isRetried,omitempty"`   // the server did not recognize the hash, and the client then sent the document
	ErrorCount  int            `json:"errorCount,omitempty"`
	Errors      []GraphQLError `json:"errors,omitempty"` // contains at most the first maxOperationErrors errors
}

// GraphQLError is an entry of a reply's `errors`.
type GraphQLError struct {
	Message string `json:"message"`
	Code    string `json:"code,omitempty"` // the value of extensions.code
	Path    string `json:"path,omitempty"`
}

func (o Operation) hasFailed() bool { return o.ErrorCount > 0 && !o.IsRetried }

// formatName returns "mutation Checkout", or "query {viewer}" for an anonymous operation.
func (o Operation) formatName() string {
	name := o.Name
	if o.IsAnonymous {
		name = "{" + name + "}"
	}
	if o.IsPersisted {
		return "persisted " + name
	}
	return strings.TrimSpace(cmp.Or(o.Type, "operation") + " " + name)
}

// formatErrors returns the first error and the number of others, or "" if the operation has not failed.
func (o Operation) formatErrors() string {
	switch {
	case !o.hasFailed():
		return ""
	case len(o.Errors) == 0:
		return fmt.Sprintf("GraphQL errors: %d", o.ErrorCount)
	case o.ErrorCount == 1:
		return "GraphQL error: " + o.Errors[0].formatMessage()
	default:
		return fmt.Sprintf("GraphQL error: %s, and %d more", o.Errors[0].formatMessage(), o.ErrorCount-1)
	}
}

func (e GraphQLError) formatMessage() string {
	text := cmp.Or(e.Message, "no message")
	if e.Code != "" {
		text += " [" + e.Code + "]"
	}
	return escapeNewlines(text)
}

// redactSecrets redacts and truncates the operation's fields, which the app can fill with arbitrary text.
func (o *Operation) redactSecrets(redactor *redact.Redactor) {
	sanitize := func(text string, maxLength int) string { return truncateText(redactor.Text(text), maxLength) }
	o.Name = sanitize(o.Name, maxOperationNameLength)
	o.Type = sanitize(o.Type, maxOperationNameLength)
	o.Errors = o.Errors[:min(len(o.Errors), maxOperationErrors)]
	for i, entry := range o.Errors {
		o.Errors[i] = GraphQLError{sanitize(entry.Message, maxErrorTextLength), sanitize(entry.Code, maxOperationNameLength), sanitize(entry.Path, maxErrorTextLength)}
	}
}

// matchesOperation reports whether name equals pattern, case-insensitively and with * for any text. The script has the same rule.
func matchesOperation(pattern, name string) bool {
	return matchesPattern("\n"+pattern+"\n", "\n"+name+"\n")
}

func (e Exchange) hasGraphQLErrors() bool {
	return slices.ContainsFunc(e.Operations, Operation.hasFailed)
}

// hasErrorsDespiteStatus reports whether the response has a success status but contains GraphQL errors.
func (e Exchange) hasErrorsDespiteStatus() bool {
	return e.Status < http.StatusBadRequest && e.hasGraphQLErrors()
}

// isRetried reports whether the reply only requested the documents of persisted queries, which the client then sent.
func (e Exchange) isRetried() bool {
	return len(e.Operations) > 0 && !slices.ContainsFunc(e.Operations, func(o Operation) bool { return !o.IsRetried })
}

// formatOperations returns the names of the operations after a space, or "" for a request that is not GraphQL.
func (e Exchange) formatOperations() string {
	var names []string
	for _, operation := range e.Operations[:min(len(e.Operations), maxListedOperations)] {
		names = append(names, " "+operation.formatName())
	}
	if len(e.Operations) > maxListedOperations {
		names = append(names, fmt.Sprintf(" and %d more", len(e.Operations)-maxListedOperations))
	}
	return strings.Join(names, ",")
}

// formatSearchText returns the URL and operation names that FormatLine omits, on a separate line, so that the store's
// text search can match a URL filter.
func (e Exchange) formatSearchText() string {
	var omittedParts []string
	if e.getDisplayURL() != e.URL {
		omittedParts = append(omittedParts, e.URL)
	}
	for _, operation := range e.Operations[min(len(e.Operations), maxListedOperations):] {
		omittedParts = append(omittedParts, operation.Name)
	}
	return strings.TrimRight("\n"+strings.Join(omittedParts, " "), "\n")
}

// getGraphQLNotes describes the first operation that failed.
func (e Exchange) getGraphQLNotes() (notes []string) {
	if index := slices.IndexFunc(e.Operations, Operation.hasFailed); index >= 0 {
		description := e.Operations[index].formatErrors()
		if len(e.Operations) > 1 {
			description = e.Operations[index].Name + ": " + description
		}
		notes = append(notes, description)
	}
	if slices.ContainsFunc(e.Operations, func(o Operation) bool { return o.IsRetried }) {
		notes = append(notes, "unknown hash, resent with the document")
	}
	if e.ErrorsUnchecked != "" {
		notes = append(notes, "GraphQL errors not checked: "+e.ErrorsUnchecked)
	}
	return notes
}

// formatGraphQLErrors returns a line for each stored error.
func (e Exchange) formatGraphQLErrors() (lines []string) {
	for _, operation := range e.Operations {
		for _, entry := range operation.Errors {
			location := operation.formatName()
			if entry.Path != "" {
				location += " at " + entry.Path
			}
			lines = append(lines, escapeNewlines("error in "+location+": "+entry.formatMessage()))
		}
	}
	return lines
}

// SplitByOperation returns a copy of r for each operation of a GraphQL batch, or else r alone.
func (r Request) SplitByOperation() []Request {
	if len(r.Operations) < 2 {
		return []Request{r}
	}
	requests := make([]Request, len(r.Operations))
	for i := range requests {
		requests[i] = r
		requests[i].Operations = r.Operations[i : i+1]
	}
	return requests
}

// copyOperations returns the operations of a stored request without their outcomes, for a replay.
// If isChanged, the replay has another body or URL, so their names are unknown.
func copyOperations(storedOperations []Operation, isChanged bool) (operations []Operation) {
	if isChanged && len(storedOperations) > 0 {
		return []Operation{{}}
	}
	for _, operation := range storedOperations {
		operations = append(operations, Operation{Name: operation.Name, Type: operation.Type, IsAnonymous: operation.IsAnonymous, IsPersisted: operation.IsPersisted})
	}
	return operations
}

// parseGraphQLReply counts the errors in the reply to a replay. It stores their messages only if storesBodies,
// because they may quote variables.
func (e *Exchange) parseGraphQLReply(body []byte, storesBodies bool) {
	type graphQLResult struct {
		Errors []struct{ Message string }
	}
	results := make([]graphQLResult, 1)
	if json.Unmarshal(body, &results[0]) != nil && json.Unmarshal(body, &results) != nil {
		e.ErrorsUnchecked = "the reply is not a GraphQL result in JSON"
		return
	}
	for i, graphQLResult := range results {
		operation := &e.Operations[min(i, len(e.Operations)-1)]
		operation.ErrorCount += len(graphQLResult.Errors)
		for _, entry := range graphQLResult.Errors {
			if storesBodies {
				operation.Errors = append(operation.Errors, GraphQLError{Message: entry.Message})
			}
		}
	}
}
