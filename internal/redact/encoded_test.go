package redact

import (
	"net/url"
	"strings"
	"testing"
)

func TestSecretsInEncodedParametersAreRedactedAndRestored(t *testing.T) {
	const origin = Origin("https://a.test")
	for decoded, isSecret := range map[string]bool{
		`{"input":{"password":"plum&tree 71"}}`:         true,
		`query Login { check(password: "plumtree71") }`: true,
		`{"id":"plum"}`: false,
		`query Login($password: String) { check(password: $password, kind: "plum") }`: false,
	} {
		t.Run(decoded, func(t *testing.T) {
			resetVault(t)
			address := "https://a.test/graphql?variables=" + url.QueryEscape(decoded) + "&page=2"
			redacted := builtInRedactor.HTTPText(origin, address)
			if strings.Contains(redacted, "plum") == isSecret || !strings.HasSuffix(redacted, "&page=2") {
				t.Errorf("HTTPText(%q) = %q, expected secret redacted: %t", address, redacted, isSecret)
			}
			if restored, err := origin.Restore(redacted); err != nil || restored != address {
				t.Errorf("Restore(%q) = %q, %v, expected %q", redacted, restored, err, address)
			}
		})
	}
}
