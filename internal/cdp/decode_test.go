package cdp

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// An app's strings reach the decoder with lone surrogates and, from Hermes, with invalid UTF-8.
func TestDecodeJSONMatchesStandardLibrary(t *testing.T) {
	fragments := []string{
		"a", "語", "😀", " ", "\xff", "\xe8\xaa", "\xed\xa0\xbd", "\x7f", `\n`, `\"`, `\\`, `\/`, `\u0000`, `\u00e9`, `\ud83d`, `\ude00`, "\n", `"`, `\x`,
	}
	rapid.Check(t, func(t *rapid.T) {
		literal := `"` + strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 8).Draw(t, "fragments"), "") + `"`
		data := []byte(`{"result": {"TYPE": ` + literal + `, "value": [` + literal + `, 1e-7], "unknown": {"a": ` + literal + `}}, "exceptionDetails": null}`)
		var got, expected Evaluation
		err, expectedErr := decodeJSON(data, &got), json.Unmarshal(data, &expected)
		if (err == nil) != (expectedErr == nil) || err == nil && !reflect.DeepEqual(got, expected) {
			t.Fatalf("decodeJSON(%q) = %#v, %v; expected %#v, %v", data, got, err, expected, expectedErr)
		}
	})
}

func TestDecodeJSONLimitsDepthButNotWidth(t *testing.T) {
	const containerCount = maxFastContainerCount + 1
	var decoded message
	deepMessage := `{"result":` + strings.Repeat("[", containerCount) + strings.Repeat("]", containerCount) + "}"
	if err := decodeJSON([]byte(deepMessage), &decoded); err == nil {
		t.Errorf("decodeJSON() = nil for %d nested arrays, expected an error", containerCount)
	}
	wideResult := "[" + strings.Repeat("{},", containerCount) + "1]"
	if err := decodeJSON([]byte(`{"result":`+wideResult+"}"), &decoded); err != nil || string(decoded.Result) != wideResult {
		t.Errorf("decodeJSON() = %v with a result of %d bytes, expected nil and %d bytes", err, len(decoded.Result), len(wideResult))
	}
}

func TestDecodeJSONMatchesStandardLibraryForNumbers(t *testing.T) {
	type numbers struct {
		Int32 int32
		Int64 int64
		Float float64
		Any   any
	}
	literals := []string{
		"0", "-0", "null", "1.0", "1e3", "1e+21", "1e400", "5e-324", "2147483648", "9007199254740993", "9223372036854775807",
		"9223372036854775808", "-9223372036854775809", "100000000000000000000",
	}
	for _, field := range []string{"int32", "int64", "float", "any"} {
		for _, literal := range literals {
			data := []byte(`{"` + field + `":` + literal + "}")
			var got, expected numbers
			err, expectedErr := decodeJSON(data, &got), json.Unmarshal(data, &expected)
			if (err == nil) != (expectedErr == nil) || err == nil && got != expected {
				t.Errorf("decodeJSON(%s) = %+v, %v; expected %+v, %v", data, got, err, expected, expectedErr)
			}
		}
	}
}

func TestDecodeJSONDoesNotAliasItsInput(t *testing.T) {
	data := []byte(`{"method":"Log.entryAdded","params":{"a":1}}`)
	var got message
	err := decodeJSON(data, &got)
	clear(data)
	if err != nil || got.Method != "Log.entryAdded" || string(got.Params) != `{"a":1}` {
		t.Errorf("decodeJSON() = %+v, %v; expected the message to be unchanged after its input is cleared", got, err)
	}
}
