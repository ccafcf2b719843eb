package maestro

import (
	"path/filepath"
	"strings"
	"testing"
)

func FuzzFlow(f *testing.F) {
	f.Add("appId: a.b\nenv: {A: 1}\n---\n- tapOn: &s {id: x, below: {text: '${A}'}, index: 0}\n- back\n- assertVisible: *s\n")
	f.Add("appId: a.b\n---\n- repeat: {times: 2, while: {visible: x}, commands: [{swipe: {start: '5%,5%', end: '9,9'}}, {runFlow: b.yaml}]}\n")
	file := filepath.Join(f.TempDir(), "flow.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/") {
			return // the text could reference a file outside the temporary directory
		}
		l := &loader{Bundle: Bundle{Texts: map[string]string{}}, flows: map[string]*Flow{}, file: file}
		flow := l.parseFlow(text)
		if len(l.Problems) > 0 {
			return
		}
		flow.ListParameters()
		flow.Walk(func(step *Step) {
			if step.String() == "" {
				t.Errorf("Step.String() is empty for %+v, expected a non-empty string", step)
			}
		})
	})
}

func FuzzRouteConditionRoundTrip(f *testing.F) {
	f.Add(`/a/${b}?c="é"`)
	f.Fuzz(func(t *testing.T, route string) {
		var expressionCount int
		remainder, _ := Expand(FormatRouteCondition(route), func(string) (string, error) { expressionCount++; return "", nil })
		if got, isRouteCondition := parseRouteCondition(FormatRouteCondition(route)); got != route || !isRouteCondition || expressionCount != 1 || remainder != "" {
			t.Errorf("parsed route = %q with %d expressions and the remainder %q, expected the original route in one expression", got, expressionCount, remainder)
		}
	})
}
