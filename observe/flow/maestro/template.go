package maestro

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/lazy"
)

var (
	expressionPattern = lazy.Regexp(`\\?\$\{[^$]*\}`)
	// Matches a JavaScript identifier that is outside string literals and is not a property access.
	identifierPattern     = lazy.Regexp(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.\s*\w+|\b([A-Za-z_]\w*)`)
	assignmentPattern     = lazy.Regexp(`(\w+)\s*=[^=]`)
	routeConditionPattern = lazy.Regexp(`^\$\{\s*typeof rnws ===? ["']undefined["'] \|\| rnws\.route ===? (?:("[^$]*")|'([^'$]*)')\s*\}$`)
	namePattern           = lazy.Regexp(`^[A-Za-z_]\w*$`)
)

// Expand replaces each ${…} in text with the result of evaluate. It stops evaluating at the first error.
func Expand(text string, evaluate func(code string) (string, error)) (_ string, err error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	return expressionPattern().ReplaceAllStringFunc(text, func(match string) (value string) {
		if match[0] == '\\' {
			return match[1:]
		}
		code := strings.TrimSpace(match[2 : len(match)-1])
		if code != "" && err == nil {
			value, err = evaluate(code)
		}
		return value
	}), err
}

// isAlwaysTrue reports whether condition is plain text that is truthy regardless of any expression.
func isAlwaysTrue(condition string) bool {
	plainText := strings.TrimSpace(expressionPattern().ReplaceAllString(condition, ""))
	return strings.Contains(plainText, "${") || !strings.Contains(condition, "${") && !IsFalse(plainText) && !strings.EqualFold(plainText, "true") && plainText != "1"
}

// IsIdentifier reports whether code is a single variable name.
func IsIdentifier(code string) bool { return namePattern().MatchString(code) }

// FormatRouteCondition returns an assertTrue condition that rnws runs as a wait for route. In Maestro, which has no
// routes, it is always true.
func FormatRouteCondition(route string) string {
	return `${typeof rnws === "undefined" || rnws.route === ` + strings.ReplaceAll(strconv.Quote(route), "$", `\x24`) + "}"
}

func parseRouteCondition(condition string) (route string, isRouteCondition bool) {
	if !strings.Contains(condition, "rnws") {
		return "", false
	}
	match := routeConditionPattern().FindStringSubmatch(condition)
	if match == nil {
		return "", false
	}
	route, err := strconv.Unquote(match[1])
	return route + match[2], err == nil || match[1] == ""
}

// EscapeLiteral returns a pattern that matches exactly text.
func EscapeLiteral(text string) string {
	if strings.ContainsAny(text, `\.+*?()|[]{}^$`) {
		return regexp.QuoteMeta(text)
	}
	return text
}

// Parameter is a variable that a caller can set.
type Parameter struct {
	Name     string `json:"name"`
	Required bool   `json:"required"`
}

// ListParameters returns the header's variables and the names that are used but never defined. A name is required if
// it is a whole ${…} expression outside any condition. Inside a larger expression, only uppercase names count, and
// they are optional.
func (f *Flow) ListParameters() []Parameter {
	names := (&parameterScanner{flows: map[*Flow]parameterSet{}}).scanFlow(f)
	for _, variable := range f.Env {
		names.merge(parameterSet{variable.Name: false})
	}
	f.Walk(func(step *Step) {
		if step.Command == "extractTextWithAI" {
			delete(names, cmp.Or(step.Args["outputVariable"], "aiOutput"))
		}
		for _, match := range assignmentPattern().FindAllStringSubmatch(step.Args["script"], -1) {
			if names[match[1]] {
				names[match[1]] = false
			}
		}
	})
	parameters := []Parameter{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if !slices.Contains([]string{"JSON", "true", "false", "null", "undefined", "output", "maestro"}, name) && f.GetBuiltinVariables("device")[name] == "" {
			parameters = append(parameters, Parameter{name, names[name]})
		}
	}
	return parameters
}

// GetBuiltinVariables returns the variables that Maestro defines for every run. There is always one shard.
func (f *Flow) GetBuiltinVariables(deviceID string) map[string]string {
	return map[string]string{
		"MAESTRO_FILENAME": TrimExtension(filepath.Base(f.File)), "MAESTRO_DEVICE_UDID": deviceID, "MAESTRO_SHARD_ID": "1", "MAESTRO_SHARD_INDEX": "0",
	}
}

// parameterSet maps each undefined name to whether it is required.
type parameterSet map[string]bool

func (p parameterSet) merge(otherSet parameterSet) {
	for name, isRequired := range otherSet {
		p[name] = p[name] || isRequired
	}
}

func (p parameterSet) addText(text string) {
	_, _ = Expand(text, func(code string) (string, error) { // the callback never fails
		for _, match := range identifierPattern().FindAllStringSubmatch(code, -1) {
			name := match[1]
			if name != "" && (name == code || name == strings.ToUpper(name)) {
				p[name] = p[name] || name == code
			}
		}
		return "", nil
	})
}

func (p parameterSet) addArgs(args map[string]string) {
	for name, text := range args {
		if name != "appId" && name != "label" && name != "route" && (name != "script" || args["file"] == "") {
			p.addText(text)
		}
	}
}

func (p parameterSet) addSelector(selector *Selector) {
	if selector != nil {
		p.addArgs(selector.Args)
		for _, relative := range selector.Relatives {
			p.addSelector(relative.Selector)
		}
	}
}

// addStep adds the names used in step's fields, excluding its nested steps.
func (p parameterSet) addStep(step *Step) {
	p.addArgs(step.Args)
	for _, item := range step.Items {
		p.addText(item)
	}
	for _, permission := range step.Permissions {
		p.addText(permission.Value)
	}
	for _, argument := range step.Arguments {
		p.addText(argument.Name)
		p.addText(fmt.Sprint(argument.Value))
	}
	selectors := append(slices.Collect(maps.Values(step.Conditions)), step.Selector)
	if step.When != nil {
		p.addArgs(step.When.Args)
		selectors = slices.AppendSeq(selectors, maps.Values(step.When.Selectors))
	}
	for _, selector := range selectors {
		p.addSelector(selector)
	}
}

// applyEnv removes the names that env defines, and adds those that its values use.
func (p parameterSet) applyEnv(env []Variable) parameterSet {
	for _, variable := range slices.Backward(env) {
		delete(p, variable.Name)
		p.addText(variable.Value)
	}
	return p
}

type parameterScanner struct{ flows map[*Flow]parameterSet }

func (s *parameterScanner) scanFlow(flow *Flow) parameterSet {
	if s.flows[flow] == nil {
		s.flows[flow] = s.scanSteps(flow.listAllSteps()).applyEnv(flow.Env)
	}
	return s.flows[flow]
}

func (s *parameterScanner) scanSteps(steps []*Step) parameterSet {
	allNames := parameterSet{}
	for _, step := range steps {
		nestedNames := s.scanSteps(step.Steps)
		if step.Subflow != nil {
			nestedNames.merge(s.scanFlow(step.Subflow))
		}
		names := nestedNames.applyEnv(step.Env)
		names.addStep(step)
		for name, isRequired := range names {
			allNames[name] = allNames[name] || isRequired && step.When == nil
		}
	}
	return allNames
}
