package importgraph

import (
	"strings"
	"testing"
)

func FuzzImports(f *testing.F) {
	f.Add("import a, {type B} from 'a'; /* c */ const r = /['`]/, s = `${require(\"b\")}`; <A/>")
	f.Fuzz(func(t *testing.T, text string) {
		for _, name := range scanImports(text).imports {
			if name != "react/jsx-runtime" && !strings.Contains(text, name) {
				t.Errorf("scanImports(%q) returned %q, expected a substring of the source", text, name)
			}
		}
	})
}
