package maestro

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rnws/devices"
	"rnws/internal/apierror"
)

const plainTextConditionMessage = "this condition is plain text, and so always true; write it as ${…}, with no other $ inside"

func (l *loader) parseSteps(node *yaml.Node) (steps []*Step) {
	if node.Kind != yaml.SequenceNode || len(node.Content) == 0 {
		l.addProblem(node.Line, "expected a list of commands")
		return nil
	}
	l.depth++
	defer func() { l.depth-- }()
	for _, item := range node.Content {
		name := item
		body := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: item.Line}
		if item.Kind == yaml.MappingNode && len(item.Content) == 2 {
			name = item.Content[0]
			body = item.Content[1]
		}
		name, body = resolveAlias(name, body)
		switch _, isKnown := getGrammar()[name.Value]; {
		case name.Kind != yaml.ScalarNode:
			l.addProblem(item.Line, "expected one command per list item, with its fields indented further than its name")
		case !isKnown:
			l.addProblem(item.Line, "unknown command %.60q; the nearest is %s", name.Value, apierror.FindNearest(name.Value, slices.Sorted(maps.Keys(getGrammar()))))
		default:
			steps = append(steps, l.parseStep(name, body))
		}
	}
	return steps
}

// resolveAlias accepts Maestro's older spellings: "hide keyboard", and "action: back" for a command without fields.
func resolveAlias(name, body *yaml.Node) (command, fields *yaml.Node) {
	switch {
	case name.Value == "hide keyboard":
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "hideKeyboard", Line: name.Line}, body
	case name.Value == "action" && slices.Contains([]string{"back", "hideKeyboard", "scroll", "clearKeychain", "pasteText"}, body.Value):
		return body, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: body.Line}
	default:
		return name, body
	}
}

// expandShorthand converts a shorthand value to a mapping with the single key field.
func expandShorthand(node *yaml.Node, field string) *yaml.Node {
	if node.Kind == yaml.MappingNode || node.Kind == yaml.SequenceNode && field != "files" || isNull(node) || field == "" {
		return node
	}
	return &yaml.Node{Kind: yaml.MappingNode, Line: node.Line, Content: []*yaml.Node{{Value: field, Line: node.Line}, node}}
}

func (l *loader) parseStep(name, body *yaml.Node) *Step {
	syntax := getGrammar()[name.Value]
	step := &Step{Command: name.Value, File: l.file, Line: name.Line, Args: map[string]string{}, Conditions: map[string]*Selector{}}
	allowedFields := append(strings.Fields(syntax.fields), "label", "optional")
	if syntax.hasSelector {
		step.Selector = newSelector()
	}
	oneOfFields := strings.Fields(syntax.oneOfFields)
	oneOfCount := 0
	l.forEachField(expandShorthand(body, syntax.shorthandField), name.Value, func(key, value *yaml.Node) {
		if slices.Contains(oneOfFields, key.Value) {
			oneOfCount++
		}
		switch {
		case slices.Contains(allowedFields, key.Value):
			l.parseField(step, key.Value, value)
		case syntax.hasSelector:
			l.parseSelectorField(step.Selector, step, key, value)
		default:
			l.addUnknownFieldProblem(key, name.Value, allowedFields)
		}
	})
	if oneOfCount == 0 && len(oneOfFields) > 0 {
		l.addProblem(step.Line, "%s needs %s", step.Command, strings.Join(oneOfFields, " or "))
	} else if oneOfCount > 1 && step.Command != "extendedWaitUntil" {
		l.addProblem(step.Line, "%s accepts only one of %s", step.Command, strings.Join(oneOfFields, " or "))
	}
	for field := range strings.FieldsSeq(syntax.requiredFields) {
		if _, ok := step.Args[field]; !ok {
			l.addProblem(step.Line, "%s needs %s", step.Command, field)
		}
	}
	l.finalizeStep(step)
	l.addStepAssets(step)
	l.checkCommandLimits(step)
	return step
}

func (l *loader) parseField(step *Step, name string, value *yaml.Node) {
	switch name {
	case "commands":
		step.Steps = l.parseSteps(value)
	case "env":
		step.Env = l.parseVariables(name, value)
	case "permissions":
		l.forEachField(value, name, func(key, value *yaml.Node) {
			step.Permissions = append(step.Permissions, Variable{key.Value, l.parseScalar("permission", value)})
		})
	case "arguments":
		l.forEachField(value, name, func(key, value *yaml.Node) { step.Arguments = append(step.Arguments, l.parseArgument(key, value)) })
	case "files", "points":
		if value.Kind != yaml.SequenceNode || len(value.Content) == 0 {
			l.addProblem(value.Line, "%s must be a non-empty list", name)
			return
		}
		for _, item := range value.Content {
			step.Items = append(step.Items, l.parseScalar(name, item))
		}
	case "url": // this field identifies a web app, as appId identifies a native app
		l.parseScalar(name, value)
	case "when", "while":
		step.When = l.parseCondition(name, value)
	case "element", "from", "cropOn":
		step.Selector = l.parseSelector(step, value)
	case "visible", "notVisible":
		step.Conditions[name] = l.parseSelector(step, value)
	default:
		step.Args[name] = l.parseScalar(name, value)
	}
}

// parseArgument preserves the YAML type of a boolean or a number, which Android passes to the app.
func (l *loader) parseArgument(key, value *yaml.Node) devices.LaunchArgument {
	argument := devices.LaunchArgument{Name: key.Value, Value: l.parseScalar("arguments "+key.Value, value)}
	if slices.Contains([]string{"!!bool", "!!int", "!!float"}, value.Tag) {
		_ = value.Decode(&argument.Value) // on failure the value remains a string
	}
	return argument
}

// checkCommandLimits rejects values that are well-formed but that the command cannot run with.
func (l *loader) checkCommandLimits(step *Step) {
	args := step.Args
	switch {
	case step.Command == "travel" && args["speed"] != "" && IsFalse(args["speed"]):
		l.addProblem(step.Line, "travel needs a speed above 0")
	case NeedsAIService(step.Command) && args["optional"] == "":
		args["optional"] = "true" // Maestro's default for these commands
	case NeedsAIService(step.Command) && IsFalse(args["optional"]):
		l.addProblem(step.Line, "%s needs Maestro's AI service, which rnws does not call; remove optional: false to skip the step with a warning", step.Command)
	}
}

// addStepAssets records the media files and the reference image that step references.
func (l *loader) addStepAssets(step *Step) {
	switch step.Command {
	case "addMedia":
		for _, name := range step.Items {
			l.addAsset(name, step.Line, true)
		}
	case "assertScreenshot": // a takeScreenshot step can also create the image
		l.addAsset(AddImageExtension(step.Args["path"]), step.Line, false)
	}
}

// finalizeStep validates combinations of fields, and loads the subflow or script that step references.
func (l *loader) finalizeStep(step *Step) {
	file := step.Args["file"]
	args := step.Args
	path := ResolvePath(l.file, file)
	route, isRoute := parseRouteCondition(args["condition"])
	switch _, hasFile := args["file"]; {
	case strings.Contains(file, "${"):
		l.addProblem(step.Line, "file cannot contain ${…}; use when to choose among files")
	case hasFile && step.Command == "runScript":
		args["script"], _ = l.readFile(path, step.Line)
	case hasFile:
		step.Subflow = l.loadFlow(path, step.Line)
	case step.Command == "repeat" && step.When == nil && args["times"] == "":
		l.addProblem(step.Line, "this repeat never ends; add times or while")
	case step.Command == "swipe" && (args["start"] == "") != (args["end"] == ""):
		l.addProblem(step.Line, "swipe needs both start and end")
	case getGrammar()[step.Command].hasSelector && step.Selector.IsEmpty() && args["point"] == "":
		l.addProblem(step.Line, "%s needs a selector, such as a text or an id", step.Command)
	case l.isOtherApp(step.Command, args["appId"]):
		step.OtherAppID = args["appId"]
	case isRoute:
		step.Command = AssertRoute
		step.Args = map[string]string{"route": route, "label": args["label"], "optional": args["optional"]}
	case strings.Contains(args["condition"], "rnws.route"):
		l.addProblem(step.Line, "a route assertion must have the form %s", FormatRouteCondition("/path"))
	case isAlwaysTrue(args["condition"]):
		l.addProblem(step.Line, plainTextConditionMessage)
	}
}

func (l *loader) parseCondition(fieldName string, node *yaml.Node) *Condition {
	condition := &Condition{Args: map[string]string{}, Selectors: map[string]*Selector{}}
	l.forEachField(node, fieldName, func(key, value *yaml.Node) {
		switch key.Value {
		case "visible", "notVisible":
			condition.Selectors[key.Value] = l.parseSelector(nil, value)
		case "platform", "true", "label", "optional":
			condition.Args[key.Value] = l.parseScalar(key.Value, value)
		default:
			l.addUnknownFieldProblem(key, fieldName, []string{"visible", "notVisible", "platform", "true"})
		}
	})
	if isAlwaysTrue(condition.Args["true"]) {
		l.addProblem(node.Line, plainTextConditionMessage)
	}
	if len(node.Content) == 0 {
		l.addProblem(node.Line, "%s needs visible, notVisible, platform or true", fieldName)
	}
	return condition
}

// isOtherApp reports whether a step's appID may name another app than the header's. If the header is an expression, only
// launchApp assumes that both are one app, so that clearState never erases an app that it does not name.
func (l *loader) isOtherApp(command, appID string) bool {
	if appID == "" || appID == l.appID || strings.Contains(appID, "${") {
		return false
	}
	return command != "launchApp" || !strings.Contains(l.appID, "${")
}
