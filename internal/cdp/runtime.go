package cdp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// RemoteObject is a JavaScript value as the engine describes it.
type RemoteObject struct {
	Type                string          `json:"type"`
	Value               json.RawMessage `json:"value"`
	UnserializableValue string          `json:"unserializableValue"`
	Description         string          `json:"description"`
	ObjectID            string          `json:"objectId"`
}

// String returns a primitive as JavaScript would print it, or an object's description.
func (o RemoteObject) String() string {
	var text string
	switch {
	case o.UnserializableValue != "":
		return o.UnserializableValue
	case o.Type == "string" && decodeJSON(o.Value, &text) == nil:
		return text
	case o.Description != "":
		return o.Description
	case len(o.Value) > 0:
		return string(o.Value)
	default:
		return o.Type
	}
}

// ConsoleCall is the event Runtime.consoleAPICalled.
type ConsoleCall struct {
	Type               string         `json:"type"`
	Args               []RemoteObject `json:"args"`
	ExecutionContextID int            `json:"executionContextId"`
	Timestamp          float64        `json:"timestamp"` // Unix milliseconds, by the device's clock
}

// Evaluation is the result of Runtime.evaluate or Runtime.callFunctionOn.
type Evaluation struct {
	Result           RemoteObject `json:"result"`
	ExceptionDetails *struct {
		Text      string       `json:"text"`
		Exception RemoteObject `json:"exception"`
	} `json:"exceptionDetails"`
}

// Decode unmarshals a result that is a JSON string. Hermes returns only strings unchanged: it rounds numbers and sorts
// object keys.
func (e Evaluation) Decode(result any) error {
	details := e.ExceptionDetails
	if details != nil {
		return fmt.Errorf("the runtime threw: %s %s", details.Text, details.Exception)
	}
	return decodeJSON([]byte(e.Result.String()), result)
}

// Evaluate runs an expression that returns JSON text, and decodes that text.
func (c *Conn) Evaluate(ctx context.Context, expression string, result any) error {
	var evaluation Evaluation
	params := Params{"expression": expression, "returnByValue": true}
	if err := c.Call(ctx, "Runtime.evaluate", params, &evaluation); err != nil {
		return err
	}
	return evaluation.Decode(result)
}

// FormatLiteral returns value as ASCII JavaScript source, because Hermes cannot compile code that contains an emoji.
// It panics if value cannot be encoded as JSON.
func FormatLiteral(value any) string {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return EscapeNonASCII(string(encoded))
}

// EscapeNonASCII replaces the non-ASCII characters of JavaScript source with \u escapes.
func EscapeNonASCII(code string) string {
	var builder strings.Builder
	for _, r := range code {
		if r < unicode.MaxASCII {
			builder.WriteRune(r)
			continue
		}
		for _, codeUnit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&builder, `\u%04x`, codeUnit)
		}
	}
	return builder.String()
}
