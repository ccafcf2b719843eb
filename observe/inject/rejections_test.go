package inject

import "testing"

// rejectionFixture defines enableTracker. Its tracker logs rejections like React Native's, or is silent like Sentry's.
const rejectionFixture = `var tracked = [];
function enableTracker(log) {
  HermesInternal.enablePromiseRejectionTracker({allRejections: true, onUnhandled: function (id, reason) {
    tracked.push(reason.message || reason);
    if (log) console.error(new Error('Uncaught (in promise, id: ' + id + '): "' + reason + '"'));
  }});
}
function chainHook() {
  var previous = Promise._m;
  Promise._m = function (promise, reason) { previous(promise, reason); };
}
function printErrors() {
  print(getMessages().map(function (message) { return message.split('\n')[0]; }).join('; '));
}
function runAfterTasks(count, task) { setTimeout(count ? runAfterTasks.bind(null, count - 1, task) : task, 0); }
`

func TestRejectionsAreRecordedOnceWithAnyTracker(t *testing.T) {
	const rejections = `;
		Promise.reject(new TypeError('unhandled'));
		Promise.reject('text');
		Promise.reject(new TypeError('handled')).catch(function () {});
		(async function () { try { await Promise.reject(new TypeError('awaited')); } catch (_) {} })();
		runAfterTasks(20, function () { printErrors(); print('tracker:', tracked.join(), Promise._l === handleHook); });`
	install := InstallExpression("load", 0) + ";"
	for name, setup := range map[string]string{
		"logging tracker before the script": "enableTracker(true);" + install,
		"silent tracker before the script":  "enableTracker(true); enableTracker(false);" + install,
		"logging tracker after the script":  install + "enableTracker(true);",
		"silent tracker after the script":   "enableTracker(true);" + install + "enableTracker(false);",
		"script installed twice":            install + "enableTracker(true);" + install,
		"chained hook":                      install + "enableTracker(false); chainHook();",
	} {
		t.Run(name, func(t *testing.T) {
			got := runOnHermes(t, hostFixture+rejectionFixture+setup+"var handleHook = Promise._l"+rejections)
			expected := "error|Uncaught (in promise) TypeError: unhandled; error|Uncaught (in promise) text|exception\ntracker: unhandled,text true"
			assertOutput(t, got, expected)
		})
	}
}

func TestErrorLoggedByAnAsyncGlobalHandlerIsRecordedOnce(t *testing.T) {
	got := runWithScript(t, rejectionFixture+`
		var error = new Error('boom');
		function log(thrown) { console.error(thrown instanceof Error ? thrown : new Error(thrown)); }
		ErrorUtils.reportError = function (thrown) { setTimeout(log, 0, thrown); };
		`+InstallExpression("load", 0)+`;
		ErrorUtils.reportError(error);
		ErrorUtils.reportError('text');
		runAfterTasks(3, function () { console.error(error); printErrors(); });`)
	// The last message is the app's own console.error call.
	assertOutput(t, got, "error|Uncaught Error: boom; error|Uncaught text|exception; error|Error: boom")
}
