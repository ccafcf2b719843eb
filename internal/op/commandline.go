package op

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"rnws/internal/apierror"
)

// AddFlags declares a flag for each field that is not positional. Decode validates the values, as for MCP.
func (o *Operation) AddFlags(flags *pflag.FlagSet) {
	for _, field := range o.Fields {
		if !field.IsPositional {
			addFlag(flags, field)
		}
	}
}

func addFlag(flags *pflag.FlagSet, field Field) {
	help := field.Help
	if len(field.Enum) > 0 {
		help += ": " + strings.Join(field.Enum, ", ")
	}
	switch field.Kind {
	case Bool:
		flags.BoolP(field.FlagName(), field.Short, field.Default == "true", help)
	case Int:
		defaultValue, _ := strconv.Atoi(field.Default)
		flags.IntP(field.FlagName(), field.Short, defaultValue, help)
	case List:
		if len(field.Enum) > 0 {
			flags.StringSliceP(field.FlagName(), field.Short, nil, help)
		} else { // a value may contain a comma
			flags.StringArrayP(field.FlagName(), field.Short, nil, help)
		}
	case String, DurationKind:
		flags.StringP(field.FlagName(), field.Short, field.Default, help)
	}
}

// CollectArgs converts parsed flags, which AddFlags has declared, and the positional arguments to Args.
func (o *Operation) CollectArgs(flags *pflag.FlagSet, positionalArgs []string) (Args, error) {
	args := Args{}
	for _, field := range o.Fields {
		var value any
		flag := flags.Lookup(field.FlagName())
		switch {
		case field.IsPositional && len(positionalArgs) > 0 && field.Kind == List:
			value = positionalArgs
			positionalArgs = nil
		case field.IsPositional && len(positionalArgs) > 0:
			value = positionalArgs[0]
			positionalArgs = positionalArgs[1:]
		case field.IsPositional || !flag.Changed:
			continue
		case field.Kind == List:
			value = flag.Value.(pflag.SliceValue).GetSlice()
		default:
			value = flag.Value.String()
		}
		if value == "" && field.RejectsEmpty {
			return nil, apierror.InvalidInput.New("%s is empty", field.FlagName()).WithNext("pass a value or omit the argument; rnws %s --help", o.Name)
		}
		if text, ok := value.(string); ok && (field.Kind == Int || field.Kind == Bool) && json.Valid([]byte(text)) {
			value = json.RawMessage(text)
		}
		args[field.Name], _ = json.Marshal(value) // a string, a string slice or valid JSON always encodes
	}
	if len(positionalArgs) > 0 {
		return nil, apierror.InvalidInput.New("%s received too many arguments; quote an argument that contains spaces", o.Name).
			WithNext("rnws %s --help", o.Name)
	}
	return args, nil
}
