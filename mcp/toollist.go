package mcp

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"rnws/internal/op"
)

// toolList is the result of tools/list.
type toolList struct {
	*sdk.ListToolsResult
	Tools []toolDeclaration `json:"tools"`
}

// toolDeclaration replaces sdk.Tool, which encodes every annotation that has its default value.
type toolDeclaration struct {
	Name        string      `json:"name"`
	Description string      `json:"description"`
	InputSchema *schemaNode `json:"inputSchema"`
	Annotations annotations `json:"annotations"`
}

type annotations struct {
	IsReadOnly    bool  `json:"readOnlyHint,omitempty"`
	IsDestructive *bool `json:"destructiveHint,omitempty"` // set for every tool that is not read-only
}

// newToolMiddleware fills in the tools' declarations in tools/list, and calls registerTools before the first tools/call.
// The SDK validates each tool that it registers, which would delay the startup.
func newToolMiddleware(tools []Tool, registerTools func()) sdk.Middleware {
	registerOnce := sync.OnceFunc(registerTools)
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if method == "tools/call" {
				registerOnce()
			}
			result, err := next(ctx, method, request)
			sdkList, isToolList := result.(*sdk.ListToolsResult)
			if !isToolList || err != nil {
				return result, err
			}
			declarations := make([]toolDeclaration, len(tools))
			for i, tool := range tools {
				declarations[i] = tool.buildDeclaration()
			}
			slices.SortFunc(declarations, func(a, b toolDeclaration) int { return strings.Compare(a.Name, b.Name) })
			return &toolList{ListToolsResult: sdkList, Tools: declarations}, nil
		}
	}
}

// nonDestructiveTools have actions that cannot lose data. Any other tool with actions is marked destructive, because a
// tap or an expression may delete the app's data.
var nonDestructiveTools = []string{"metro_start", "profile", "wait"}

// toolSummaries describe the tools that have several operations.
var toolSummaries = map[string]string{
	"act":              "Touch, type, press keys; reports what changed",
	"app":              "Control the app on its device",
	"app_change":       "Change the app's state or route",
	"app_info":         "Show installed apps",
	"app_state":        "Read stores (Redux, Zustand, Query) and routes",
	"component_tree":   "Show React components",
	"debug":            "Debug JS with breakpoints",
	"device":           "Manage devices and native builds",
	"flow":             "Save and replay Maestro flows",
	"flow_info":        "List or validate flows",
	"logs":             "Read Metro output, console and errors",
	"metro_start":      "Start Metro and record the app",
	"metro_stop":       "Stop Metro and services",
	"network":          "List requests and WebSockets",
	"network_control":  "Mock, delay, fail or resend requests",
	"perf":             "Measure FPS, memory, CPU; find causes",
	"profile":          "Record or summarize a profile",
	"record":           "Record video or a baseline image",
	"screen":           "List screen elements with refs",
	"screenshot":       "Capture the screen",
	"wait":             "Wait until conditions are true",
	"workspace_status": "Show projects, Metros and devices",
}

// buildDeclaration returns the tool's entry in tools/list. It is minimal, because it occupies an agent's context for
// the entire session.
func (t Tool) buildDeclaration() toolDeclaration {
	hints := annotations{IsReadOnly: !t.hasOperation(func(o *op.Operation) bool { return o.Effect != op.Read })}
	if !hints.IsReadOnly {
		hints.IsDestructive = new(!slices.Contains(nonDestructiveTools, t.Name) || t.hasOperation(func(o *op.Operation) bool { return o.Effect == op.Destroy }))
	}
	description := toolSummaries[t.Name]
	if len(t.Operations) == 1 {
		description = cmp.Or(t.Operations[0].Hint, t.Operations[0].Summary)
	}
	return toolDeclaration{Name: t.Name, Description: description, InputSchema: t.buildSchema(), Annotations: hints}
}

// describeActions names the default action, and explains each action that has a Spec.Hint.
func (t Tool) describeActions() string {
	var parts []string
	for _, operation := range t.Operations {
		part := getActionName(operation)
		if operation.Action == "" {
			part += " (default)"
		}
		if operation.Hint != "" {
			part += ": " + operation.Hint
		}
		if operation.Action == "" || operation.Hint != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, "; ")
}
