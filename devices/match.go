package devices

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
)

var (
	simulatorNamePattern = lazy.Regexp(`^(.*) \(iOS (\d+)(?:\.(\d+))?\)$`)
	iPhoneModelPattern   = lazy.Regexp(`^iPhone (\d+)`)
)

// MatchDevices returns the candidates that match name by the first rule that matches any: ID, platform,
// full name, simulator name without its runtime, substring of the name. An empty name matches all.
func MatchDevices(candidates []Device, name string) []Device {
	name = strings.TrimSpace(name)
	for _, rule := range []func(Device) bool{
		func(d Device) bool { return name == "" || d.hasID(name) },
		func(d Device) bool { return strings.EqualFold(string(d.Platform), name) },
		func(d Device) bool { return normalizeName(d.Name) == normalizeName(name) },
		func(d Device) bool { return normalizeName(d.getModelName()) == normalizeName(name) },
		func(d Device) bool { return strings.Contains(normalizeName(d.Name), normalizeName(name)) },
	} {
		matches := filterDevices(candidates, rule)
		if len(matches) > 0 {
			return matches
		}
	}
	return nil
}

func filterDevices(candidates []Device, predicate func(Device) bool) []Device {
	return slices.DeleteFunc(slices.Clone(candidates), func(d Device) bool { return !predicate(d) })
}

// hasID reports whether name is the device's ID or its label, case-insensitively.
func (d Device) hasID(name string) bool {
	return strings.EqualFold(d.ID, name) || strings.EqualFold(d.Label(), name)
}

// normalizeName makes "pixel 7" equal to the virtual device name Pixel_7.
func normalizeName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", " ")) }

// SelectDevice returns the one candidate that matches name. Among several matches, those in
// preferredState have priority. command is the rnws command that an ErrAmbiguous suggests.
func SelectDevice(candidates []Device, name string, preferredState State, command string) (Device, error) {
	allMatches := MatchDevices(candidates, name)
	matches := filterDevices(allMatches, func(d Device) bool { return d.State == preferredState })
	if len(matches) == 0 {
		matches = allMatches
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		if device, ok := chooseDefault(allMatches, name); ok {
			return device, nil
		}
		return Device{}, NewAmbiguousError(matches).WithNext("rnws %s %s", command, apierror.QuoteShellArg(matches[0].ID))
	case len(candidates) == 0 || name == "":
		return Device{}, ErrNotFound.New("no device is connected").WithNext("connect a phone or start an emulator; or use a browser: rnws up --web")
	default:
		return Device{}, newNotFoundError(name, candidates)
	}
}

// chooseDefault selects one of several matches if name is their platform or the exact model of all
// of them. It never chooses between running devices, which may be in use.
func chooseDefault(matches []Device, name string) (Device, bool) {
	name = strings.TrimSpace(name)
	if slices.ContainsFunc(matches, func(d Device) bool {
		return !strings.EqualFold(string(d.Platform), name) && normalizeName(d.getModelName()) != normalizeName(name)
	}) {
		return Device{}, false
	}
	runningDevices := filterDevices(matches, func(d Device) bool { return d.State != Shutdown })
	switch len(runningDevices) {
	case 0:
		return slices.MaxFunc(matches, func(a, b Device) int {
			return cmp.Or(slices.Compare(a.getDefaultRank(), b.getDefaultRank()), cmp.Compare(b.Name, a.Name), cmp.Compare(b.ID, a.ID))
		}), true
	case 1:
		return runningDevices[0], true
	default:
		return Device{}, false
	}
}

// getModelName returns a simulator's name without its runtime, and any other device's name unchanged.
func (d Device) getModelName() string {
	match := simulatorNamePattern().FindStringSubmatch(d.Name)
	if match != nil && d.Platform == IOS {
		return match[1]
	}
	return d.Name
}

// getDefaultRank orders simulators: iPhones, then the newest runtime, then the newest model, then
// the model without a suffix such as Pro. It is nil for other devices.
func (d Device) getDefaultRank() []int {
	match := simulatorNamePattern().FindStringSubmatch(d.Name)
	if match == nil {
		return nil
	}
	model := match[1]
	majorVersion, _ := strconv.Atoi(match[2])
	minorVersion, _ := strconv.Atoi(match[3]) // 0 if absent
	var phoneRank, modelNumber int
	if strings.HasPrefix(model, "iPhone") {
		phoneRank = 1
	}
	modelMatch := iPhoneModelPattern().FindStringSubmatch(model)
	if modelMatch != nil {
		modelNumber, _ = strconv.Atoi(modelMatch[1])
	}
	return []int{phoneRank, majorVersion, minorVersion, modelNumber, -len(model)}
}

func newNotFoundError(name string, candidates []Device) error {
	return ErrNotFound.New("no device is named %q; available devices: %s", name, FormatLabels(candidates)).WithNext("rnws devices")
}

// NewAmbiguousError returns an ErrAmbiguous that lists matches.
func NewAmbiguousError(matches []Device) *apierror.Error {
	ids := make([]string, len(matches))
	for i, device := range matches {
		ids[i] = device.ID
	}
	return ErrAmbiguous.New("several devices match: %s", FormatLabels(matches)).WithDetail("choices", ids)
}

// FormatLabels joins the labels of the first 12 devices in deviceList.
func FormatLabels(deviceList []Device) string {
	const maxLabels = 12
	var labels []string
	for _, device := range deviceList[:min(len(deviceList), maxLabels)] {
		labels = append(labels, device.Label())
	}
	if len(deviceList) > maxLabels {
		labels = append(labels, "…")
	}
	return strings.Join(labels, ", ")
}
