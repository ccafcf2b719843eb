package op

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a duration in the user's syntax: 500ms, 30s, 2m, 7d, or a number of seconds.
type Duration time.Duration

// ParseDuration parses the syntax of Duration. It rejects negative values.
func ParseDuration(text string) (time.Duration, error) {
	normalizedText := strings.ToLower(strings.TrimSpace(text))
	scale := time.Duration(1)
	if _, err := strconv.ParseFloat(normalizedText, 64); err == nil {
		normalizedText += "s"
	} else if days, ok := strings.CutSuffix(normalizedText, "d"); ok {
		normalizedText = days + "h"
		scale = 24
	}
	const maxDuration = 10 * 365 * 24 * time.Hour // prevents overflow when durations are scaled or summed
	duration, err := time.ParseDuration(normalizedText)
	if err != nil || duration < 0 || duration > maxDuration/scale {
		return 0, fmt.Errorf("%.60q is not a duration such as 500ms, 30s, 2m or 7d", text)
	}
	return duration * scale, nil
}

// UnmarshalJSON accepts a string or a number.
func (d *Duration) UnmarshalJSON(raw []byte) error {
	duration, err := ParseDuration(strings.Trim(string(raw), `"`))
	*d = Duration(duration)
	return err
}

// MarshalJSON encodes d as a string that UnmarshalJSON accepts.
func (d Duration) MarshalJSON() ([]byte, error) { return json.Marshal(time.Duration(d).String()) }

// TimeoutInput lets the caller set the timeout. Use it as an input type, or embed it in an input type.
type TimeoutInput struct {
	Timeout Duration `json:"timeout" help:"maximum wait duration, such as 30s" hint:"max wait, as 30s"`
}

// GetTimeout returns the caller's timeout, or defaultTimeout if there is none.
func (t TimeoutInput) GetTimeout(defaultTimeout time.Duration) time.Duration {
	return cmp.Or(time.Duration(t.Timeout), defaultTimeout)
}
