package launch

import (
	"strings"
	"testing"
)

func TestBuildArgumentsOnlyForScriptsThatForwardThem(t *testing.T) {
	for script, expected := range map[string]string{
		"expo start":                            "--port 9 --localhost",
		"expo start --tunnel":                   "--port 9",
		"npm run codegen && react-native start": "--port 9 --host 127.0.0.1",
		"expo start 2>&1":                       "--port 9 --localhost",
		"nx start mobile":                       "--port 9",
		"make metro":                            "",
		"cross-env A=1 yarn dev":                "",
		"pnpm --filter mobile dev":              "",
		"nx run-many -t start":                  "",
		"yarn codegen && ./start.sh":            "--port 9",
		"bun --bun expo start":                  "--port 9 --localhost",
		"npm run dev":                           "",
		`concurrently "tsc -w" "expo start"`:    "",
		"expo start && echo bye":                "",
		"expo start | tee log":                  "",
		"react-native start &":                  "",
	} {
		got := strings.Join(buildArguments(script, 9, false, false), " ")
		if got != expected {
			t.Errorf("buildArguments(%q) = %q, expected %q", script, got, expected)
		}
	}
}
