package inject

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// hostFixture is the minimum of React Native that the script needs. Its console calls
// nativeLoggingHook, as the real one does.
const hostFixture = `var __r = function () {}, sentEntries = [];
function __rnwsSend(json) { sentEntries = sentEntries.concat(JSON.parse(json).entries || []); }
function nativeLoggingHook() {}
var console = {};
['debug', 'log', 'warn', 'error'].forEach(function (name, level) {
  console[name] = function (first) { nativeLoggingHook(typeof first === 'string' ? first : 'value', level); };
});
var ErrorUtils = { reportFatalError: function (error) { console.error(error); } };
var capturedLog = console.log;
function evaluate(code) { return __rnws.call('evaluate', code); }
function getMessages() { __rnws.heartbeat('', 0); return sentEntries.map(function (entry) { return entry.slice(1).join('|'); }); }
`

// runWithScript installs the full bundle in Hermes, runs code and returns its output.
func runWithScript(t *testing.T, code string) string {
	t.Helper()
	return runOnHermes(t, hostFixture+InstallExpression("load", 0)+";\n"+code)
}

// runOnHermes runs source in legacy Hermes, and returns its output.
func runOnHermes(t *testing.T, source string) string {
	t.Helper()
	binaryDir := map[string]string{"linux": "linux64-bin", "darwin": "osx-bin", "windows": "win64-bin"}[runtime.GOOS]
	program := filepath.Join(t.TempDir(), "program.js")
	if err := os.WriteFile(program, []byte(source), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	// An app's Hermes does not optimize source code either, and the optimizer would take most of each test's time.
	output, err := exec.CommandContext(ctx, filepath.Join("..", "..", "node_modules", "hermes-engine-cli", binaryDir, "hermes"), "-w", "-O0", program).CombinedOutput()
	if err != nil {
		t.Fatalf("running hermes (installed by npm ci): %v\n%s", err, output)
	}
	return strings.TrimSpace(string(output))
}

func TestScriptRecordsEachMessageOnce(t *testing.T) {
	got := runWithScript(t, InstallExpression("other", 0)+`;
		var isGetterCalled = false, cyclic = { get lazy() { isGetterCalled = true; } };
		cyclic.self = cyclic;
		console.log('%s has %d%%', 'it', 5, cyclic, new Map([[1, new Set([undefined])]]));
		console.warn([NaN, function named() {}, new Date(0), Symbol('s')]);
		capturedLog('from a logger');
		var error = new TypeError('boom');
		error.stack = '    at here';
		ErrorUtils.reportFatalError(error);
		print(getMessages().join('\n'), isGetterCalled, __rnws.id);`)
	expected := `info|it has 5% {"lazy":"[Getter]","self":"[Circular]"} {"[Map]":[[1,{"[Set]":["[undefined]"]}]]}
warn|["NaN","[Function named]","1970-01-01T00:00:00.000Z","Symbol(s)"]
info|from a logger
error|Uncaught TypeError: boom
    at here|exception false load`
	assertOutput(t, got, expected)
}

func TestEvaluateEncodesResultsAndErrors(t *testing.T) {
	cases := []struct{ code, expected string }{
		{`'😀é'.length + '😀'`, `"value":"3😀"`},
		{`{a: 1}`, `"value":{"a":1}`},
		{`var count = 2; count * 2`, `"value":4`},
		{`({get bad() { throw new Error('no'); }})`, `{"bad":"[Threw no]"}`},
		{`new Proxy({}, {ownKeys() { throw 1; }})`, `"[Unreadable]"`},
		{`await Promise.resolve(1)`, `"pending":1`},
		{`await [1].map(async n => n)`, `write async function`},
		{`throw ''`, `"thrown":"\"\""`},
		{`1 +`, `SyntaxError`},
	}
	for _, testCase := range cases {
		got := runWithScript(t, "print("+formatInvocation("call", "evaluate", testCase.code)+")")
		if !strings.Contains(got, testCase.expected) {
			t.Errorf("evaluate(%q) = %s, expected it to contain %s", testCase.code, got, testCase.expected)
		}
	}
}

func TestRepliesAreBoundedForPathologicalValues(t *testing.T) {
	for _, code := range []string{
		`'x'.repeat(1e7)`,
		`new Array(4e9)`,
		`var deep = {}; for (var i = 0; i < 1e5; i++) deep = {deep: deep}; deep`,
		`var wide = []; for (var i = 0; i < 60; i++) wide = [wide, wide]; wide`,
	} {
		got := runWithScript(t, "print("+formatInvocation("call", "evaluate", code)+")")
		var value Value
		if err := json.Unmarshal([]byte(got), &value); err != nil || !value.Truncated || len(got) > 1100<<10 {
			t.Errorf("evaluate(%q) returned %d bytes, Truncated = %t, error %v; expected a truncated reply of at most 1100 KB", code, len(got), value.Truncated, err)
		}
	}
}

func TestBacklogIsBoundedAndDropsAcknowledgedBatches(t *testing.T) {
	got := runWithScript(t, `__rnwsSend = undefined;
		function getBacklogLength() { return __rnws.backlog.reduce(function (sum, batch) { return sum + batch.json.length; }, 0); }
		for (var i = 0; i < 5000; i++) console.log('x'.repeat(1000));
		var unacknowledgedLength = getBacklogLength();
		__rnws.heartbeat('load', 5000);
		print(unacknowledgedLength > 1e6 && unacknowledgedLength < 2.2e6, getBacklogLength(), __rnws.sentCount);`)
	assertOutput(t, got, "true 0 5000")
}

func TestBacklogLimitCountsTheEntriesOfAnEarlierInstallation(t *testing.T) {
	got := runWithScript(t, `var earlierHook = __rnws.hooks['console.error'];`+InstallExpression("load", 0)+`;
		for (var i = 1; i <= 3000; i++) {
			earlierHook(function () {}, undefined, ['    at ' + 'x'.repeat(1000)]);
			if (i <= 2990) __rnws.heartbeat('load', i);
		}
		print(__rnws.backlog.length);`)
	assertOutput(t, got, "10")
}

func TestErrorSubclassStackStartsAtThrowSite(t *testing.T) {
	// This Hermes has no classes, so these are written as Babel compiles them.
	got := runWithScript(t, `function _callSuper(Base, args, Derived) { return Reflect.construct(Base, args, Derived); }
		function BaseError() { return _callSuper(Error, arguments, this.constructor); }
		function NotFound() { return _callSuper(BaseError, arguments, this.constructor); }
		Object.setPrototypeOf(BaseError.prototype, Error.prototype);
		Object.setPrototypeOf(NotFound.prototype, BaseError.prototype);
		function loadCart() { console.error(new NotFound('no cart')); }
		loadCart();
		print(getMessages()[0]);`)
	if !strings.HasPrefix(got, "error|Error: no cart\n    at loadCart (") {
		t.Errorf("message = %q, expected loadCart as the first frame", got)
	}
}

func TestEveryRequestAccountsForCompilationMemory(t *testing.T) {
	got := runWithScript(t, `
		var allocatedBytes = 0, tasks = [];
		ArrayBuffer = function (byteCount) { allocatedBytes += byteCount; };
		globalThis.queueMicrotask = function (task) { tasks.push(task); };
		`+InstallExpression("load", 0)+`;
		[function () {}, function () { __rnws.heartbeat('', 0); }, function () { evaluate('1'); }, function () { __rnws.poll(1); }].forEach(function (request) {
			allocatedBytes = 0;
			request();
			var duringRequest = allocatedBytes;
			tasks.splice(0).forEach(function (task) { task(); });
			print(duringRequest, allocatedBytes >= 570 * 1024);
		});
		allocatedBytes = 0;
		evaluate('new Promise(function () {})');
		tasks.splice(0).forEach(function (task) { task(); });
		print('while pending', allocatedBytes);`)
	assertOutput(t, got, "0 true\n0 true\n0 true\n0 true\nwhile pending 0")
}

func assertOutput(t *testing.T, got, expected string) {
	t.Helper()
	if got != expected {
		t.Errorf("output:\n%s\nexpected:\n%s", got, expected)
	}
}
