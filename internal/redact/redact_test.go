package redact

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

var jwt = "eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.c2lnbmF0dXJl"

func assertEqual(t *testing.T, actual, expected string) {
	t.Helper()
	if actual != expected {
		t.Errorf("redacted text differs:\n     got %s\nexpected %s", actual, expected)
	}
}

func TestSecretIsRedactedAtAnyNesting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const marker = "Zq7Xw9"
		secret := rapid.StringMatching(`[ -~]{0,8}`).Draw(t, "before") + marker + rapid.StringMatching(`[ -~]{0,8}`).Draw(t, "after")
		key := rapid.SampledFrom([]string{"password", "accessToken", "X-API-KEY", "client_secret"}).Draw(t, "key")
		var value any = map[string]any{key: secret, "kept": "visible"}
		for range rapid.IntRange(0, 2).Draw(t, "nesting") {
			encoded, _ := json.Marshal(value)
			value = []any{string(encoded)}
		}
		raw, _ := json.Marshal(value)

		asJSON := new(Redactor).JSON(raw)
		for _, got := range []string{Text(string(raw)), string(asJSON)} {
			if strings.Contains(got, marker) || !strings.Contains(got, "visible") {
				t.Fatalf("input %s was redacted to %s, expected the secret removed and the visible value preserved", raw, got)
			}
		}
		if !json.Valid(asJSON) {
			t.Fatalf("JSON(%s) = %s, expected valid JSON", raw, asJSON)
		}
	})
}

var syntaxFragments = []string{
	"token", "password", "cookie", "Authorization", "pin", "name", "value", ": ", "=", " ", `"`, `\"`, "'", "{", "}", "[", "]", "<", ">",
	"abc123", "word", "1234", "Bearer ", jwt, "\n", ",", "&", "%3D", "a@acme.com ", Mask,
}

func TestRedactionIsIdempotent(t *testing.T) {
	for _, first := range syntaxFragments {
		for _, second := range syntaxFragments {
			for _, third := range syntaxFragments {
				redacted := Text(first + second + third)
				assertEqual(t, Text(redacted), redacted)
			}
		}
	}
}

func TestJSONStaysValid(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(syntaxFragments), 0, 8), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := text.Draw(t, "a"), text.Draw(t, "b")
		raw, _ := json.MarshalIndent(map[string]any{a: []any{b, 1234.5, nil, []any{a, b}}, "name": a, "value": b, "pin": -1e30}, "", " ")
		redacted := new(Redactor).JSON(raw)
		if !json.Valid(redacted) {
			t.Fatalf("JSON(%s) = %s, expected valid JSON", raw, redacted)
		}
	})
}

// A quadratic scan of these inputs takes minutes, so the limit does not depend on the machine.
func TestRedactionTimeIsLinear(t *testing.T) {
	r := new(Redactor)
	r.AddTypedText(strings.Repeat("a", 5000)+"b", true)
	for _, unit := range []string{"name=", "token:", "token ", `token:\"`, "pin: a ", "a@", `["key",`, "cookie:a", "token=[", "a", `key\`, "key<"} {
		startTime := time.Now()
		r.Text("key " + strings.Repeat(unit, 256<<10/len(unit)))
		elapsed := time.Since(startTime)
		if elapsed > 10*time.Second {
			t.Errorf("redacting 256 KB of %q: elapsed = %s, expected at most 10s", unit, elapsed)
		}
	}
}

func TestValueRedactsACopy(t *testing.T) {
	type state string
	type row struct{ Text string }
	type output struct {
		Rows    []row
		Row     *row
		Raw     json.RawMessage
		Details map[string]any
		State   state
		URL     string `redact:"-"`
	}
	original := output{
		Rows: []row{{"token=abc"}}, Row: &row{"token=abc"}, Raw: json.RawMessage(`{"z":1,"password":42}`),
		Details: map[string]any{"lines": []string{jwt}, "count": 1}, State: "token=abc", URL: "/?token=abc",
	}
	jsonBefore, _ := json.Marshal(original)
	redacted, _ := json.Marshal(Value[any](nil, original))
	assertEqual(t, string(redacted), `{"Rows":[{"Text":"token=[redacted]"}],"Row":{"Text":"token=[redacted]"},"Raw":{"z":1,"password":"[redacted]"},`+
		`"Details":{"count":1,"lines":["[redacted]"]},"State":"token=abc","URL":"/?token=abc"}`)
	jsonAfter, _ := json.Marshal(original)
	assertEqual(t, string(jsonAfter), string(jsonBefore))
}

func TestJSONAtAppliesTheNamesOfThePath(t *testing.T) {
	for path, expected := range map[string]string{
		"store.user.token": `"[redacted]"`, "store.passwords.0": `"[redacted]"`, "store.password.value": `"[redacted]"`,
		"store.token.symbol": `"plum"`, "store.errors.password": `"plum"`,
	} {
		assertEqual(t, path+string(new(Redactor).JSONAt(strings.Split(path, "."), []byte(`"plum"`))), path+expected)
	}
}

func TestConfigurationAppliesToOneRedactor(t *testing.T) {
	configured := new(Redactor)
	configured.Configure([]string{"IBAN", "date_of_birth"}, []string{"session-id", "apiKey", "email", "token"})
	checkSamples(t, configured, `
{"iban":"«Dutch account»","payeeIban":"«NL00»","DateOfBirth":«19800101»,"ibanCountry":"NL","iban2":null}
[{"name":"iban","value":"«x»"}]
/pay?date-of-birth=«1980-01-01»&x=1
{"sessionId":"RANDOM(20)","SESSION_ID":"RANDOM(20)","token":"plum7","accessToken":"«plum7»"}
{"apiKey":"AI^zaRANDOM(35)","other":"«AI^zaRANDOM(35)»"}
{"email":"jane@acme.com","owner":"«jane@acme.com»"}
[["email","jane@acme.com"]]
/users?email=jane%40acme.com`)
	checkSamples(t, new(Redactor), `{"iban":"NL00","sessionId":"«RANDOM(20)»","email":"«jane@acme.com»"}`)
}

func TestRecordPreservesStructuralFields(t *testing.T) {
	r := new(Redactor)
	r.Configure([]string{"state", "url", "status", "name"}, nil)
	r.AddTypedText("aborted1", true)
	const record = `{"state":"aborted1","status":500,"url":"/a?b=%s","name":"Home","element":{"role":"aborted1"},"params":{"name":"%s"}}`
	formatRecord := func(first, second string) string {
		return strings.Replace(strings.Replace(record, "%s", first, 1), "%s", second, 1)
	}
	assertEqual(t, string(r.Record([]byte(formatRecord("aborted1", "Kit")))), formatRecord(TypedText, Mask))
}

func BenchmarkRedactor(b *testing.B) {
	const clean = `Rendered 24 rows of the order list in 12 ms {"id":"row-7","from":"http://127.0.0.1:8081/index.bundle"}`
	typed := new(Redactor)
	typed.AddTypedText("violet-kettle", true)
	for _, c := range []struct {
		name, text string
		redactor   *Redactor
	}{
		{"clean", clean, nil},
		{"keyword", strings.Replace(clean, `"id"`, `"key"`, 1), nil},
		{"secret", `Signed in jane@acme.com with {"accessToken":"abc123def456","expires":3600} in 12 ms`, nil},
		{"after typing", clean, typed},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				c.redactor.Text(c.text)
			}
		})
	}
	document := []byte("[" + strings.Repeat(`{"id":7,"title":"Flat white","tags":["hot","milk"],"price":3.5},`, 100) + `{"token":"abc123"}]`)
	b.Run("JSON", func(b *testing.B) {
		for b.Loop() {
			(*Redactor)(nil).JSON(document)
		}
	})
}
