package devices

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

// Setting names a device setting.
type Setting string

// The settings, with the values that SetSetting accepts.
const (
	DarkMode     Setting = "dark-mode"     // On or Off
	TextSize     Setting = "text-size"     // a scale factor; 1 is the default size
	Location     Setting = "location"      // LATITUDE,LONGITUDE in degrees
	AirplaneMode Setting = "airplane-mode" // On or Off; a browser goes offline
	Locale       Setting = "locale"        // a BCP 47 language tag, such as de-DE
)

// The values of DarkMode and AirplaneMode.
const (
	On  = "on"
	Off = "off"
)

// The range of TextSize.
const (
	minTextScale = 0.5
	maxTextScale = 3.6
)

// AllSettings returns every setting, in display order.
func AllSettings() []Setting { return []Setting{DarkMode, TextSize, Location, AirplaneMode, Locale} }

// SettingsTarget is the device whose settings a driver reads or changes.
type SettingsTarget struct {
	DeviceID string
	Root     string             // the root of the project that the device is bound for
	App      App                // for per-app settings; its ID is empty if no app has been found
	Journal  func(Change) error // see LaunchRequest.Journal
}

// SettingsDriver is a Driver that can change device settings. Both methods return
// ErrUnsupported for a setting that the device does not have.
type SettingsDriver interface {
	// GetSetting returns the current value, or "" if the setting is unset or cannot be read back.
	GetSetting(ctx context.Context, target SettingsTarget, setting Setting) (string, error)
	// SetSetting journals the previous value, applies value, which NormalizeSetting has returned,
	// and verifies it where it can be read back.
	SetSetting(ctx context.Context, target SettingsTarget, setting Setting, value string) error
}

// NormalizeSetting validates value and returns its canonical form.
func NormalizeSetting(setting Setting, value string) (string, error) {
	text := strings.ToLower(strings.TrimSpace(value))
	var expected string
	switch setting {
	case DarkMode, AirplaneMode:
		isOn := slices.Contains([]string{On, "true", "yes", "enabled"}, text)
		if isOn || slices.Contains([]string{Off, "false", "no", "disabled"}, text) {
			return FormatSwitch(isOn), nil
		}
		expected = "on or off"
	case TextSize:
		scale, err := strconv.ParseFloat(text, 64)
		if err == nil && scale >= minTextScale && scale <= maxTextScale {
			return formatDecimal(scale), nil
		}
		expected = "a scale factor from " + formatDecimal(minTextScale) + " to " + formatDecimal(maxTextScale) + ", where 1 is the default size"
	case Location:
		if coordinates, ok := ParseCoordinates(text); ok {
			return coordinates.String(), nil
		}
		expected = "LATITUDE,LONGITUDE in degrees, such as 52.52,13.405"
	case Locale:
		if tag, ok := normalizeLanguageTag(text); ok {
			return tag, nil
		}
		expected = "a language tag, such as de-DE"
	default:
		return "", apierror.InvalidInput.New("%q is not a valid device setting", setting).WithNext("use one of %v", AllSettings())
	}
	return "", apierror.InvalidInput.New("%q is not a valid value for %s", value, setting).WithNext("use %s", expected)
}

// FormatSwitch returns On or Off.
func FormatSwitch(isOn bool) string {
	if isOn {
		return On
	}
	return Off
}

func formatDecimal(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) }

// Coordinates are a value of Location, in degrees.
type Coordinates struct{ Latitude, Longitude float64 }

// ParseCoordinates parses "LATITUDE,LONGITUDE" and checks both ranges.
func ParseCoordinates(text string) (Coordinates, bool) {
	latitudeText, longitudeText, _ := strings.Cut(text, ",")
	latitude, latitudeErr := strconv.ParseFloat(strings.TrimSpace(latitudeText), 64)
	longitude, longitudeErr := strconv.ParseFloat(strings.TrimSpace(longitudeText), 64)
	isInRange := latitude >= -90 && latitude <= 90 && longitude >= -180 && longitude <= 180
	return Coordinates{latitude, longitude}, latitudeErr == nil && longitudeErr == nil && isInRange
}

// String returns "LATITUDE,LONGITUDE".
func (c Coordinates) String() string {
	return formatDecimal(c.Latitude) + "," + formatDecimal(c.Longitude)
}

var languageTagPattern = lazy.Regexp(`^([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?$`)

// normalizeLanguageTag accepts a lower-case language with an optional script and region.
func normalizeLanguageTag(text string) (string, bool) {
	match := languageTagPattern().FindStringSubmatch(text)
	if match == nil {
		return "", false
	}
	tag, script, region := match[1], match[2], match[3]
	if script != "" {
		tag += "-" + strings.ToUpper(script[:1]) + script[1:]
	}
	if region != "" {
		tag += "-" + strings.ToUpper(region)
	}
	return tag, true
}
