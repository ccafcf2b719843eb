package op

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/internal/apierror"
)

type sampleInput struct {
	Text   string   `json:"text" op:"positional,required,secret"`
	Level  string   `json:"level" enum:"info,warn" default:"info"`
	Kinds  []string `json:"kinds" enum:"a,b"`
	Limit  int      `json:"limit" default:"5" min:"1" max:"9"`
	UseLAN *bool    `json:"useLan" op:"live"`
	TimeoutInput
}

type emptyOutput struct{}

func (emptyOutput) Text() string { return "" }

var sampleOperation = Define(Spec{Name: "sample", IsLocal: true, Timeout: time.Second},
	func(context.Context, any, sampleInput) (emptyOutput, error) { return emptyOutput{}, nil })

func parseArgs(t *testing.T, text string) (args Args) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &args); err != nil {
		t.Fatal(err)
	}
	return args
}

func TestDecodeAppliesDefaultsAndIgnoresEnumCase(t *testing.T) {
	input, err := sampleOperation.Decode(parseArgs(t, `{"text":"x","kinds":["B"],"level":null,"useLan":false,"timeout":90}`))
	expected := sampleInput{Text: "x", Level: "info", Kinds: []string{"b"}, Limit: 5, UseLAN: new(false), TimeoutInput: TimeoutInput{Duration(90 * time.Second)}}
	if err != nil || !reflect.DeepEqual(input, expected) {
		t.Fatalf("Decode() = %+v, %v, expected %+v", input, err, expected)
	}
	got := sampleOperation.GetTimeout(input)
	if got != 90*time.Second {
		t.Errorf("GetTimeout() = %v, expected 90s", got)
	}
}

func TestDecodeErrorNamesInvalidArgument(t *testing.T) {
	for argsJSON, expected := range map[string]string{
		`{}`:                             "text is required",
		`{"text":123456}`:                "text must be a string",
		`{"text":"x","limt":1}`:          `sample takes no argument "limt"; the nearest is "limit"`,
		`{"text":"x","limit":0}`:         "limit must be at least 1, not 0",
		`{"text":"x","limit":10}`:        "limit must be at most 9, not 10",
		`{"text":"x","limit":"many"}`:    `limit must be an integer, not "many"`,
		`{"text":"x","kinds":["a","c"]}`: `kinds must be one of a, b, not "c"`,
		`{"text":"x","timeout":"-1s"}`:   `timeout must be a duration such as 500ms, 30s or 2m, not "-1s"`,
	} {
		_, err := sampleOperation.Decode(parseArgs(t, argsJSON))
		if !errors.Is(err, apierror.InvalidInput) || err.Error() != expected {
			t.Errorf("Decode(%s) error = %v, expected %s", argsJSON, err, expected)
		}
	}
}

func TestRedactArgsReplacesSecretWithLength(t *testing.T) {
	got, _ := json.Marshal(sampleOperation.RedactArgs(parseArgs(t, `{"text":"héllo","limit":2}`)))
	expected := `{"limit":2,"text":"[5 characters]"}`
	if string(got) != expected {
		t.Errorf("RedactArgs() = %s, expected %s", got, expected)
	}
}

func TestLiveSwitchDisablesLocalExecution(t *testing.T) {
	if !sampleOperation.RunsLocally(parseArgs(t, `{"useLan":false}`)) || sampleOperation.RunsLocally(parseArgs(t, `{"useLan":true}`)) {
		t.Error("RunsLocally: expected true for useLan=false and false for useLan=true")
	}
}

func TestDurationJSONRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := Duration(rapid.Int64Range(0, int64(1000*time.Hour)).Draw(t, "duration"))
		encoded, _ := json.Marshal(expected)
		var got Duration
		if err := json.Unmarshal(encoded, &got); err != nil || got != expected {
			t.Fatalf("Unmarshal(%s) = %v, %v, expected %v", encoded, got, err, expected)
		}
	})
	got, _ := ParseDuration(" 1.5D ")
	if got != 36*time.Hour {
		t.Errorf("ParseDuration(1.5D) = %v, expected 36h", got)
	}
}
