package ios

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"

	"howett.net/plist"

	"rnws/devices"
)

var _ devices.SettingsDriver = (*driver)(nil)

// The values of Change.Kind for settings.
const (
	uiChange        = "ios-ui " // followed by the option; Data is a uiOption
	locationChange  = "ios-location"
	languagesChange = "ios-languages" // Data is the previous AppleLanguages
)

const globalDomain = "-g"

// contentSize is a Dynamic Type category, with the font scale that React Native reports for it.
type contentSize struct {
	name  string
	scale float64
}

var contentSizes = []contentSize{
	{"extra-small", 0.823},
	{"small", 0.882},
	{"medium", 0.941},
	{"large", 1},
	{"extra-large", 1.118},
	{"extra-extra-large", 1.235},
	{"extra-extra-extra-large", 1.353},
	{"accessibility-medium", 1.786},
	{"accessibility-large", 2.143},
	{"accessibility-extra-large", 2.643},
	{"accessibility-extra-extra-large", 3.143},
	{"accessibility-extra-extra-extra-large", 3.571},
}

func findNearestContentSize(scale float64) contentSize {
	return slices.MinFunc(contentSizes, func(a, b contentSize) int { return cmp.Compare(math.Abs(a.scale-scale), math.Abs(b.scale-scale)) })
}

// uiOption is an option of "simctl ui".
type uiOption struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

func readUIOption(ctx context.Context, id, name string) (uiOption, error) {
	output, err := runSimctl(ctx, "ui", id, name)
	option := uiOption{Name: name, Value: strings.ToLower(strings.TrimSpace(string(output)))}
	if err == nil && option.Value == "unsupported" {
		err = devices.ErrUnsupported.New("the runtime of the simulator %s has no %s option", id, name).WithNext("use a simulator with a newer runtime")
	} else if err == nil && option.Value == "unknown" {
		err = devices.ErrCommand.New("the simulator %s did not report its %s", id, name).WithNext("wait until the simulator shows its home screen")
	}
	return option, err
}

func (o uiOption) writeAndVerify(ctx context.Context, id string) error {
	if _, err := runSimctl(ctx, "ui", id, o.Name, o.Value); err != nil {
		return err
	}
	actual, err := readUIOption(ctx, id, o.Name)
	if err == nil && actual != o {
		return devices.ErrCommand.New("%s of %s: expected %q, got %q", o.Name, id, o.Value, actual.Value)
	}
	return err
}

func setUIOption(ctx context.Context, target devices.SettingsTarget, option uiOption) error {
	previous, err := readUIOption(ctx, target.DeviceID, option.Name)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(target.Journal, uiChange+option.Name, previous); err != nil {
		return err
	}
	return option.writeAndVerify(ctx, target.DeviceID)
}

func undoUIOption(ctx context.Context, id string, data []byte) error {
	var previous uiOption
	if err := json.Unmarshal(data, &previous); err != nil {
		return err
	}
	return previous.writeAndVerify(ctx, id)
}

func newAirplaneModeError() error {
	return devices.ErrUnsupported.New("a simulator has no airplane mode: it uses the Mac's network").WithNext("make requests fail with rnws net mock")
}

func (d *driver) GetSetting(ctx context.Context, target devices.SettingsTarget, name devices.Setting) (string, error) {
	switch name {
	case devices.DarkMode:
		option, err := readUIOption(ctx, target.DeviceID, "appearance")
		return devices.FormatSwitch(option.Value == "dark"), err
	case devices.TextSize:
		option, err := readUIOption(ctx, target.DeviceID, "content_size")
		index := slices.IndexFunc(contentSizes, func(size contentSize) bool { return size.name == option.Value })
		if index < 0 {
			return "", err
		}
		return strconv.FormatFloat(contentSizes[index].scale, 'f', -1, 64), err
	case devices.Locale:
		languages, err := readLanguages(ctx, target.DeviceID)
		return cmp.Or(languages...), err
	case devices.Location:
		return "", nil // simctl cannot read the location
	default:
		return "", newAirplaneModeError()
	}
}

func (d *driver) SetSetting(ctx context.Context, target devices.SettingsTarget, name devices.Setting, value string) error {
	switch name {
	case devices.DarkMode:
		return setUIOption(ctx, target, uiOption{"appearance", map[string]string{devices.On: "dark", devices.Off: "light"}[value]})
	case devices.TextSize:
		scale, _ := strconv.ParseFloat(value, 64) // NormalizeSetting has validated value
		return setUIOption(ctx, target, uiOption{"content_size", findNearestContentSize(scale).name})
	case devices.Locale:
		return setLocale(ctx, target, value)
	case devices.Location:
		if err := devices.JournalValue(target.Journal, locationChange, struct{}{}); err != nil {
			return err
		}
		_, err := runSimctl(ctx, "location", target.DeviceID, "set", value)
		return err
	default:
		return newAirplaneModeError()
	}
}

// setLocale takes effect in apps that start afterwards.
func setLocale(ctx context.Context, target devices.SettingsTarget, tag string) error {
	id := target.DeviceID
	region := userDefault{globalDomain, "AppleLocale", formatAppleLocale(tag)}
	previousRegion, err := region.readCurrent(ctx, id)
	if err != nil {
		return err
	}
	previousLanguages, err := readLanguages(ctx, id)
	if err != nil {
		return err
	}
	if err := devices.JournalValue(target.Journal, userDefaultChange+region.Domain+" "+region.Key, previousRegion); err != nil {
		return err
	}
	if err := devices.JournalValue(target.Journal, languagesChange, previousLanguages); err != nil {
		return err
	}
	if err := region.writeAndVerify(ctx, id); err != nil {
		return err
	}
	return writeLanguages(ctx, id, []string{tag})
}

// formatAppleLocale puts an underscore before the region only: zh-Hans-CN becomes zh-Hans_CN.
func formatAppleLocale(tag string) string {
	const scriptLength = 4
	index := strings.LastIndex(tag, "-")
	if index < 0 || len(tag[index+1:]) == scriptLength {
		return tag
	}
	return tag[:index] + "_" + tag[index+1:]
}

func readLanguages(ctx context.Context, id string) (languages []string, err error) {
	storedDefault, err := userDefault{Domain: globalDomain, Key: "AppleLanguages"}.readCurrent(ctx, id)
	if err != nil || storedDefault.Value == "" {
		return nil, err
	}
	if _, err := plist.Unmarshal([]byte(storedDefault.Value), &languages); err != nil {
		return nil, devices.ErrCommand.New("AppleLanguages of %s is not a list of strings: %w", id, err)
	}
	return languages, nil
}

func writeLanguages(ctx context.Context, id string, languages []string) error {
	if len(languages) == 0 {
		return userDefault{Domain: globalDomain, Key: "AppleLanguages"}.writeAndVerify(ctx, id)
	}
	if _, err := runSimctl(ctx, append([]string{"spawn", id, "defaults", "write", globalDomain, "AppleLanguages", "-array"}, languages...)...); err != nil {
		return err
	}
	actual, err := readLanguages(ctx, id)
	if err == nil && !slices.Equal(actual, languages) {
		return devices.ErrCommand.New("AppleLanguages of %s: expected %q, got %q", id, languages, actual)
	}
	return err
}

func undoLanguages(ctx context.Context, id string, data []byte) error {
	var previous []string
	if err := json.Unmarshal(data, &previous); err != nil {
		return err
	}
	return writeLanguages(ctx, id, previous)
}
