package coverage

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/lifecycle/metro"
)

// parseOutlines returns the preload's outline of each TSX source.
func parseOutlines(t *testing.T, sources []string) (outlines []Outline) {
	t.Helper()
	const script = `
		const parser = require('../../test/bare-app/node_modules/@babel/parser');
		const { createOutline } = require('../../lifecycle/preload/outline.cjs');
		const outlines = process.argv.slice(1).map((source) => createOutline(parser, source.slice(1), 'file.tsx'));
		console.log(JSON.stringify(outlines, (key, value) => (key === 'node' ? undefined : value)));`
	args := []string{"-e", script}
	for _, source := range sources {
		args = append(args, ":"+source) // the prefix keeps an empty source
	}
	output, err := exec.CommandContext(t.Context(), "node", args...).CombinedOutput()
	if err != nil || json.Unmarshal(output, &outlines) != nil {
		t.Fatalf("expected outlines, got %s and error %v", output, err)
	}
	return outlines
}

func TestListChangedNamesTheInnermostChangedFunctions(t *testing.T) {
	cases := []struct{ name, base, source, expected string }{
		{"a body", "function a() { f(1) } function b() {}", "function a() { f(2) } function b() {}", "a"},
		{"a removed statement", "function a() { f(); g() }", "function a() { f() }", "a"},
		{"a default value", "const a = (x = 1) => x", "const a = (x = 2) => x", "a"},
		{"optional chaining", "const a = (x) => x.y?.z", "const a = (x) => x?.y?.z", "a"},
		{"a handler", "const A = () => <B onPress={() => f(1)} />", "const A = () => <B onPress={() => f(2)} />", "onPress"},
		{"a new handler", "const A = () => <B />", "const A = () => <B onPress={() => f()} />", "onPress"},
		{"a removed handler", "const A = () => <B onPress={() => f()} />", "const A = () => <B />", "A"},
		{"a new element", "const A = () => <B />", "const A = () => <B><C onPress={() => f()} /></B>", "A,onPress"},
		{"swapped handlers", "f({on: () => 1}, {on: () => 2})", "f({on: () => 2}, {on: () => 1})", "on,on"},
		{"a new store action", "create((set) => ({a: 1}))", "create((set) => ({a: 1, reset: () => set({})}))", "reset"},
		{"a memoized callback", "function A() { const go = useCallback(() => 1, []) }", "function A() { const go = useCallback(() => 2, []) }", "go"},
		{"a class field", "class A { state = {n: 1} }", "class A { state = {n: 2} }", "state"},
		{"a constant", "const n = 1; function a() { return n }", "const n = 2; function a() { return n }", "top-level code"},
		{"an import for a function", "function a() {}", "import f from 'f'; function a() { f() }", "a"},
		{"a removed function", "function a() {} function b() {}", "function a() {}", "top-level code"},
		{"moved functions", "function a() { 1 } function b() { 2 }", "function b() { 2 } function a() { 1 }", "top-level code"},
		{"a new file", "", "export default function () {} export const b = () => {}", "default export,b"},
		{"a new file of types", "", "export type A = string; export interface B { a: A }", ""},
		{"comments", "const A = () => <B>x</B>", "// one\nconst A = () => <B>{/* two */}x</B>", ""},
		{"formatting", "const A = x => <B c='d'>e f</B>", "\uFEFFconst A = (x) => (\r\n  <B c=\"d\">\r\n    e\r\n    f\r\n  </B>\r\n);", ""},
		{"text", "const A = () => <B>e f</B>", "const A = () => <B>ef</B>", "A"},
		{"types", "function a(x) { return f(x) }", "import type T from 't'; function a<U>(x?: T): U { return f<U>(x!) as U }", ""},
	}
	var sources []string
	for _, testCase := range cases {
		sources = append(sources, testCase.base, testCase.source)
	}
	outlines := parseOutlines(t, sources)
	for index, testCase := range cases {
		base, outline := outlines[2*index], outlines[2*index+1]
		var names []string
		for _, changedIndex := range outline.ListChanged(base) {
			names = append(names, outline[changedIndex].Name)
		}
		if actual := strings.Join(names, ","); actual != testCase.expected {
			t.Errorf("%s: expected %q, got %q", testCase.name, testCase.expected, actual)
		}
	}
}

func TestListChangedFindsExactlyTheEditedFunction(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		base := Outline{{Parent: -1}}
		ancestors := []int{TopLevel}
		for index := range rapid.IntRange(0, 12).Draw(t, "count") {
			ancestors = ancestors[:rapid.IntRange(1, len(ancestors)).Draw(t, "depth")]
			fingerprint := fmt.Sprint(rapid.IntRange(0, 2).Draw(t, "fingerprint"))
			name := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "name")
			base = append(base, metro.Function{Name: name, Parent: ancestors[len(ancestors)-1], Fingerprint: fingerprint, LogicFingerprint: fingerprint})
			ancestors = append(ancestors, index+1)
		}
		if changed := base.ListChanged(base); len(changed) > 0 {
			t.Fatalf("expected no change from the same outline, got %v", changed)
		}
		if keys := base.ListKeys(); len(slices.Compact(slices.Sorted(slices.Values(keys)))) != len(base) {
			t.Fatalf("expected distinct keys, got %q", keys)
		}
		edited := slices.Clone(base)
		index := rapid.IntRange(0, len(base)-1).Draw(t, "index")
		edited[index].Fingerprint = "edited"
		edited[index].LogicFingerprint = "edited"
		if changed := edited.ListChanged(base); !slices.Equal(changed, []int{index}) {
			t.Fatalf("expected [%d], got %v", index, changed)
		}
	})
}
