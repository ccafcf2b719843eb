package launch

import (
	"strings"
	"testing"
)

func TestDescribeViolationOfParsedCommand(t *testing.T) {
	const notCLI = "not a CLI"
	for commandLine, expected := range map[string]string{
		"node /app/node_modules/.bin/expo start":                          "it would not listen on port 9",
		"node /app/node_modules/.bin/expo start --port 9 --localhost -c":  "",
		"/bin/node -r x.js --inspect ./expo/bin/cli --port=9":             "",
		`C:\bin\node.exe C:\app\react-native\cli.js run-android --port 9`: "its argument run-android would act on a device",
		"bun .bin/expo start --port 9 -cw":                                "its argument -cw would act on a device",
		"node .bin/expo run:ios --help":                                   notCLI,
		"node .bin/expo prebuild":                                         notCLI,
		"node .bin/cross-env .bin/expo start":                             notCLI,
		"sh .bin/expo start":                                              notCLI,
	} {
		actual := notCLI
		args, isCLI := ParseCLIArguments(strings.Fields(commandLine))
		if isCLI {
			actual = DescribeViolation(args, 9, false)
		}
		if actual != expected {
			t.Errorf("command line %q: expected violation %q, got %q", commandLine, expected, actual)
		}
	}
	if DescribeViolation([]string{"start"}, 9, true) != "" || DescribeViolation([]string{"start", "-p", "1"}, 9, true) == "" {
		t.Error("DescribeViolation with RCT_METRO_PORT=9: expected no violation for \"start\" and a violation for \"start -p 1\"")
	}
}
