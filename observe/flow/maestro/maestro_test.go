package maestro

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/observe/screen"
)

const testHeader = "appId: com.example\n---\n"

// writeAndLoad writes files, given as name and content pairs, to dir and loads the first.
func writeAndLoad(t interface{ Fatal(...any) }, dir string, files ...string) Bundle {
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, files[i]), []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, files[0]))
}

func TestProblemIncludesLineNumber(t *testing.T) {
	aliasBomb := []byte("appId: a\na0: &a0 [x, x, x, x, x, x, x, x, x]\n")
	for i := 1; i < 12; i++ {
		aliasBomb = fmt.Appendf(aliasBomb, "a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
	}
	for text, expected := range map[string]string{
		testHeader + "- back\n- tapon: A":                                      `4: unknown command "tapon"; the nearest is tapOn`,
		testHeader + "- assertTrue: output.n == 1":                             "3: this condition is plain text",
		testHeader + "- assertTrue: ${/a$/.test(A)}":                           "3: this condition is plain text",
		testHeader + "- travel: {points: ['91, 0']}":                           "3: each of points must be",
		testHeader + "- travel: {points: ['1, 0'], speed: 0.0}":                "3: travel needs a speed above 0",
		testHeader + "- setLocation: {latitude: 1}":                            "3: setLocation needs longitude",
		testHeader + "- setDarkMode: dark":                                     "3: value must be one of enabled, disabled",
		testHeader + "- addMedia: [absent.png]":                                "3: absent.png does not exist",
		testHeader + "- addMedia: a.png":                                       "3: files must be a non-empty list",
		testHeader + "- pressKey: volumeup":                                    "such as volume up",
		testHeader + "- tapOn: {traits: round}":                                "3: traits must be",
		testHeader + "- launchApp: {permissions: {camera: maybe}}":             "3: permission must be one of",
		testHeader + "- assertScreenshot: {path: a, thresholdPercentage: 101}": "3: thresholdPercentage must be a number from 0 to 100",
		testHeader + "- assertWithAI: {assertion: a, optional: false}":         "3: assertWithAI needs Maestro's AI service",
		testHeader + "- travel":                                                "3: travel needs points",
		testHeader + "- tapOn:\n    idd: a":                                    `4: a selector has no field "idd"`,
		testHeader + "- tapOn:\n  id: a":                                       "3: expected one command per list item",
		testHeader + "- tapOn":                                                 "3: tapOn needs a selector",
		testHeader + "- tapOn: {text: a, index: first}":                        "3: index must be an integer",
		testHeader + "- tapOn: (?!a":                                           "3: rnws cannot compile the pattern",
		testHeader + "- repeat:\n    commands: [back]":                         "3: this repeat never ends",
		testHeader + "- runFlow: a.yaml":                                       "3: a.yaml runs itself",
		testHeader + "- runFlow: gone.yaml":                                    "3: gone.yaml does not exist",
		testHeader + "- assertTrue: ${rnws.route != '/'}":                      "3: a route assertion must have the form",
		testHeader + "- &a {repeat: {commands: [*a]}}":                         "3: the flow is nested deeper",
		testHeader + "- back\n\t- back":                                        "line 4 indents with a tab",
		string(aliasBomb) + "---\n- back":                                      "1: the flow is nested deeper",
		"- back":                                                               "1: expected a header",
		"appId: a\nOnFlowStart: [back]\n---\n- back":                           "2: the header has no field",
		testHeader + "- inputText: caf\xe9":                                    "it is not UTF-8",
		testHeader + "- runFlow: {when: {}, commands: [a]}":                    "3: when needs visible",
	} {
		problems := writeAndLoad(t, t.TempDir(), "a.yaml", text).Problems
		if len(problems) == 0 || !strings.Contains(problems[0].Format(""), expected) {
			t.Errorf("Load(%.80q): expected a problem that contains %q, got %v", text, expected, problems)
		}
	}
}

func TestUndefinedNamesAreParameters(t *testing.T) {
	bundle := writeAndLoad(t, t.TempDir(), "a.yaml", `appId: ${APP_ID}
env:
  FIXED: x
  SPARE: ${SPARE || "NOT_ONE"}
---
- inputText: ${FIXED} ${user} \${ESCAPED} ${JSON.stringify(output.A)}
- evalScript: ${made = 1}
- runFlow: {file: b.yaml, env: {PASSED: "${made}"}}
`, "b.yaml", testHeader+"- tapOn: ${PASSED}\n- tapOn: {below: '${DEEP}'}")
	got := fmt.Sprint(bundle.ListParameters(), bundle.Problems)
	const expected = "[{DEEP true} {FIXED false} {SPARE false} {made false} {user true}] []"
	if got != expected {
		t.Errorf("parameters and problems = %s, expected %s", got, expected)
	}
}

func TestHashIgnoresBOMAndLineEndings(t *testing.T) {
	text := testHeader + "- tapOn: Café\n- back\n"
	plainBundle := writeAndLoad(t, t.TempDir(), "a.yaml", text)
	windowsBundle := writeAndLoad(t, t.TempDir(), "a.yaml", "\uFEFF"+strings.ReplaceAll(text, "\n", "\r\n"))
	if plainBundle.Hash() != windowsBundle.Hash() || windowsBundle.Steps[0].String() != `tapOn "Café"` {
		t.Errorf("expected the same hash and steps with a BOM and CRLF, got problems %v, steps %v", windowsBundle.Problems, windowsBundle.Steps)
	}
	if plainBundle.Hash() == writeAndLoad(t, t.TempDir(), "a.yaml", text+"- back\n").Hash() {
		t.Error("expected Hash() to change after a step was added")
	}
}

func TestRandomCommandIsParsedOrRejected(t *testing.T) {
	dir := t.TempDir()
	tokens := strings.Fields(`tapOn runFlow repeat retry swipe launchApp scrollUntilVisible commands when while visible element text id addMedia travel points
		files arguments permissions action back cropOn assertScreenshot path
		below containsDescendants env times file a.yaml ${X} true 1 ~ &a *a`)
	var generateValue func(*rapid.T, int) string
	generateValue = func(t *rapid.T, depth int) string {
		token := rapid.SampledFrom(tokens).Draw(t, "word")
		nodeKind := rapid.IntRange(0, min(depth, 3)).Draw(t, "shape")
		switch nodeKind {
		case 0:
			return token
		case 1:
			return "[" + generateValue(t, depth-1) + "]"
		default:
			return "{" + token + " : " + generateValue(t, depth-1) + "}"
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		bundle := writeAndLoad(t, dir, "a.yaml", testHeader+"- "+generateValue(t, 5))
		bundle.ListParameters()
		bundle.ChangesState()
		if len(bundle.Problems) == 0 && (len(bundle.Steps) != 1 || bundle.Steps[0].String() == "") {
			t.Fatal("Load() returned no problem and no valid step, expected at least one of the two")
		}
	})
}

func TestLiteralAndRouteRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a-c${}\\.*("'|é ]{1,12}`).Draw(t, "text")
		expanded, _ := Expand(EscapeLiteral(text), func(string) (string, error) { return "evaluated", nil })
		if compiledPattern, err := compilePattern(expanded); err != nil || !compiledPattern.matchesAny(text) || compiledPattern.matchesAny("x"+text) {
			t.Fatalf("the pattern %q does not match exactly its source text (err = %v)", expanded, err)
		}
		route, _ := parseRouteCondition(FormatRouteCondition(text))
		if route != text {
			t.Fatalf("parseRouteCondition() = %q, expected the original route", route)
		}
	})
}

func TestSelectorMatching(t *testing.T) {
	formatNode := func(id, text, bounds, attributes string) string {
		return fmt.Sprintf(`<node class="android.widget.TextView" resource-id=%q text=%q bounds=%q %s`, id, text, bounds, attributes)
	}
	snapshot, err := screen.ParseDump([]byte(`<hierarchy>` + formatNode("app/page", "", "[0,0][400,800]", `enabled="true">`) +
		formatNode("title", "Login", "[10,10][200,50]", `enabled="true"/>`) +
		formatNode("box", "", "[0,100][400,200]", `enabled="true">`) + formatNode("note", "Two&#10;lines (2", "[10,110][200,150]", `enabled="true"/>`) + `</node>` +
		formatNode("go", "Login", "[20,300][200,350]", `enabled="true" clickable="true"/>`) +
		formatNode("off", "Pay", "[210,300][400,350]", `enabled="false" clickable="true"/>`) + `</node></hierarchy>`))
	if err != nil {
		t.Fatal(err)
	}
	for selectorText, expected := range map[string]string{
		"login": "go", "Log": "", "log.*": "go", "two lines (2": "note", "Two.lines.*": "note",
		"{text: Login, index: 0}": "title", "{text: Login, index: -1}": "go", "{text: Login, index: 2}": "",
		"{id: page}": "app/page", "{text: Pay, enabled: true}": "", "{enabled: false}": "off",
		"{text: Login, above: {id: box}}": "title", "{below: {id: note}, rightOf: {id: go}}": "off",
		"{containsChild: {id: note}}": "box", "{id: page, containsDescendants: [{id: note}, Pay]}": "app/page",
		"(?!Login)P.*": "off", "(?=L)(?!Login).*": "", "{traits: text, above: {id: box}}": "title", "{traits: long-text}": "", "{traits: square}": "",
		"{css: div}": "plain", "{css: div, text: Login}": "title",
		"{text: Login, childOf: {id: box}}": "", "{id: '.*', childOf: {id: box}}": "note",
	} {
		matcher, err := writeAndLoad(t, t.TempDir(), "a.yaml", testHeader+"- tapOn: "+selectorText).Steps[0].Selector.NewMatcher(
			func(args map[string]string) (map[string]string, error) { return args, nil },
			func(string) ([]screen.Element, error) {
				return []screen.Element{{TestID: "plain", Rect: devices.Rect{Width: 5, Height: 5}}, {Rect: devices.Rect{X: 10, Y: 10, Width: 190, Height: 40}}}, nil
			})
		got := append(matcher.Find(snapshot), screen.Element{})[0].TestID
		if err != nil || got != expected {
			t.Errorf("selector %s matched %q, expected %q (err = %v)", selectorText, got, expected, err)
		}
	}
}
