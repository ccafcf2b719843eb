package redact

import (
	"cmp"
	"slices"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// Origin.Restore returns these errors.
var (
	ErrUnknownSecret = apierror.Define("SECRET_UNKNOWN", "The supervisor does not have the value of a handle: it has restarted or evicted it.", "repeat the request in the app, and use the new one from rnws net")
	ErrWrongOrigin   = apierror.Define("SECRET_WRONG_ORIGIN", "A credential may only be sent to the origin that it came from.", "send the request to its original origin, or replace the credential")
)

// A handle has the form [redacted#3fa9c1d2].
const (
	handlePrefix     = "[redacted#"
	handleDigitCount = 8
)

var handlePattern = lazy.Regexp(`\[redacted#[0-9a-f]{8}\]`)

// getPlaceholderLength returns the length of the placeholder or handle that text starts with, or 0.
func getPlaceholderLength(text string) int {
	const length = len(handlePrefix) + handleDigitCount + 1
	switch {
	case text == "" || text[0] != '[':
		return 0
	case strings.HasPrefix(text, Mask):
		return len(Mask)
	case strings.HasPrefix(text, TypedText):
		return len(TypedText)
	case strings.HasPrefix(text, handlePrefix) && len(text) >= length && text[length-1] == ']':
		return length
	default:
		return 0
	}
}

func isRedacted(value string) bool { return getPlaceholderLength(value) == len(value) }

// Origin is a scheme, a host and a port, as in https://api.example.com.
type Origin string

// store adds secret to the vault for this origin, and returns its handle.
func (o Origin) store(secret string) string {
	if restored, err := o.Restore(secret); err == nil { // a replayed value may contain a handle
		secret = restored
	}
	return secrets.store(secret, string(o))
}

// HTTPText redacts a URL or a body exchanged with origin. Each secret gets a handle for Origin.Restore.
func (r *Redactor) HTTPText(origin Origin, text string) string {
	p := r.newPass()
	p.origin = origin
	return p.redactText(p.redactEncodedParameters(text))
}

// HTTPHeader is HTTPText for a header's value.
func (r *Redactor) HTTPHeader(origin Origin, name, value string) string {
	p := r.newPass()
	p.origin = origin
	return p.redactScalar(p.policy.getHeaderRule(name), value)
}

// RemoveHandles replaces each handle with Mask, for text that is compared across supervisors.
func RemoveHandles(text string) string {
	if !strings.Contains(text, handlePrefix) {
		return text
	}
	return handlePattern().ReplaceAllLiteralString(text, Mask)
}

// RestoreForMatching replaces each handle in stored text with its value, if the vault still
// has it. The result is for comparison only, and must not be stored or returned.
func RestoreForMatching(text string) string {
	if !strings.Contains(text, handlePrefix) {
		return text
	}
	return handlePattern().ReplaceAllStringFunc(text, func(handle string) string {
		value, _ := secrets.lookUp(handle)
		return cmp.Or(value, handle)
	})
}

// Restore replaces each handle in text with its secret, for a request to the origin o.
func (o Origin) Restore(text string) (restored string, err error) {
	if !strings.Contains(text, handlePrefix) {
		return text, nil
	}
	restored = handlePattern().ReplaceAllStringFunc(text, func(handle string) string {
		value, origins := secrets.lookUp(handle)
		switch {
		case origins == nil:
			err = ErrUnknownSecret.New("the value of handle %s is no longer stored", handle).
				WithNext("repeat the request in the app, and replay the new request")
		case !slices.Contains(origins, string(o)):
			err = ErrWrongOrigin.New("handle %s is from %s and cannot be sent to %s", handle, strings.Join(origins, " and "), o).
				WithNext("replay to the original origin, or replace the field that contains the handle")
		}
		return value
	})
	if err != nil {
		return "", err
	}
	return restored, nil
}
