package recording

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rnws/devices"
	"rnws/observe/flow/maestro"
	"rnws/observe/flow/replay"
	"rnws/observe/screen"
	"rnws/observe/timeline"
)

// Recording is a flow built from timeline events.
type Recording struct {
	Parameters   []string
	Omissions    []string // actions that no Maestro command can express
	Fingerprints map[replay.SelectorKey]replay.ElementFingerprint

	commands         []any
	actionCount      int
	assertedRoute    string // the last route asserted
	focusedSelector  string // the selector of the field that the last command tapped or typed in
	isTyping         bool   // the last command typed text, so the keyboard is still shown
	scrolledSelector string // the selector that the last command scrolled to
}

type yamlFields = map[string]any

// Build converts events, which must start after a launch, to a flow.
func Build(events []timeline.Event) *Recording {
	r := &Recording{Parameters: []string{}, Fingerprints: map[replay.SelectorKey]replay.ElementFingerprint{}, commands: []any{"launchApp"}}
	actions, route := collectActions(events)
	for _, recordedStep := range actions {
		isRepeated := recordedStep.event.Kind == timeline.Interaction && recordedStep.Kind == "type" && r.focusedSelector == fmt.Sprint(buildSelector(recordedStep.Element))
		if recordedStep.event.Kind == timeline.Call && recordedStep.Kind != replay.Launch {
			r.addCall(recordedStep)
		} else if !isRepeated {
			r.addRouteAssertion(recordedStep.RouteBefore)
			r.addAction(recordedStep)
		}
	}
	r.addRouteAssertion(route)
	return r
}

// IsEmpty reports whether the flow would only launch the app.
func (r *Recording) IsEmpty() bool { return r.actionCount == 0 }

func (r *Recording) addCommands(commands ...any) {
	r.commands = append(r.commands, commands...)
	r.actionCount++
	r.focusedSelector = ""
	r.isTyping = false
	r.scrolledSelector = ""
}

func (r *Recording) addRouteAssertion(route string) {
	if route != r.assertedRoute && isLiteral(route) {
		r.commands = append(r.commands, yamlFields{"assertTrue": yamlFields{"condition": maestro.FormatRouteCondition(route), "label": "at " + route}})
		r.assertedRoute = route
	}
}

func (r *Recording) addCall(recordedStep recordedAction) {
	var link string
	_ = json.Unmarshal(decodeData[timeline.CallRecord](recordedStep.event).Args["url"], &link) // most calls have no url argument
	switch {
	case recordedStep.Kind == "app open-url" && isLiteral(link):
		r.addCommands(yamlFields{"openLink": link})
	case recordedStep.Kind == "app open-url":
		r.addCommands(yamlFields{"openLink": r.addParameter("link")})
	case recordedStep.Kind == "app stop":
		r.commands = append(r.commands, "stopApp")
	case slices.Contains([]string{"route navigate", "route back", "state dispatch", "net mock", "app permission"}, recordedStep.Kind):
		r.Omissions = append(r.Omissions, recordedStep.Kind+", for which Maestro has no command")
	}
}

// selectTarget returns the selector of an action's element or point, after adding the steps that reach the element.
func (r *Recording) selectTarget(recordedStep recordedAction) yamlFields {
	selector := buildSelector(recordedStep.Element)
	if selector != nil {
		r.addFingerprint(recordedStep, selector)
		r.addRevealSteps(recordedStep, selector)
	} else if recordedStep.Point != nil {
		selector = yamlFields{"point": formatPercentPoint(*recordedStep.Point, recordedStep.Screen)}
		descriptor := recordedStep.Element
		if descriptor != nil && descriptor.TestID+descriptor.Text+descriptor.Label+descriptor.Hint != "" {
			r.Omissions = append(r.Omissions, "the name of a "+descriptor.Role+", because it is redacted; the flow uses its position until it has a testID")
		}
	}
	return selector
}

func (r *Recording) addAction(recordedStep recordedAction) {
	selector := r.selectTarget(recordedStep)
	tapCommand := map[string]string{string(devices.Tap): "tapOn", string(devices.DoubleTap): "doubleTapOn", string(devices.LongPress): "longPressOn"}[recordedStep.Kind]
	switch {
	case recordedStep.Kind == replay.Launch:
		r.assertedRoute = ""
		r.focusedSelector = ""
		r.isTyping = false
		r.scrolledSelector = ""
		if r.commands[len(r.commands)-1] != "launchApp" {
			r.commands = append(r.commands, "launchApp")
		}
	case tapCommand != "" && selector != nil:
		r.addCommands(yamlFields{tapCommand: selector})
		r.focusedSelector = fmt.Sprint(selector)
	case recordedStep.Kind == "type" || recordedStep.Kind == "erase":
		r.addTyping(recordedStep, selector)
	case recordedStep.Kind == string(devices.Swipe) && recordedStep.Point != nil && recordedStep.EndPoint != nil:
		r.addCommands(yamlFields{"swipe": yamlFields{"start": formatPercentPoint(*recordedStep.Point, recordedStep.Screen), "end": formatPercentPoint(*recordedStep.EndPoint, recordedStep.Screen)}})
	case recordedStep.Kind == "scroll" && selector != nil:
		r.addScroll(selector, cmp.Or(recordedStep.Argument, "down"))
	case recordedStep.Kind == "scroll" && recordedStep.Argument == "down":
		r.addCommands("scroll")
	case recordedStep.Kind == "scroll":
		r.addCommands(yamlFields{"swipe": yamlFields{"direction": map[string]string{"up": "DOWN", "left": "RIGHT", "right": "LEFT", "": "UP"}[recordedStep.Argument]}})
	case recordedStep.Kind == "key" && recordedStep.Argument == string(devices.KeyHideKeyboard):
		r.addCommands("hideKeyboard")
	case recordedStep.Kind == "key":
		r.addCommands(yamlFields{"pressKey": maestro.GetKeyName(devices.Key(recordedStep.Argument))})
	case recordedStep.Kind == "rotate":
		r.addCommands(yamlFields{"setOrientation": map[string]string{"portrait": "PORTRAIT", "landscape": "LANDSCAPE_LEFT"}[recordedStep.Argument]})
	case tapCommand != "":
		r.Omissions = append(r.Omissions, "a press on a control that has no testID, label or text")
	default:
		r.Omissions = append(r.Omissions, recordedStep.Kind+", for which Maestro has no command")
	}
}

// addRevealSteps adds the steps that the user may have taken to reach an element: hiding the keyboard and scrolling.
// Both are harmless when unnecessary.
func (r *Recording) addRevealSteps(recordedStep recordedAction, selector yamlFields) {
	if r.isTyping && recordedStep.hasNoKeyboard {
		r.addCommands("hideKeyboard")
	}
	if r.scrolledSelector == fmt.Sprint(selector) || r.focusedSelector == fmt.Sprint(selector) {
		return
	}
	if _, hasIndex := selector["index"]; hasIndex && len(recordedStep.scrolls) > 0 {
		r.Omissions = append(r.Omissions, "the scroll position of a list whose items have identical selectors; give each item a unique testID")
	}
	for _, hint := range recordedStep.scrolls {
		listSelector := buildSelector(&screen.ElementDescriptor{TestID: hint.TestID})
		if listSelector != nil {
			r.addScroll(listSelector, hint.Direction)
		} else {
			r.addScroll(selector, hint.Direction)
		}
	}
}

func (r *Recording) addScroll(selector yamlFields, direction string) {
	const timeoutMs = 60_000 // in ms; a manual fling can scroll further than a replay does in the default 20 s
	element := maps.Clone(selector)
	delete(element, "index") // index counts only visible elements
	r.addCommands(yamlFields{"scrollUntilVisible": yamlFields{"element": element, "direction": strings.ToUpper(direction), "timeout": timeoutMs}})
	r.scrolledSelector = fmt.Sprint(selector)
}

func (r *Recording) addTyping(recordedStep recordedAction, selector yamlFields) {
	const eraseAllCount = 1000
	if selector != nil && r.focusedSelector != fmt.Sprint(selector) {
		r.addCommands(yamlFields{"tapOn": selector})
	}
	switch {
	case recordedStep.Kind == "erase" && recordedStep.Appends:
		r.addCommands(yamlFields{"eraseText": recordedStep.Length})
	case recordedStep.Kind == "erase":
		r.addCommands(yamlFields{"eraseText": eraseAllCount})
	case !recordedStep.Appends:
		r.addCommands("eraseText")
	}
	field := cmp.Or(recordedStep.Element, &screen.ElementDescriptor{})
	if recordedStep.Kind == "type" {
		r.addCommands(yamlFields{"inputText": r.addParameter(findFirstLiteral(field.TestID[strings.LastIndex(field.TestID, "/")+1:], field.Label, field.Hint))})
	}
	r.focusedSelector = fmt.Sprint(selector)
	r.isTyping = true
}

// FormatYAML returns the flow file, which is also valid for Maestro.
func (r *Recording) FormatYAML(appID, intent string) []byte {
	var buffer bytes.Buffer
	encoder := yaml.NewEncoder(&buffer)
	encoder.SetIndent(2)
	// Encoding strings and numbers into memory cannot fail.
	_ = encoder.Encode(yamlFields{"appId": cmp.Or(appID, "${APP_ID}"), "name": intent})
	_ = encoder.Encode(r.commands)
	_ = encoder.Close()
	return buffer.Bytes()
}
