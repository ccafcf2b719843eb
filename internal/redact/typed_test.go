package redact

import (
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSecureTextIsRedactedInEveryEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		typed, r := "Qz"+rapid.StringMatching(`[a-zü語0-9 &"\\!<]{1,120}[a-z]`).Draw(t, "typed"), new(Redactor)
		r.AddTypedText(typed, true)
		body, _ := json.Marshal(map[string]string{"entry": typed})
		for _, redacted := range []string{
			r.Text("got " + typed + "."), r.Text(strings.ToUpper(typed)), r.Text(string(body)), string(r.JSON(body)), r.Text("/a?b=" + url.QueryEscape(typed)),
		} {
			if strings.Contains(strings.ToUpper(redacted), "QZ") {
				t.Fatalf("redacted text = %q, expected no occurrence of the typed text %q", redacted, typed)
			}
		}
		otherOutput := new(Redactor).Text(typed)
		if otherOutput != typed {
			t.Fatalf("another Redactor's Text(%q) = %q, expected it unchanged", typed, otherOutput)
		}
	})
}

func TestShortOrCommonSecureTextLeavesLabels(t *testing.T) {
	r := new(Redactor)
	for _, text := range []string{"password", "737", "4821", "7"} {
		r.AddTypedText(text, true)
	}
	for input, expected := range map[string]string{
		`Forgot password? textbox "password" #password`: `Forgot password? textbox "password" #password`,
		`{"entry":"password"} a=737&b=7`:                `{"entry":"[typed text]"} a=[typed text]&b=7`,
		`Boeing 737, entered 4821, row-4821, 48210`:     `Boeing 737, entered [typed text], row-4821, 48210`,
	} {
		assertEqual(t, r.Text(input), expected)
	}
}

func TestKeystrokesLeaveOnlyTheCompleteText(t *testing.T) {
	const typed = "coffee-grinder"
	r := new(Redactor)
	for length := range len(typed) + 1 {
		r.ObserveSecureField(typed[:length])
	}
	assertEqual(t, r.Text("coffee, "+typed), "coffee, "+TypedText)
	for length := len(typed); length >= 0; length-- {
		r.ObserveSecureField(typed[:length])
		if length >= minWordLength {
			assertEqual(t, r.Text("now "+typed[:length]), "now "+TypedText)
		}
	}
	assertEqual(t, r.Text("coffee, "+typed), "coffee, "+TypedText)
	assertEqual(t, string(r.JSON([]byte(`{"debounced":"coffee-gr"}`))), `{"debounced":"[typed text]"}`)
}

func TestOrdinaryTextIsMaskedOnlyOnRequest(t *testing.T) {
	r := new(Redactor)
	r.AddTypedText("apple", false)
	r.AddTypedText("1", false)
	assertEqual(t, r.Text("apple pie"), "apple pie")
	assertEqual(t, r.MaskTypedText("1 Apple pie, pineapple"), "1 [typed text] pie, pineapple")
}

func TestParametersAreMaskedInTheFlowAndSecretOnesEverywhere(t *testing.T) {
	r := new(Redactor)
	masker := r.AddParameters(map[string]string{
		"CVV": "737", "N": "1", "WHO": "Al", "CITY": "Oslo", "NAME": "n", "NONE": "", "STATUS": "done", "ORDER": "order-10001",
		"PASSWORD": "password", "LONG": "password (2)", "API_TOKEN": "plumtree",
	})
	for input, expected := range map[string]string{
		"/card/737. AL and Alma in OSLO": "/card/${CVV}. ${WHO} and Alma in ${CITY}",
		"127.0.0.1 row-1 17370 undone":   "127.0.0.1 row-1 17370 undone",
		"1 1 Password (2) plumtree":      "${N} ${N} ${LONG} ${API_TOKEN}",
		"${N} ${PASSWORD}":               "${N} ${PASSWORD}",
	} {
		assertEqual(t, masker.Text(input), expected)
	}
	assertEqual(t, r.Text("done in Oslo, order-10001, plumtree"), "done in Oslo, order-10001, [redacted]")
}
