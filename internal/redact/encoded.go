package redact

import (
	"net/url"
	"strings"

	"rnws/internal/lazy"
)

// encodedParameterPattern matches a parameter whose value has a percent-encoded quote, as JSON or a GraphQL document does.
var encodedParameterPattern = lazy.Regexp(`(?:^|[?&])[\w.\-]+=[^&#\s"]*%22[^&#\s"]*`)

// redactEncodedParameters replaces the whole value of each such parameter that contains a secret once it is decoded.
// The handle then represents the encoded text, so Origin.Restore returns a valid URL.
func (p pass) redactEncodedParameters(text string) string {
	if !strings.Contains(text, "%22") {
		return text
	}
	return encodedParameterPattern().ReplaceAllStringFunc(text, func(parameter string) string {
		name, value, _ := strings.Cut(parameter, "=")
		decoded, err := url.QueryUnescape(value)
		if err != nil || p.redactText(decoded) == decoded {
			return parameter
		}
		return name + "=" + p.origin.store(value)
	})
}
