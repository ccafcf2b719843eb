package mcp

import (
	"encoding/json"
	"slices"
	"testing"

	"rnws/internal/op"
	"rnws/observe/wait"
	"rnws/supervisor/operations"
)

func TestEveryWaitAndAssertFlagIsAvailableOverMCP(t *testing.T) {
	tools := GroupTools(operations.All)
	for _, operation := range []*op.Operation{wait.Wait, wait.Assert} {
		tool := tools[slices.IndexFunc(tools, func(tool Tool) bool { return tool.Name == operation.Tool })]
		properties := tool.buildSchema().Properties
		for _, field := range operation.Fields {
			if properties[field.Name] == nil {
				t.Errorf("%s --%s is missing from the schema of the tool %s", operation.Name, field.FlagName(), tool.Name)
			}
			arguments, _ := json.Marshal(map[string]string{"action": operation.Action, field.Name: "1"})
			if _, request, err := tool.parseArguments(arguments, op.Caller{}); err != nil || request.Args[field.Name] == nil {
				t.Errorf("%s --%s is rejected over MCP: error = %v, expected nil", operation.Name, field.FlagName(), err)
			}
		}
	}
}
