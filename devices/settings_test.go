package devices

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"rnws/internal/apierror"
)

func TestNormalizeSetting(t *testing.T) {
	const invalid = ""
	for setting, cases := range map[Setting]map[string]string{
		DarkMode: {"ON": On, "disabled": Off, "dim": invalid},
		TextSize: {"1.50": "1.5", "0": invalid, "NaN": invalid, "150%": invalid},
		Location: {"-33.90, 18.4": "-33.9,18.4", "91,0": invalid, "52.5": invalid, "nan,0": invalid, "1,2,3": invalid},
		Locale:   {"de_de": "de-DE", "ZH-hans-cn": "zh-Hans-CN", "es-419": "es-419", "--user": invalid, "German": invalid},
		"volume": {"1": invalid},
	} {
		for value, expected := range cases {
			if actual, err := NormalizeSetting(setting, value); actual != expected || errors.Is(err, apierror.InvalidInput) != (expected == invalid) {
				t.Errorf("NormalizeSetting(%s, %q): expected %q, got %q, %v", setting, value, expected, actual, err)
			}
		}
	}
}

func TestNormalizeSettingIsIdempotent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`On|no|-?\d(\.\d{1,3})?(, ?-?\d{1,3}(e-7)?)?|[a-zA-Z]{2}([-_][a-zA-Z]{2,4}){0,2}`).Draw(t, "value")
		for _, setting := range AllSettings() {
			normalizedValue, err := NormalizeSetting(setting, value)
			renormalized, _ := NormalizeSetting(setting, normalizedValue)
			if err == nil && renormalized != normalizedValue {
				t.Fatalf("NormalizeSetting(%s, %q) = %q, but normalizing that again returns %q", setting, value, normalizedValue, renormalized)
			}
		}
	})
}
