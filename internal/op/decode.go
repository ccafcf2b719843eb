package op

import (
	"bytes"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"rnws/internal/apierror"
)

// Decode validates args and converts them to the handler's input type.
func (o *Operation) Decode(args Args) (any, error) {
	input := reflect.New(o.inputType).Elem()
	err := o.rejectUnknownArgs(args)
	for i := 0; err == nil && i < len(o.Fields); i++ {
		field := o.Fields[i]
		err = field.decodeValue(args[field.Name], input.FieldByIndex(field.index))
	}
	if err != nil {
		return nil, err.WithNext("rnws %s --help", o.Name)
	}
	return input.Interface(), nil
}

// RedactArgs returns the arguments with each secret replaced by its length.
func (o *Operation) RedactArgs(args Args) Args {
	redactedArgs := maps.Clone(args)
	for _, field := range o.Fields {
		rawValue, isPresent := args[field.Name]
		if isPresent && field.IsSecret {
			var text string
			_ = json.Unmarshal(rawValue, &text) // Decode rejects other types; they are recorded with length 0
			redactedArgs[field.Name] = json.RawMessage(`"[` + strconv.Itoa(len([]rune(text))) + ` characters]"`)
		}
	}
	return redactedArgs
}

func (o *Operation) rejectUnknownArgs(args Args) *apierror.Error {
	for name := range args {
		if slices.ContainsFunc(o.Fields, func(f Field) bool { return f.Name == name }) {
			continue
		}
		if len(o.Fields) == 0 {
			return apierror.InvalidInput.New("%s takes no argument %.60q", o.Name, name)
		}
		names := make([]string, len(o.Fields))
		for i, field := range o.Fields {
			names[i] = field.Name
		}
		return apierror.InvalidInput.New("%s takes no argument %.60q; the nearest is %q", o.Name, name, apierror.FindNearest(name, names))
	}
	return nil
}

var kindDescriptions = map[Kind]string{
	String: "a string", Bool: "true or false", Int: "an integer",
	DurationKind: "a duration such as 500ms, 30s or 2m", List: "a list of strings",
}

func (f Field) decodeValue(rawValue json.RawMessage, destination reflect.Value) *apierror.Error {
	// A pointer field distinguishes the empty string from an absent value.
	isEmptyValue := string(rawValue) == `""` && f.Kind == String && destination.Kind() == reflect.Pointer
	if !hasValue(rawValue) && !isEmptyValue {
		switch {
		case f.IsRequired:
			return apierror.InvalidInput.New("%s is required", f.Name)
		case f.Default == "":
			return nil
		}
		rawValue = f.encodeDefault()
	}
	if f.Kind == Int { // JSON Schema accepts 5.0 as an integer, and some clients send it
		rawValue = bytes.TrimSuffix(rawValue, []byte(".0"))
	}
	if json.Unmarshal(rawValue, destination.Addr().Interface()) != nil {
		if f.IsSecret {
			return apierror.InvalidInput.New("%s must be %s", f.Name, kindDescriptions[f.Kind])
		}
		return apierror.InvalidInput.New("%s must be %s, not %.60s", f.Name, kindDescriptions[f.Kind], rawValue)
	}
	value := reflect.Indirect(destination)
	switch f.Kind {
	case Int:
		return f.checkRange(value.Int())
	case String:
		return f.normalizeEnum(value)
	case List:
		for i := range value.Len() {
			if err := f.normalizeEnum(value.Index(i)); err != nil {
				return err
			}
		}
	case Bool, DurationKind:
	}
	return nil
}

func (f Field) checkRange(value int64) *apierror.Error {
	if minValue, err := strconv.ParseInt(f.Min, 10, 64); err == nil && value < minValue {
		return apierror.InvalidInput.New("%s must be at least %d, not %d", f.Name, minValue, value)
	}
	if maxValue, err := strconv.ParseInt(f.Max, 10, 64); err == nil && value > maxValue {
		return apierror.InvalidInput.New("%s must be at most %d, not %d", f.Name, maxValue, value)
	}
	return nil
}

// normalizeEnum matches value case-insensitively against f.Enum, and sets it to the declared spelling.
func (f Field) normalizeEnum(value reflect.Value) *apierror.Error {
	if len(f.Enum) == 0 {
		return nil
	}
	for _, choice := range f.Enum {
		if strings.EqualFold(choice, value.String()) {
			value.SetString(choice)
			return nil
		}
	}
	return apierror.InvalidInput.New("%s must be one of %s, not %.60q", f.Name, strings.Join(f.Enum, ", "), value.String())
}
