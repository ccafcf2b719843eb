package debugger

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"rnws/internal/apierror"
	"rnws/internal/cdp"
	"rnws/observe/inject"
	"rnws/observe/jsruntime"
	"rnws/observe/sourcemap"
)

// Variable is a variable that is in scope in a frame.
type Variable struct {
	Name  string          `json:"name"`
	Scope string          `json:"scope"` // local or closure
	Value json.RawMessage `json:"value"`
}

const maxVariables = 40

// selectFrame validates frameIndex. If it is nil, it returns the index of the first frame in app code.
func (p *PauseState) selectFrame(frameIndex *int) (int, error) {
	switch {
	case frameIndex == nil:
		return max(0, slices.IndexFunc(p.Stack, func(frame sourcemap.Frame) bool { return frame.IsAppCode })), nil
	case *frameIndex >= len(p.Stack):
		return 0, apierror.InvalidInput.New("frame is %d, but the stack has frames 0 to %d", *frameIndex, len(p.Stack)-1).WithNext("rnws debug status")
	default:
		return *frameIndex, nil
	}
}

// readVariables returns the variables of a frame's scopes, innermost first, up to the module scope. For a library
// frame it returns only the locals.
func (s *session) readVariables(ctx context.Context, call callFrame, isAppCode bool) ([]Variable, error) {
	var (
		variables []Variable
		names     []string
	)
	scope := "local"
	for _, scopeEntry := range call.ScopeChain {
		if scopeEntry.Type == "global" || scopeEntry.Type == "script" || !isAppCode && scopeEntry.Type == "closure" {
			break
		}
		if scopeEntry.Type == "closure" {
			scope = scopeEntry.Type
		}
		var properties struct {
			Result []struct {
				Name  string
				Value cdp.RemoteObject
			}
		}
		if err := s.app.CallEngine(ctx, "Runtime.getProperties", cdp.Params{"objectId": scopeEntry.Object.ObjectID, "ownProperties": true}, &properties); err != nil {
			return nil, ErrRequestRejected.New("cannot read a scope of type %s: %w", scopeEntry.Type, err).WithNext("rnws debug status")
		}
		for _, property := range properties.Result {
			isShadowed := slices.ContainsFunc(variables, func(variable Variable) bool { return variable.Name == property.Name })
			isClosureFunction := scope == "closure" && property.Value.Type == "function"
			if isShadowed || isClosureFunction || !isUserDefinedName(property.Name) || len(variables) == maxVariables {
				continue
			}
			preview, _ := json.Marshal(fmt.Sprintf("%.200s", property.Value)) // cannot fail for a string
			variables = append(variables, Variable{property.Name, scope, preview})
			names = append(names, property.Name)
		}
	}

	// The engine describes an object as "Object", and Hermes rounds numbers, so prefer the injected script's
	// serialization if the script is installed.
	values, _ := s.evaluateOnFrame(ctx, call, inject.SerializeVariablesExpression(names))
	for i := range variables {
		if len(values) == len(variables) {
			variables[i].Value = values[i]
		}
		variables[i].Value = s.redactVariable(variables[i].Name, variables[i].Value)
	}
	return variables, nil
}

// isUserDefinedName returns false for the names that Metro, Babel and the engine add.
func isUserDefinedName(name string) bool {
	isInvalidRune := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '$' }
	return name != "" && name[0] != '_' && !strings.ContainsFunc(name, isInvalidRune) &&
		!slices.Contains([]string{"global", "require", "module", "exports", "arguments", "this"}, name)
}

// redactVariable redacts the value of a variable or an expression by its name.
func (s *session) redactVariable(name string, value json.RawMessage) json.RawMessage {
	return s.log.Redactor().JSONAt([]string{name}, value)
}

// evaluateExpression evaluates expression once in a frame. Before the script is installed, as at start-up, it falls
// back to JSON.stringify.
func (s *session) evaluateExpression(ctx context.Context, call callFrame, expression string) (json.RawMessage, error) {
	values, err := s.evaluateOnFrame(ctx, call, inject.SerializeValueExpression(strings.TrimRight(expression, "; \n")))
	if err != nil || len(values) == 0 {
		return json.RawMessage("null"), err
	}
	return s.redactVariable(expression, values[0]), nil
}

// evaluateOnFrame evaluates an expression that returns an array as JSON text. It avoids returnByValue, because for a
// cyclic object Hermes then aborts the paused code.
func (s *session) evaluateOnFrame(ctx context.Context, call callFrame, expression string) (values []json.RawMessage, err error) {
	var evaluation cdp.Evaluation
	params := cdp.Params{"callFrameId": call.CallFrameID, "expression": cdp.EscapeNonASCII(expression), "silent": true}
	if err := s.app.CallEngine(ctx, "Debugger.evaluateOnCallFrame", params, &evaluation); err != nil {
		return nil, err
	}
	if exception := evaluation.ExceptionDetails; exception != nil {
		message, _ := sourcemap.ParseStack(exception.Exception.String())
		if message == "" {
			message = exception.Text
		}
		return nil, jsruntime.ErrEvalThrew.New("%s", message).WithNext("rnws debug status lists the frame's variables")
	}
	err = evaluation.Decode(&values)
	return values, err
}
