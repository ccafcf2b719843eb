package maestro

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"rnws/devices"
	"rnws/internal/apierror"
)

// commandSyntax describes the fields of a command, apart from label and optional. Field lists are space-separated.
type commandSyntax struct {
	shorthandField string // the field that a scalar body sets
	fields         string
	oneOfFields    string // exactly one of these fields is required
	requiredFields string // all of these fields are required
	hasSelector    bool   // the command also accepts a selector's fields
	isInput        bool
}

// tapFields are valid in every selector, and have an effect only in a tap. A swipe's from also uses point.
const tapFields = "point repeat delay retryTapIfNoChange waitUntilVisible waitToSettleTimeoutMs"

var getGrammar = sync.OnceValue(func() map[string]commandSyntax {
	tapSyntax := commandSyntax{
		shorthandField: "text", fields: tapFields, hasSelector: true, isInput: true,
	}
	randomInputSyntax := commandSyntax{shorthandField: "length", fields: "length", isInput: true}
	appSyntax := commandSyntax{shorthandField: "appId", fields: "appId"}
	switchSyntax := commandSyntax{shorthandField: "value", fields: "value", oneOfFields: "value"}
	return map[string]commandSyntax{
		"launchApp": {shorthandField: "appId", fields: "appId url clearState clearKeychain stopApp permissions arguments"}, "stopApp": appSyntax, "killApp": appSyntax, "clearState": appSyntax,
		"openLink": {shorthandField: "link", fields: "link autoVerify browser", oneOfFields: "link", isInput: true},

		"setPermissions": {fields: "appId url permissions", oneOfFields: "permissions"}, "clearKeychain": {},
		"setDarkMode": switchSyntax, "toggleDarkMode": {}, "assertDarkMode": {}, "assertLightMode": {},
		"setAirplaneMode": switchSyntax, "toggleAirplaneMode": {},
		"setLocation": {fields: "latitude longitude", requiredFields: "latitude longitude"},
		"travel":      {fields: "points speed", oneOfFields: "points"},
		"addMedia":    {shorthandField: "files", fields: "files", oneOfFields: "files"},

		"tapOn": tapSyntax, "doubleTapOn": tapSyntax, "longPressOn": tapSyntax,
		"inputText":       {shorthandField: "text", fields: "text", oneOfFields: "text", isInput: true},
		"inputRandomText": randomInputSyntax, "inputRandomNumber": randomInputSyntax, "inputRandomEmail": {isInput: true}, "inputRandomPersonName": {isInput: true},
		"inputRandomCityName": {isInput: true}, "inputRandomCountryName": {isInput: true}, "inputRandomColorName": {isInput: true},
		"eraseText":    {shorthandField: "charactersToErase", fields: "charactersToErase", isInput: true},
		"copyTextFrom": {shorthandField: "text", hasSelector: true}, "pasteText": {isInput: true},
		"setClipboard": {shorthandField: "text", fields: "text", oneOfFields: "text"},
		"pressKey":     {shorthandField: "key", fields: "key", oneOfFields: "key", isInput: true}, "back": {}, "hideKeyboard": {},

		"scroll": {},
		"swipe":  {fields: "direction start end from duration waitToSettleTimeoutMs", oneOfFields: "direction start", isInput: true},
		"scrollUntilVisible": {
			fields: "element direction timeout speed visibilityPercentage centerElement waitToSettleTimeoutMs", oneOfFields: "element",
		},
		"setOrientation": {shorthandField: "orientation", fields: "orientation", oneOfFields: "orientation"},

		"assertVisible": {shorthandField: "text", hasSelector: true}, "assertNotVisible": {shorthandField: "text", hasSelector: true},
		"assertTrue":            {shorthandField: "condition", fields: "condition", oneOfFields: "condition"},
		"extendedWaitUntil":     {fields: "visible notVisible timeout", oneOfFields: "visible notVisible"},
		"waitForAnimationToEnd": {fields: "timeout"},
		"takeScreenshot":        {shorthandField: "path", fields: "path cropOn", oneOfFields: "path"},
		"assertScreenshot":      {shorthandField: "path", fields: "path cropOn thresholdPercentage", oneOfFields: "path"},
		"startRecording":        {shorthandField: "path", fields: "path", oneOfFields: "path"}, "stopRecording": {},

		"assertWithAI": {shorthandField: "assertion", fields: "assertion", oneOfFields: "assertion"}, "assertNoDefectsWithAI": {},
		"extractTextWithAI": {shorthandField: "query", fields: "query outputVariable", oneOfFields: "query"},

		"evalScript": {shorthandField: "script", fields: "script", oneOfFields: "script"},
		"runScript":  {shorthandField: "file", fields: "file env when", oneOfFields: "file"},
		"runFlow":    {shorthandField: "file", fields: "file commands env when", oneOfFields: "file commands"},
		"repeat":     {fields: "times while commands", oneOfFields: "commands"},
		"retry":      {fields: "maxRetries file commands env", oneOfFields: "file commands"},
	}
})

// NeedsAIService reports whether command needs Maestro's hosted model, which rnws does not call.
func NeedsAIService(command string) bool { return strings.HasSuffix(command, "WithAI") }

var (
	selectorFields = []string{"text", "id", "index", "enabled", "checked", "focused", "selected", "width", "height", "tolerance", "traits", "css"}
	relations      = []string{"below", "above", "leftOf", "rightOf", "childOf", "containsChild", "containsDescendants"}
)

// ValidateValue validates the value of field. value must not contain unexpanded ${…} expressions.
func ValidateValue(field, value string) error {
	requireOneOf := func(choices ...string) error {
		if slices.Contains(choices, strings.ToLower(value)) {
			return nil
		}
		return fmt.Errorf("%s must be one of %s", field, strings.Join(choices, ", "))
	}
	switch field {
	case "enabled", "checked", "focused", "selected", "optional", "clearState", "stopApp", "centerElement", "retryTapIfNoChange", "continueOnFailure",
		"clearKeychain", "browser", "autoVerify":
		return requireOneOf("true", "false")
	case "direction":
		return requireOneOf("up", "down", "left", "right")
	case "platform":
		return requireOneOf("android", "ios", "web")
	case "key":
		if ParseKey(value) == "" {
			return fmt.Errorf("key must be one of Maestro's key names, such as %s", apierror.FindNearest(strings.ToLower(value), slices.Sorted(maps.Keys(getKeys()))))
		}
	case "orientation":
		return requireOneOf("portrait", "landscape", "landscape_left", "landscape_right", "upside_down", "landscapeleft", "landscaperight", "upsidedown")
	case "value":
		return requireOneOf("enabled", "disabled")
	case "permission":
		return requireOneOf("allow", "deny", "unset", "always", "inuse", "never", "limited")
	case "traits":
		for _, trait := range parseTraits(value) {
			if !slices.Contains([]string{"text", "long_text", "square"}, trait) {
				return errors.New("traits must be a space-separated subset of text, long-text and square")
			}
		}
	case "points":
		if _, ok := devices.ParseCoordinates(value); !ok {
			return errors.New("each of points must be LATITUDE, LONGITUDE in degrees")
		}
	case "point", "start", "end":
		_, err := ParsePoint(value, devices.Rect{})
		return err
	default:
		return validateNumber(field, value)
	}
	return nil
}

// validateNumber accepts any value for a field that is not numeric.
func validateNumber(field, value string) error {
	switch field {
	case "latitude":
		return validateRange(field, value, -90, 90)
	case "longitude":
		return validateRange(field, value, -180, 180)
	case "thresholdPercentage":
		return validateRange(field, value, 0, 100)
	case "speed":
		return validateRange(field, value, 0, math.MaxInt32)
	case "index", "times", "repeat", "delay", "timeout", "duration", "maxRetries", "length", "charactersToErase",
		"width", "height", "tolerance", "visibilityPercentage":
		if numericValue, isInteger := ParseInteger(value); !isInteger || numericValue < 0 && field != "index" && field != "timeout" {
			return fmt.Errorf("%s must be an integer", field)
		}
	}
	return nil
}

func validateRange(field, value string, minimum, maximum float64) error {
	if numericValue, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil && numericValue >= minimum && numericValue <= maximum {
		return nil
	}
	return fmt.Errorf("%s must be a number from %.0f to %.0f", field, minimum, maximum)
}

func parseTraits(value string) []string {
	return strings.Fields(strings.ToLower(strings.ReplaceAll(value, "-", "_")))
}

// ParseInteger parses an integer. It also accepts forms such as 10_000 and 2.0.
func ParseInteger(text string) (numericValue int, isInteger bool) {
	value, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSpace(text), "_", ""), 64)
	if err != nil || value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		return 0, false
	}
	return int(value), true
}

// ParsePoint parses "50%, 20%" as fractions of area, or "100, 200" as an offset from its top left corner.
func ParsePoint(text string, area devices.Rect) (devices.Point, error) {
	parseCoordinate := func(text string, start, size float64) (float64, bool) {
		text, isPercentage := strings.CutSuffix(strings.TrimSpace(text), "%")
		numericValue, err := strconv.ParseFloat(text, 64)
		if isPercentage {
			return start + min(size*numericValue/100, size-1), err == nil && numericValue >= 0 && numericValue <= 100
		}
		return start + numericValue, err == nil && numericValue >= 0
	}
	xText, yText, _ := strings.Cut(text, ",")
	x, hasX := parseCoordinate(xText, area.X, area.Width)
	y, hasY := parseCoordinate(yText, area.Y, area.Height)
	if !hasX || !hasY {
		return devices.Point{}, fmt.Errorf("a point must have the form 50%%, 20%% or 100, 200")
	}
	return devices.Point{X: x, Y: y}, nil
}
