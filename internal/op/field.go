package op

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// Kind is the type of an input field.
type Kind string

// Values of Kind. A List is a []string.
const (
	String       Kind = "string"
	Bool         Kind = "boolean"
	Int          Kind = "integer"
	DurationKind Kind = "duration"
	List         Kind = "list"
)

// Field is one input of an operation, read from its struct tags:
//
//	json:"resetCache"  its name; the flag is --reset-cache
//	help:"…"           for --help and the reference
//	hint:"…"           a few words for the MCP schema; fields of one tool with the same name share one hint
//	enum:"a,b"         the allowed values, case-insensitive
//	default:"50"       the value if the argument is absent
//	min:"1" max:"9"    the range of an integer
//	short:"f"          a one-letter flag
//	op:"…"             any of: positional, required, secret (never recorded), cli (not offered over MCP),
//	                   nonempty (the command line rejects an empty value, which would widen the selection),
//	                   live (a boolean that makes a local operation run in the supervisor),
//	                   local (a file argument that lets the operation run without a supervisor or a project)
type Field struct {
	Name, Help, Hint, Default, Short, Min, Max string

	Kind Kind
	Enum []string

	IsPositional, IsRequired, IsSecret, IsCLIOnly, IsLiveSwitch, IsLocalFile, RejectsEmpty bool

	index []int
}

// FlagName returns the field's name in kebab case, as on the command line.
func (f Field) FlagName() string {
	var flag strings.Builder
	for _, r := range f.Name {
		if unicode.IsUpper(r) {
			flag.WriteByte('-')
		}
		flag.WriteRune(unicode.ToLower(r))
	}
	return flag.String()
}

// encodeDefault returns f.Default as a JSON argument.
func (f Field) encodeDefault() json.RawMessage {
	if f.Kind == Int || f.Kind == Bool {
		return json.RawMessage(f.Default)
	}
	encodedDefault, _ := json.Marshal(f.Default)
	return encodedDefault
}

func parseFields(inputType reflect.Type) []Field {
	var fields []Field
	for _, structField := range reflect.VisibleFields(inputType) {
		if structField.Anonymous || !structField.IsExported() {
			continue
		}
		tag := structField.Tag
		name, _, _ := strings.Cut(tag.Get("json"), ",")
		options := strings.Split(tag.Get("op"), ",")
		fields = append(fields, Field{
			Name: name, Help: tag.Get("help"), Hint: tag.Get("hint"), Default: tag.Get("default"),
			Short: tag.Get("short"), Min: tag.Get("min"), Max: tag.Get("max"),
			Kind:         getKind(structField.Type),
			Enum:         strings.FieldsFunc(tag.Get("enum"), func(r rune) bool { return r == ',' }),
			IsPositional: slices.Contains(options, "positional"),
			IsRequired:   slices.Contains(options, "required"),
			IsSecret:     slices.Contains(options, "secret"),
			IsCLIOnly:    slices.Contains(options, "cli"),
			IsLiveSwitch: slices.Contains(options, "live"),
			IsLocalFile:  slices.Contains(options, "local"),
			RejectsEmpty: slices.Contains(options, "nonempty"),
			index:        structField.Index,
		})
	}
	return fields
}

// getKind also accepts pointer types, which distinguish an absent value from zero.
func getKind(fieldType reflect.Type) Kind {
	if fieldType.Kind() == reflect.Pointer {
		fieldType = fieldType.Elem()
	}
	switch {
	case fieldType == reflect.TypeFor[Duration]():
		return DurationKind
	case fieldType.Kind() == reflect.String:
		return String
	case fieldType.Kind() == reflect.Bool:
		return Bool
	case fieldType.Kind() == reflect.Int, fieldType.Kind() == reflect.Int64:
		return Int
	case fieldType.Kind() == reflect.Slice && fieldType.Elem().Kind() == reflect.String:
		return List
	default:
		panic("op: unsupported input type " + fieldType.String())
	}
}
