package redact

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// resetVault clears the vault after the test, so that its secrets do not appear as handles in other tests.
func resetVault(t *testing.T) {
	t.Cleanup(func() { secrets = vault{} })
}

// builtInRedactor has no project configuration.
var builtInRedactor *Redactor

func TestProjectNameIsNotAnAddress(t *testing.T) {
	AllowName("web@acme.org")
	assertEqual(t, Text("web@acme.org, kit@acme.org"), "web@acme.org, "+Mask)
}

func TestOnlyCredentialHeadersAreRedacted(t *testing.T) {
	resetVault(t)
	for header, isSecret := range map[[2]string]bool{
		{"Authorization", "plum"}: true, {"Cookie", "plum"}: true, {"X-Auth", "plum"}: true, {"X-CSRF-Token", "plum"}: true,
		{"apikey", "plum"}: true, {"X-RapidAPI-Key", "plum"}: true, {"X-Parse-Key", "plum7tree"}: true, {"Stripe-Signature", "t=1,v1=ab"}: true,
		{"Authorization", "Bearer undefined"}: false, {"X-Partition-Key", "customer42"}: false, {"Idempotency-Key", "a1b2c3d4e5f6"}: false,
		{"Access-Control-Allow-Credentials", "true"}: false, {"WWW-Authenticate", `Bearer realm="api"`}: false, {"X-Page-Token", "order-10001"}: false,
	} {
		actual := builtInRedactor.HTTPHeader("https://a.test", header[0], header[1])
		if (actual != header[1]) != isSecret {
			t.Errorf("HTTPHeader(%q) = %q, expected redacted: %t", header, actual, isSecret)
		}
	}
	builtInRedactor.HTTPText("https://a.test", `{"forgotPassword":"Lost your password?","errors":{"password":"Needs 8 or more characters"}}`)
	const labels = "Lost your password? Needs 8 or more characters customer42 order-10001"
	assertEqual(t, Text(labels), labels)
}

func TestSecretHasOneHandleInAllText(t *testing.T) {
	resetVault(t)
	const token = "opaque7Qz81mm"
	header := builtInRedactor.HTTPHeader("https://a.test", "Authorization", "Bearer "+token)
	handle := strings.TrimPrefix(header, "Bearer ")
	if !handlePattern().MatchString(handle) {
		t.Fatalf("HTTPHeader() = %q, expected a handle", header)
	}
	got := Text("using "+token+", token="+token) + string(builtInRedactor.JSON(json.RawMessage(`["`+token+`",{"authorization":"`+header+`"}]`)))
	if expected := strings.ReplaceAll(`using H, token=H["H",{"authorization":"Bearer H"}]`, "H", handle); got != expected {
		t.Errorf("redacted text = %s, expected %s", got, expected)
	}
	builtInRedactor.HTTPText("https://a.test", "password=password")
	if got := Text("wrong password"); got != "wrong password" {
		t.Errorf(`Text("wrong password") = %q after a request with that word as its password, expected it unchanged`, got)
	}
}

func TestSecretIsRestoredOnlyForItsOrigin(t *testing.T) {
	resetVault(t)
	redacted := builtInRedactor.HTTPHeader("https://a.test", "X-Auth", "abc")
	for _, otherOrigin := range []Origin{"http://a.test", "https://a.test:8443", "https://b.test"} {
		if got, err := otherOrigin.Restore(redacted); !errors.Is(err, ErrWrongOrigin) || got != "" {
			t.Errorf("Restore for %s = %q, %v, expected ErrWrongOrigin", otherOrigin, got, err)
		}
	}
	for i := range maxVaultEntries {
		builtInRedactor.HTTPHeader("https://a.test", "Cookie", fmt.Sprint("id=", i))
	}
	if _, err := Origin("https://a.test").Restore(redacted); !errors.Is(err, ErrUnknownSecret) || len(secrets.byValue) > maxVaultEntries {
		t.Errorf("with %d secrets in the vault, Restore error = %v, expected ErrUnknownSecret", len(secrets.byValue), err)
	}
}

func TestRestoreUndoesRedactionByteForByte(t *testing.T) {
	resetVault(t)
	rapid.Check(t, func(t *rapid.T) {
		const marker, origin = "Zq7Xw9", Origin("https://a.test")
		secret := rapid.StringMatching(`[ -~]{0,8}`).Draw(t, "before") + marker + rapid.SampledFrom([]string{"", `"\`, " " + jwt, " a@b.com"}).Draw(t, "after")
		asJSON, _ := json.Marshal(map[string]any{"password": secret, "email": "jane@acme.com", "tokens": []string{jwt}})
		asForm := url.Values{"password": {secret}, "user": {"jane@acme.com"}}.Encode()
		for _, body := range []string{string(asJSON), asForm} {
			redacted := builtInRedactor.HTTPText(origin, body)
			restored, err := origin.Restore(Text(redacted))
			if strings.Contains(redacted, marker) || strings.Contains(redacted, "jane") || restored != body {
				t.Fatalf("body %s was redacted to %s and restored to %s, error %v; expected no secret after redaction and the original body after Restore", body, redacted, restored, err)
			}
		}
	})
}
