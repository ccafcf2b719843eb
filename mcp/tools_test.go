package mcp

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/op"
	"rnws/supervisor/operations"
)

// listTools returns the tools as a client receives them, and the size of the tools/list result.
func listTools(t *testing.T) (tools []*sdk.Tool, byteCount int) {
	t.Helper()
	serverTransport, clientTransport := sdk.NewInMemoryTransports()
	if _, err := NewServer(operations.All, nil, op.Caller{}, "test").Connect(t.Context(), serverTransport, nil); err != nil {
		t.Fatal(err)
	}
	transport := &meteredTransport{Transport: clientTransport}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	result, err := session.ListTools(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	return result.Tools, int(transport.lastResultBytes.Load())
}

func TestToolListIsWithinSizeLimit(t *testing.T) {
	const maxToolCount, maxListBytes = 32, 24_000
	tools, byteCount := listTools(t)
	if len(tools) <= maxToolCount && byteCount > 0 && byteCount <= maxListBytes {
		return
	}
	t.Errorf("tools/list has %d tools in %d bytes, expected at most %d tools and %d bytes", len(tools), byteCount, maxToolCount, maxListBytes)
	for _, tool := range tools {
		encoded, _ := json.Marshal(tool)
		t.Logf("%5d %s", len(encoded), tool.Name)
	}
}

func TestEveryToolAndParameterHasDescription(t *testing.T) {
	tools, _ := listTools(t)
	for _, tool := range tools {
		if tool.Description == "" {
			t.Errorf("tool %s has no description: add it to toolSummaries", tool.Name)
		}
		for name, property := range tool.InputSchema.(map[string]any)["properties"].(map[string]any) {
			description, _ := property.(map[string]any)["description"].(string)
			if description == "" || strings.EqualFold(description, name) {
				t.Errorf("%s.%s: description = %q, expected more than the name: add a hint tag, or a Spec.Hint for an action", tool.Name, name, description)
			}
		}
	}
}

func TestEveryToolHasSafetyAnnotation(t *testing.T) {
	tools, _ := listTools(t)
	for _, tool := range tools {
		hints := tool.Annotations
		if hints.ReadOnlyHint == (hints.DestructiveHint != nil) {
			t.Errorf("tool %s: annotations = %+v, expected either readOnlyHint or destructiveHint", tool.Name, hints)
		}
	}
}

func TestToolNamesAreStable(t *testing.T) {
	schemas := map[string]map[string]any{}
	tools, _ := listTools(t)
	for _, tool := range tools {
		schemas[tool.Name] = tool.InputSchema.(map[string]any)
	}
	for _, name := range []string{"workspace_status", "metro_start", "metro_stop", "metro_restart", "logs", "evaluate", "component_tree"} {
		if schemas[name] == nil {
			t.Fatalf("expected tools/list to contain the tool %q", name)
		}
	}
	if schemas["evaluate"]["properties"].(map[string]any)["expression"] == nil {
		t.Error("expected the schema of the tool evaluate to have the property \"expression\"")
	}
}

func TestSchemasAreFlat(t *testing.T) {
	scalarTypes := []any{"string", "boolean", "integer", "number"}
	tools, _ := listTools(t)
	for _, tool := range tools {
		schema := tool.InputSchema.(map[string]any)
		assertSchemaShape(t, tool.Name, schema, []any{"object"}, "properties", "required")
		for name, value := range schema["properties"].(map[string]any) {
			property, _ := value.(map[string]any)
			if property["type"] == "array" {
				assertSchemaShape(t, tool.Name+"."+name, property, []any{"array"}, "description", "items")
				assertSchemaShape(t, tool.Name+"."+name+"[]", property["items"], scalarTypes, "enum")
			} else {
				assertSchemaShape(t, tool.Name+"."+name, value, scalarTypes, "description", "enum")
			}
		}
	}
}

// assertSchemaShape checks that value is an object with one of types, and with no keys other than "type" and keys.
func assertSchemaShape(t *testing.T, path string, value any, types []any, keys ...string) {
	t.Helper()
	schema, _ := value.(map[string]any)
	schemaType, _ := schema["type"].(string)
	if !slices.Contains(types, any(schemaType)) {
		t.Errorf("schema of %s = %v, expected a type in %v", path, value, types)
	}
	for key := range schema {
		if key != "type" && !slices.Contains(keys, key) {
			t.Errorf("schema of %s has the key %q, expected only \"type\" and %q", path, key, keys)
		}
	}
}

func TestFieldHasOneTypeAndHintPerTool(t *testing.T) {
	for _, tool := range GroupTools(operations.All) {
		properties := tool.buildSchema().Properties
		for _, operation := range tool.Operations {
			for _, field := range operation.Fields {
				if field.IsCLIOnly {
					continue
				}
				fieldSchema := buildProperty(field)
				toolSchema := properties[field.Name]
				if field.Hint != "" && field.Hint != toolSchema.Description {
					t.Errorf("tool %s: the hint %q of %s is replaced by %q, expected one hint", tool.Name, field.Hint, field.Name, toolSchema.Description)
				}
				if fieldSchema.Type != toolSchema.Type {
					t.Errorf("tool %s: field %s has type %s in operation %s, but type %s in the schema", tool.Name, field.Name, fieldSchema.Type, operation.Name, toolSchema.Type)
				} else if fieldSchema.Items != nil {
					fieldSchema = fieldSchema.Items
					toolSchema = toolSchema.Items
				}
				isOmitted := func(choice string) bool { return !slices.Contains(toolSchema.Enum, choice) }
				if toolSchema.Enum != nil && (fieldSchema.Enum == nil || slices.ContainsFunc(fieldSchema.Enum, isOmitted)) {
					t.Errorf("tool %s: the enum of %s omits values that operation %s accepts", tool.Name, field.Name, operation.Name)
				}
			}
		}
	}
}

func TestEveryOperationIsSelectedByItsAction(t *testing.T) {
	for _, tool := range GroupTools(operations.All) {
		for _, operation := range tool.Operations {
			arguments, _ := json.Marshal(map[string]string{"action": operation.Action})
			if selectedOperation, _, err := tool.parseArguments(arguments, op.Caller{}); selectedOperation != operation {
				t.Errorf("tool %s with arguments %s did not select operation %s: %v", tool.Name, arguments, operation.Name, err)
			}
		}
	}
}
