// Package inspect implements the commands that read a running app's components, stores and routes. The injected script
// collects the data; this package validates the input and formats the results.
package inspect

import (
	"encoding/json"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/observe/jsruntime"
)

type runtimeEnv interface {
	Caller() op.Caller
	Runtime() *jsruntime.Client
}

// getMaxValueLength returns how many characters of the app's values fit in the caller's reply limit, after
// reservedBytes.
func getMaxValueLength(caller op.Caller, reservedBytes int) int {
	const minLength = 200
	const maxLength = 300_000
	if caller.MaxReplyBytes == 0 {
		return maxLength
	}
	return min(max(caller.MaxReplyBytes-reservedBytes, minLength), maxLength)
}

// validateJSONObject checks that text, the value of the argument argumentName, is a JSON object of at most 1 MB.
func validateJSONObject(argumentName, text string) error {
	const maxBytes = 1 << 20
	if len(text) > maxBytes {
		return apierror.InvalidInput.New("%s is %d bytes long; the limit is 1 MB", argumentName, len(text)).WithNext("pass a smaller object")
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &object); err != nil || object == nil {
		return apierror.InvalidInput.New("%s is not a JSON object", argumentName).WithNext(`pass an object such as '{"id": 1}', with double quotes around keys`)
	}
	return nil
}
