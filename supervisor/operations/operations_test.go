package operations

import (
	"encoding/json"
	"slices"
	"testing"
	"time"

	"rnws/internal/op"
	"rnws/supervisor/api"
)

func TestEveryOperationHasRequiredSpecFields(t *testing.T) {
	routes := map[string]bool{}
	for _, operation := range All {
		if routes[api.GetRoute(operation)] {
			t.Errorf("operation %q is listed twice in All, expected once", operation.Name)
		}
		routes[api.GetRoute(operation)] = true
		if operation.Summary == "" || operation.Tool == "" || !slices.Contains([]op.Effect{op.Read, op.Act, op.Destroy}, operation.Effect) {
			t.Errorf("operation %q: Summary = %q, Tool = %q, Effect = %v; expected all set", operation.Name, operation.Summary, operation.Tool, operation.Effect)
		}
	}
}

func TestEveryFieldHasHelpAndUniqueName(t *testing.T) {
	for _, operation := range All {
		// Names and shorthands that the front ends reserve.
		usedNames := []string{"json", "dir", "project", "session", "device", "help", "action", "maxBytes", "-C", "-p", "-h"}
		for _, field := range operation.Fields {
			if field.Help == "" {
				t.Errorf("operation %q: field %q has no help tag", operation.Name, field.Name)
			}
			// A positional, CLI-only field is never passed by name.
			isNamed := !field.IsPositional || !field.IsCLIOnly
			if field.Name == "" || isNamed && slices.Contains(usedNames, field.Name) || field.Short != "" && slices.Contains(usedNames, "-"+field.Short) {
				t.Errorf("operation %q: field name = %q, shorthand = %q; expected a non-empty name, and neither in %q", operation.Name, field.Name, field.Short, usedNames)
			}
			usedNames = append(usedNames, field.Name, "-"+field.Short)
		}
	}
}

func TestEveryOperationHasTimeoutExceptWithFollow(t *testing.T) {
	for _, operation := range All {
		if callerTimeout, supervisorTimeout := api.ParseTimeouts(operation, nil); callerTimeout <= 0 || supervisorTimeout <= 0 {
			t.Errorf("operation %q: caller timeout = %s, supervisor timeout = %s, expected both > 0", operation.Name, callerTimeout, supervisorTimeout)
		}
		hasField := func(name string) bool {
			return slices.ContainsFunc(operation.Fields, func(f op.Field) bool { return f.Name == name })
		}
		if callerTimeout, _ := api.ParseTimeouts(operation, op.Args{"timeout": json.RawMessage(`"3s"`)}); hasField("timeout") && callerTimeout != 3*time.Second {
			t.Errorf("%s --timeout 3s: caller timeout = %s, expected 3s", operation.Name, callerTimeout)
		}
		if _, supervisorTimeout := api.ParseTimeouts(operation, op.Args{"follow": json.RawMessage("true")}); hasField("follow") && supervisorTimeout != 0 {
			t.Errorf("%s --follow: supervisor timeout = %s, expected 0", operation.Name, supervisorTimeout)
		}
		if got, expected := operation.IsEndlessStream(op.Args{"follow": json.RawMessage("true")}), hasField("follow"); got != expected {
			t.Errorf("%s --follow: IsEndlessStream() = %t, expected %t", operation.Name, got, expected)
		}
	}
}
