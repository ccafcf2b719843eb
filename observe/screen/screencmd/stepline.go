package screencmd

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"rnws/internal/apierror"
	"rnws/internal/lazy"
	"rnws/internal/op"
)

// stepTokenPattern matches a quoted token with an optional --flag= prefix, or a run of non-space characters.
var stepTokenPattern = lazy.Regexp(`((?:--\w+=)?(?:"(?:[^"\\]|\\.)*"|'[^']*'))(?:\s|$)|(\S+)`)

// parseStep parses line with the command line's flags. Its errors never quote line, which may contain secret text.
func parseStep(line string) (step, error) {
	actionName, remainder := cutToken(line)
	operations := listStepOperations()
	index := slices.IndexFunc(operations, func(candidate *op.Operation) bool { return candidate.Name == actionName })
	if index < 0 {
		return step{}, apierror.InvalidInput.New("the step does not start with an action name").WithNext("rnws steps --help")
	}
	operation := operations[index]
	flags := pflag.NewFlagSet(operation.Name, pflag.ContinueOnError)
	operation.AddFlags(flags)
	positionalArgs, err := setStepFlags(flags, remainder)
	if err != nil {
		return step{}, apierror.InvalidInput.New("%s %w", operation.Name, err).WithNext("rnws %s --help", operation.Name)
	}
	args, err := operation.CollectArgs(flags, positionalArgs)
	if err != nil {
		return step{}, err
	}
	input, err := operation.Decode(args)
	return step{operation, input}, err
}

// setStepFlags sets the flags that occur in line, and returns the text between them as positional arguments.
// Unlike in a shell, that text needs no quotes, retains its spacing, and may start with a single hyphen.
func setStepFlags(flags *pflag.FlagSet, line string) (positionalArgs []string, err error) {
	text := ""
	flushText := func() {
		if text != "" {
			positionalArgs = append(positionalArgs, unquoteToken(strings.TrimLeft(text, asciiSpaces)))
		}
		text = ""
	}
	for token, remainder := cutToken(line); token != ""; token, remainder = cutToken(line) {
		name, value, hasValue := strings.Cut(token, "=")
		flag := findFlag(flags, name)
		if flag == nil && strings.HasPrefix(name, "--") {
			return nil, errors.New("has an unknown flag; quote text that starts with --")
		}
		if flag == nil {
			text += line[:len(line)-len(remainder)]
			line = remainder
			continue
		}
		flushText()
		if !hasValue {
			value = flag.NoOptDefVal
		}
		if !hasValue && value == "" {
			value, remainder = cutToken(remainder)
			if value == "" {
				return nil, fmt.Errorf("requires a value after %s", name)
			}
		}
		if flags.Set(flag.Name, unquoteToken(value)) != nil {
			return nil, fmt.Errorf("requires a value of type %s for %s", flag.Value.Type(), name)
		}
		line = remainder
	}
	flushText()
	return positionalArgs, nil
}

// asciiSpaces are the characters that \s matches in stepTokenPattern.
const asciiSpaces = " \t\n\f\r"

// cutToken returns the first token of line, or "" if there is none, and the text after it.
func cutToken(line string) (token, remainder string) {
	match := stepTokenPattern().FindStringSubmatchIndex(line)
	if match == nil {
		return "", ""
	}
	end := max(match[3], match[5])
	return line[match[0]:end], line[end:]
}

// findFlag returns the flag for a name of the form --long or -s, or nil.
func findFlag(flags *pflag.FlagSet, name string) *pflag.Flag {
	if longName, ok := strings.CutPrefix(name, "--"); ok {
		return flags.Lookup(longName)
	}
	if len(name) == len("-s") && name[0] == '-' {
		return flags.ShorthandLookup(name[1:])
	}
	return nil
}

// unquoteToken decodes a double-quoted token as JSON, and removes the quotes of a single-quoted one.
func unquoteToken(token string) string {
	var decoded string
	if strings.HasPrefix(token, `"`) && json.Unmarshal([]byte(token), &decoded) == nil {
		return decoded
	}
	lastIndex := len(token) - 1
	if lastIndex > 0 && token[0] == '\'' && strings.Index(token[1:], "'") == lastIndex-1 {
		return token[1:lastIndex]
	}
	return token
}
