package mcp

import (
	"cmp"
	"slices"
	"strings"

	"rnws/internal/op"
)

// Tool is an MCP tool. Its "action" argument selects one of Operations.
type Tool struct {
	Name       string
	Operations []*op.Operation
}

// GroupTools groups operations by Spec.Tool, in order of first occurrence.
func GroupTools(operations []*op.Operation) []Tool {
	var tools []Tool
	for _, operation := range operations {
		index := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == operation.Tool })
		if index < 0 {
			index = len(tools)
			tools = append(tools, Tool{Name: operation.Tool})
		}
		tools[index].Operations = append(tools[index].Operations, operation)
	}
	return tools
}

// getActionName returns the operation's "action" value. An operation without Spec.Action is the tool's default.
func getActionName(operation *op.Operation) string {
	return cmp.Or(operation.Action, operation.Name[strings.LastIndex(operation.Name, " ")+1:])
}

func (t Tool) listActions() []string {
	actions := make([]string, len(t.Operations))
	for i, operation := range t.Operations {
		actions[i] = getActionName(operation)
	}
	return actions
}

func (t Tool) hasOperation(predicate func(*op.Operation) bool) bool {
	return slices.ContainsFunc(t.Operations, predicate)
}

// schemaNode is the subset of JSON Schema that the tools use.
type schemaNode struct {
	Type        string                 `json:"type"`
	Properties  map[string]*schemaNode `json:"properties,omitempty"`
	Items       *schemaNode            `json:"items,omitempty"`
	Description string                 `json:"description,omitempty"`
	Enum        []string               `json:"enum,omitempty"`
	Required    []string               `json:"required,omitempty"`
}

// buildSchema returns one flat object, because some clients reject unions and references.
func (t Tool) buildSchema() *schemaNode {
	schema := &schemaNode{Type: "object", Properties: map[string]*schemaNode{"project": {Type: "string", Description: "name or path"}}}
	if len(t.Operations) > 1 {
		schema.Properties["action"] = &schemaNode{Type: "string", Description: t.describeActions(), Enum: t.listActions()}
		if !t.hasOperation(func(o *op.Operation) bool { return o.Action == "" }) {
			schema.Required = []string{"action"}
		}
	}
	if t.hasOperation(func(o *op.Operation) bool { return o.Effect != op.Read }) {
		schema.Properties["session"] = &schemaNode{Type: "string", Description: "caller id"}
	}
	if t.hasOperation(func(o *op.Operation) bool { return o.Requires >= op.Runtime || o.NeedsDevice || o.AcceptsDevice }) {
		schema.Properties["device"] = &schemaNode{Type: "string", Description: "id or name"}
	}
	if t.hasOperation(func(o *op.Operation) bool { return o.HasAppData || o.Effect == op.Read }) {
		schema.Properties["maxBytes"] = &schemaNode{Type: "integer", Description: "reply limit"}
	}
	for _, operation := range t.Operations {
		for _, field := range operation.Fields {
			if field.IsCLIOnly {
				continue
			}
			existingProperty := schema.Properties[field.Name]
			if existingProperty != nil {
				field.Hint = cmp.Or(field.Hint, existingProperty.Description)
			}
			schema.Properties[field.Name] = buildProperty(field)
			if field.IsRequired && len(t.Operations) == 1 {
				schema.Required = append(schema.Required, field.Name)
			}
		}
	}
	return schema
}

func buildProperty(field op.Field) *schemaNode {
	switch field.Kind {
	case op.List:
		return &schemaNode{Type: "array", Description: field.Hint, Items: &schemaNode{Type: "string", Enum: field.Enum}}
	case op.DurationKind:
		return &schemaNode{Type: "string", Description: field.Hint}
	default:
		return &schemaNode{Type: string(field.Kind), Description: field.Hint, Enum: field.Enum}
	}
}
