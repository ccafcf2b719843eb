package op

import (
	"encoding/json"
	"testing"
)

func FuzzDuration(f *testing.F) {
	f.Add(" 1.5D")
	f.Add("90")
	f.Fuzz(func(t *testing.T, text string) {
		if duration, err := ParseDuration(text); err == nil {
			if reparsedDuration, err := ParseDuration(duration.String()); duration < 0 || reparsedDuration != duration {
				t.Errorf("ParseDuration(%q) = %v, reparsed = %v, error = %v; expected equal non-negative durations", text, duration, reparsedDuration, err)
			}
		}
	})
}

func FuzzArguments(f *testing.F) {
	f.Add(`{"text":"x","kinds":["B"],"limit":9,"useLan":false,"timeout":90}`)
	f.Fuzz(func(t *testing.T, text string) {
		var args Args
		_ = json.Unmarshal([]byte(text), &args)
		input, err := sampleOperation.Decode(args)
		decodedInput, _ := input.(sampleInput)
		if err == nil && (decodedInput.Limit < 1 || decodedInput.Limit > 9 || decodedInput.Timeout < 0) {
			t.Errorf("Decode(%s) = %+v, expected limit in 1..9 and timeout >= 0", text, decodedInput)
		}
	})
}
