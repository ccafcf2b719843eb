package inject

import (
	"strings"
	"testing"
)

func TestAwaitedCodeReturnsItsLastStatement(t *testing.T) {
	cases := []struct{ code, expected string }{
		{"const a = await 1\nconst b = await 2\na + b", "3"},
		{"const a = await 1\r\n\r\na + 1\r\n", "2"},
		{"const a = await 1; a + 1; // done; really", "2"},
		{"await 4; // done", "4"},
		{"const a = await [1, 2]\na\n  .map((n) => {\n    return n * 2;\n  })\n  .join(';')", `"2;4"`},
		{"const a = await 1\nif (a) { a } 'after'", `"after"`},
		{"const a = await 1;\n({ a })", `{"a":1}`},
		{"const a = await 1\nif (a) {}\n[a, a]", "[1,1]"},
		{"const a = await 1\na + 1\n+ 1", "3"},
		{"const a = await (2)\n`${a}\n;`.length\na", "TypeError"}, // a tagged template, by the language's rules
		{"const a = await (2);\n`${a}\n;`", `"2\n;"`},
		{"const a = await 1\n+ 1", "null"},
		{"const a = await 1 // ; missing()", "null"},
		{"await 0\nif (false)\n  missing()", "null"},
		{"await f()\nfunction f() {}", "null"},
		{"await 0\n'a; // b'", `"a; // b"`},
	}
	var program strings.Builder
	program.WriteString("var replies = [];")
	for _, testCase := range cases {
		program.WriteString("replies.push(JSON.parse(" + formatInvocation("call", "evaluate", testCase.code) + "));")
	}
	program.WriteString(`var chain = Promise.resolve();
	for (var i = 0; i < 50; i++) chain = chain.then(function () {});
	chain.then(function () {
		replies.forEach(function (reply) {
			if (reply.pending) reply = JSON.parse(__rnws.poll(reply.pending));
			print(reply.thrown ? reply.thrown.split(':')[0] : JSON.stringify(reply.value));
		});
	})`)
	results := strings.Split(runWithScript(t, program.String()), "\n")
	if len(results) != len(cases) {
		t.Fatalf("results = %q, expected %d results", results, len(cases))
	}
	for i, testCase := range cases {
		if results[i] != testCase.expected {
			t.Errorf("evaluate(%q) = %s, expected %s", testCase.code, results[i], testCase.expected)
		}
	}
}
