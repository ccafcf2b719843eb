package launch

import (
	"slices"
	"strconv"
	"strings"

	"rnws/internal/lazy"
)

var (
	// cliCommandPattern matches the NUL-separated argv of a CLI that starts Metro. It must match the same commands as
	// preload/arguments.cjs, because it is used for processes that do not load the preload.
	cliCommandPattern = lazy.Regexp(`^(?:[^\x00]*/)?(?:node|bun)(?:\.exe)?\x00(?:-(?:r|-require|-import)\x00[^\x00]*\x00|-[^\x00]*\x00)*` +
		`(?:[^\x00]*/)?(?:\.bin/(?:expo|expo-internal|react-native|rnc-cli)|expo/bin/cli(?:\.js)?|@expo/cli/(?:build/bin/cli|main\.js)|` +
		`react-native/cli\.js|@react-native-community/cli/build/bin\.js)\x00((?:start|webpack-start|run(?:[:-](?:android|ios))?|-[^\x00]*)\x00.*)$`)
	deviceArgumentPattern = lazy.Regexp(`^(run([:-](android|ios))?|--(android|ios|web)(=.*)?|-[a-z]*[aiw][a-z]*)$`)
)

// ParseCLIArguments returns the arguments after the program, and whether argv runs a CLI that starts Metro.
func ParseCLIArguments(argv []string) ([]string, bool) {
	match := cliCommandPattern().FindStringSubmatch(strings.ReplaceAll(strings.Join(argv, "\x00"), `\`, "/") + "\x00")
	if match == nil {
		return nil, false
	}
	args := strings.Split(strings.TrimSuffix(match[1], "\x00"), "\x00")
	return args, !slices.ContainsFunc(args, func(arg string) bool { return slices.Contains([]string{"--help", "-h", "--version", "-v"}, arg) })
}

// DescribeViolation returns why a CLI that runs with args and without the preload must be stopped, or "".
// hasPortVariable is true if its RCT_METRO_PORT equals port.
func DescribeViolation(args []string, port int, hasPortVariable bool) string {
	index := slices.IndexFunc(args, deviceArgumentPattern().MatchString)
	if index >= 0 {
		return "its argument " + args[index] + " would act on a device"
	}
	if slices.ContainsFunc(args, func(arg string) bool { return strings.TrimPrefix(arg, "--port=") == strconv.Itoa(port) }) {
		return ""
	}
	if !hasPortVariable || slices.ContainsFunc(args, func(arg string) bool { return arg == "-p" || strings.HasPrefix(arg, "--port") }) {
		return "it would not listen on port " + strconv.Itoa(port)
	}
	return ""
}
