package maestro

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"rnws/internal/apierror"
)

func (l *loader) parseFlow(text string) *Flow {
	flow := &Flow{File: l.file}
	var documents []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			l.addSyntaxProblem(text, err)
			if len(documents) > 0 && documents[0].Kind == yaml.MappingNode {
				l.parseHeader(flow, documents[0]) // the flow can still be selected by its name and tags
			}
			return flow
		}
		root := document.Content[0]
		if !isNull(root) {
			if !l.expandAliases(root, l.depth) {
				l.addProblem(root.Line, "the flow is nested deeper than %d levels, or has more than %d values once its aliases are expanded", maxDepth, maxNodes)
				return flow
			}
			documents = append(documents, root)
		}
	}
	if len(documents) != 2 || documents[0].Kind != yaml.MappingNode {
		l.addProblem(1, "expected a header such as appId: com.example, a line with ---, and a list of commands")
		return flow
	}
	l.parseHeader(flow, documents[0])
	flow.Steps = l.parseSteps(documents[1])
	return flow
}

// addSyntaxProblem reports a YAML syntax error, with a hint about characters that commonly cause one.
func (l *loader) addSyntaxProblem(text string, err error) {
	line := 1
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line) // some errors have no line number
	message := strings.TrimPrefix(strings.TrimPrefix(err.Error(), "yaml: "), fmt.Sprintf("line %d: ", line))
	for _, hint := range [][2]string{{"\n\t", "indents with a tab"}, {":\u00a0", "has a no-break space after a colon"}, {"\n```", "is a Markdown fence"}} {
		index := strings.Index("\n"+text, hint[0])
		if index >= 0 {
			message = fmt.Sprintf("%s; line %d %s", message, strings.Count(text[:index], "\n")+1, hint[1])
		}
	}
	l.addProblem(line, "invalid YAML: %s", message)
}

// expandAliases replaces each alias with its anchor's node. It returns false if maxNodes or maxDepth is exceeded.
func (l *loader) expandAliases(node *yaml.Node, depth int) bool {
	l.nodeCount += 1 + len(node.Value)/100
	if l.nodeCount > maxNodes || depth > maxDepth {
		return false
	}
	for i, child := range node.Content {
		if child.Alias != nil {
			node.Content[i] = child.Alias
		}
		if !l.expandAliases(node.Content[i], depth+1) {
			return false
		}
	}
	return true
}

func isNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }

// forEachField calls visit for each entry of a mapping, and reports duplicate keys.
func (l *loader) forEachField(node *yaml.Node, description string, visit func(key, value *yaml.Node)) {
	if node.Kind != yaml.MappingNode && !isNull(node) {
		l.addProblem(node.Line, "%s must be a mapping of name: value fields", description)
		return
	}
	visitedKeys := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		if visitedKeys[pair[0].Value] {
			l.addProblem(pair[0].Line, "duplicate field %.60s", pair[0].Value)
		}
		visitedKeys[pair[0].Value] = true
		visit(pair[0], pair[1])
	}
}

func (l *loader) parseScalar(name string, node *yaml.Node) string {
	switch {
	case node.Kind != yaml.ScalarNode || isNull(node):
		l.addProblem(node.Line, "%.60s must be a scalar; quote a value that contains a colon, a # or brackets", name)
	case !strings.Contains(node.Value, "${"):
		if err := ValidateValue(name, node.Value); err != nil {
			l.addProblem(node.Line, "%v, got %.60q", err, node.Value)
		}
	}
	return node.Value
}

func (l *loader) addUnknownFieldProblem(key *yaml.Node, description string, knownFields []string) {
	l.addProblem(key.Line, "%s has no field %.60q that rnws supports; the nearest is %s", description, key.Value, apierror.FindNearest(key.Value, knownFields))
}

// parseHeader ignores unknown fields, as Maestro does, unless one differs from a known field only in case.
func (l *loader) parseHeader(flow *Flow, node *yaml.Node) {
	headerFields := []string{"appId", "name", "tags", "env", "properties", "onFlowStart", "onFlowComplete"}
	flow.HasHeader = true
	fields := map[string]*yaml.Node{}
	l.forEachField(node, "the header", func(key, value *yaml.Node) {
		nearestField := apierror.FindNearest(key.Value, headerFields)
		if nearestField != key.Value && strings.EqualFold(nearestField, key.Value) {
			l.addUnknownFieldProblem(key, "the header", headerFields)
		}
		if !isNull(value) {
			fields[key.Value] = value
		}
	})
	for _, name := range headerFields {
		value := fields[name]
		switch {
		case value == nil:
		case name == "appId":
			flow.AppID = l.parseScalar(name, value)
			l.appID = flow.AppID
		case name == "name":
			flow.Name = l.parseScalar(name, value)
		case name == "tags" && value.Decode(&flow.Tags) != nil:
			l.addProblem(value.Line, "tags must be a list of strings")
			flow.HasHeader = false
		case name == "properties":
			flow.Properties = l.parseVariables(name, value)
		case name == "env":
			flow.Env = l.parseVariables(name, value)
		case name == "onFlowStart":
			flow.OnStart = l.parseSteps(value)
		case name == "onFlowComplete":
			flow.OnComplete = l.parseSteps(value)
		}
	}
}

func (l *loader) parseVariables(description string, node *yaml.Node) (variables []Variable) {
	l.forEachField(node, description, func(key, value *yaml.Node) {
		variables = append(variables, Variable{key.Value, l.parseScalar(description+" "+key.Value, value)})
	})
	return variables
}
