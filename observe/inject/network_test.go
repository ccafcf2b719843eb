package inject

import (
	"strings"
	"testing"
)

// networkFixture fakes the parts of React Native's XMLHttpRequest and Expo's fetch module that the script uses.
const networkFixture = `var sentURLs = [];
function URLSearchParams() {}
function XMLHttpRequest() { this.listeners = {}; this.responseType = ''; }
XMLHttpRequest.prototype = {
  open: function (method, url) { this.url = url; this.readyState = 1; },
  setRequestHeader: function () {},
  send: function () { sentURLs.push(this.url); this.__didReceiveResponse(1, 200); this.__didReceiveData(1, 'real'); this.__didCompleteResponse(1); },
  addEventListener: function (type, listener) { this.listeners[type] = listener; },
  getAllResponseHeaders: function () { return 'content-type: text/plain\r\n'; },
  __didReceiveResponse: function (id, status) { this.status = status; },
  __didReceiveData: function (id, data) { this.response = data; },
  __didCompleteResponse: function (id, error) {
    var type = error ? 'error' : 'load';
    this.readyState = 4;
    if (this.listeners[type]) this.listeners[type].call(this, {type: type});
  },
};
function NativeRequest() {}
NativeRequest.prototype.start = function (url) { sentURLs.push(url); return Promise.reject(new Error('no route')); };
var expo = {modules: {ExpoFetchModule: {NativeRequest: NativeRequest}}};
`

func TestScriptRecordsAndMocksRequests(t *testing.T) {
	settings := map[string]any{"version": 1, "bodies": []string{"/A"}, "mocks": []any{
		map[string]any{"id": "m1", "url": "x.test/*b", "status": 418, "body": "tea", "times": 2, "hits": 0},
	}}
	// Installing again, as each attach does, must add no wrapper and keep the rules.
	got := runWithScript(t, networkFixture+InstallExpression("load", 0)+";"+formatInvocation("call", "configureNetwork", settings)+";"+InstallExpression("load", 0)+`;
		var response = {};
		new expo.modules.ExpoFetchModule.NativeRequest(response).start('http://x.test/b', {method: 'GET', headers: []}, null);
		new expo.modules.ExpoFetchModule.NativeRequest({}).start('http://x.test/c', {method: 'PUT', headers: []}, null).catch(function () {});
		['a', 'ab', 'b', 'symbolicate'].forEach(function (path) {
			var xhr = new XMLHttpRequest();
			xhr.open('post', 'http://x.test/' + path);
			xhr.send('sent');
		});
		function runAfterTasks(taskCount, task) { setTimeout(taskCount ? runAfterTasks.bind(null, taskCount - 1, task) : task, 0); }
		runAfterTasks(10, function () {
			getMessages();
			sentEntries.map(function (entry) { return entry[4] || {}; })
				.filter(function (record) { return record.url && record.state !== 'pending'; })
				.map(function (record) { return [record.url.slice(14), record.method, record.status || record.error, record.rule, record.request.body, record.response && record.response.body].join('|'); })
				.sort().forEach(function (line) { print(line); });
			print(sentURLs.length, response.status);
		});`)
	expected := `ab|POST|418|m1|sent|tea
a|POST|200||sent|real
b|GET|418|m1||
b|POST|200|||
c|PUT|no route|||
4 418`
	assertOutput(t, got, expected)
}

func TestMockRetainsBodyOmittedFromSettings(t *testing.T) {
	configure := func(version int, mock map[string]any) string {
		mock["id"], mock["url"], mock["status"], mock["hits"] = "m1", "x.test", 200, 0
		settings := map[string]any{"version": version, "bodies": []string{}, "mocks": []any{mock}}
		return ";print(" + formatInvocation("call", "configureNetwork", settings) + ")"
	}
	got := runWithScript(t, networkFixture+InstallExpression("load", 0)+
		configure(1, map[string]any{"since": 1, "body": "tea"})+
		configure(2, map[string]any{"since": 1, "isHeld": true})+
		configure(3, map[string]any{"since": 3, "isHeld": true})+`;
		var xhr = new XMLHttpRequest();
		xhr.open('get', 'http://x.test/');
		xhr.send();
		setTimeout(function () { print('answer', xhr.response); }, 0);`)
	if strings.Count(got, `"value":true`) != 2 || strings.Count(got, `"value":false`) != 1 || !strings.HasSuffix(got, "answer tea") {
		t.Errorf("expected two accepted settings, one rejected and the body tea; output:\n%s", got)
	}
}

func TestStartupRequestsAreDeferredUntilSettingsArrive(t *testing.T) {
	settings := map[string]any{"version": 1, "bodies": []string{}, "mocks": []any{
		map[string]any{"id": "m1", "url": "/charge", "status": 418, "hits": 0},
	}}
	startup := networkFixture + `XMLHttpRequest.prototype.abort = function () {};` + InstallExpression("load", 0) + ";" +
		formatInvocation("call", "configureStartupRequests", map[string]any{"patterns": []string{"/charge", "/other-device"}, "bodies": []string{}}) + `;
		function sendXHR(path) { var xhr = new XMLHttpRequest(); xhr.open('post', 'http://x.test/' + path); xhr.send(); return xhr; }
		['charge', 'other-device', 'unrelated'].forEach(sendXHR);
		sendXHR('other-device/aborted').abort();
		new expo.modules.ExpoFetchModule.NativeRequest({}).start('http://x.test/charge/expo', {method: 'POST', headers: []}, null).catch(function () {});
		print('sent at once:', sentURLs.length);
		function printOutcomes(taskCount) {
			if (taskCount) return setTimeout(printOutcomes.bind(null, taskCount - 1), 0);
			getMessages();
			var records = sentEntries.map(function (entry) { return entry[4] || {}; });
			print(records.filter(function (record) { return record.url && record.state !== 'pending'; }).map(function (record) { return record.url.slice(14) + ':' + (record.status || record.state); }).sort().join(' '));
			print('sent:', sentURLs.length, 'timeouts:', records.filter(function (record) { return record.coverage && record.coverage.settingsTimeoutMs; }).length);
		}
		printOutcomes(10);`
	// This engine's timers ignore their delay, so the settings time out unless they arrive in the first task.
	for name, testCase := range map[string]struct{ code, expected string }{
		"settings arrive": {
			InstallExpression("load", 0) + ";" + formatInvocation("call", "configureNetwork", settings),
			"charge/expo:418 charge:418 other-device/aborted:aborted other-device:200 unrelated:200\nsent: 2 timeouts: 0",
		},
		"timeout": {"", "charge/expo:failed charge:200 other-device/aborted:aborted other-device:200 unrelated:200\nsent: 4 timeouts: 1"},
	} {
		got := runWithScript(t, startup+testCase.code)
		if got != "sent at once: 1\n"+testCase.expected {
			t.Errorf("%s: output:\n%s\nexpected:\n%s", name, got, testCase.expected)
		}
	}
}
