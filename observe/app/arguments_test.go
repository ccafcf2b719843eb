package app

import (
	"errors"
	"testing"

	"rnws/internal/apierror"
)

func TestParseLaunchArguments(t *testing.T) {
	for text, expected := range map[string]any{"true": true, "-3": int64(-3), "0.5": 0.5, "007": "007", "1.10": "1.10", "NaN": "NaN", "a=b,c": "a=b,c", "": ""} {
		if arguments, err := parseLaunchArguments([]string{"name=" + text}); err != nil || arguments[0].Value != expected {
			t.Errorf("parseLaunchArguments(name=%s): expected %#v, got %#v, %v", text, expected, arguments, err)
		}
	}
	if _, err := parseLaunchArguments([]string{"name"}); !errors.Is(err, apierror.InvalidInput) {
		t.Errorf("parseLaunchArguments(name): expected the error %s, got %v", apierror.InvalidInput, err)
	}
}
