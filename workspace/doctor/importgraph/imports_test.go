package importgraph

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// statements pairs source code with its expected imports.
var statements = []struct{ code, imports string }{
	{`import a, {b as c} from "one";`, "one"},
	{"import {\n  a, // from 'no'\n  b,\n} from 'two'", "two"},
	{`import * as from from 'three'`, "three"},
	{`import "four"`, "four"},
	{`export * from "five"; export {a} from "./six";`, "five ./six"},
	{`const a = require( 'seven' ), b = {...require("eight")};`, "seven eight"},
	{`import("nine").then(go);`, "nine"},
	{`import type from "ten"`, "ten"},
	{`import {type A, b} from "eleven"; import {} from "twelve"`, "eleven twelve"},
	{"a = `${ {b: require('thirteen')}.b } require('no') ${`}`}`;", "thirteen"},
	{`import {FC, Fragment} from "react"`, "react"},
	{`import type {A} from "no"; import typeof B from "no"; export type {C} from "no"; import {type D} from "no"`, ""},
	{`import {FC, ReactNode as Node} from "react"`, ""},
	{`type A = typeof import("no"); let b: import("no").B;`, ""},
	{`a.require("no"); require.resolve("no"); require("no" + a); Array.from("no");`, ""},
	{"/* require('no') */ // import 'no'", ""},
	{`a = "require('no')\"" + 'import "no"';`, ""},
	{"a = /[/`'\"]require('no')/.test(b) / 2; c = d.replace(/>/g, '');", ""},
	{`export const a = "no"; export default "no";`, ""},
}

func TestScanFindsImportsInAnyStatementSequence(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var lines, expectedImports []string
		for _, statement := range rapid.SliceOf(rapid.SampledFrom(statements)).Draw(t, "statements") {
			lines = append(lines, statement.code, rapid.SampledFrom([]string{"\n", "\r\n", "\n/* ` */"}).Draw(t, "break"))
			expectedImports = append(expectedImports, strings.Fields(statement.imports)...)
		}
		code := strings.Join(lines, "")
		if got := scanImports(code).imports; !slices.Equal(got, expectedImports) {
			t.Fatalf("scanImports(%q) = %q, expected %q", code, got, expectedImports)
		}
	})
}

func TestScanReturnsOnlySubstringsOfInvalidCode(t *testing.T) {
	fragments := rapid.SampledFrom(strings.Fields("import export from require ( ) { } ${ ` ' \" \\ / * [ , . type a"))
	rapid.Check(t, func(t *rapid.T) {
		code := strings.Join(rapid.SliceOf(fragments).Draw(t, "pieces"), rapid.SampledFrom([]string{"", " "}).Draw(t, "space"))
		for _, specifier := range scanImports(code).imports {
			if !strings.Contains(code, specifier) {
				t.Fatalf("scanImports(%q) returned %q, expected a substring of the source", code, specifier)
			}
		}
	})
}

func TestJSXImportsReact(t *testing.T) {
	for _, code := range []string{"f(<A b='c' />)", "f(<Text>\nIt's\n</Text>)", "f(<>{a}</>)"} {
		if got := scanImports(code + "\nrequire('a')").imports; !slices.Equal(got, []string{"a", "react/jsx-runtime"}) {
			t.Errorf("scanImports(%q) = %q, expected a and react/jsx-runtime", code, got)
		}
	}
}
