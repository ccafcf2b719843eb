package inject

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/internal/cdp"
)

// graphQLFixture adds a NativeResponse whose body, as on a device, can be read only once.
const graphQLFixture = networkFixture + `
function NativeResponse(text) { this.sink = text; this.status = 200; this._rawHeaders = [['content-type', 'application/json']]; }
NativeResponse.prototype.text = function () { var text = this.sink; this.sink = ''; return Promise.resolve(text); };
NativeResponse.prototype.arrayBuffer = NativeResponse.prototype.startStreaming = NativeResponse.prototype.text;
expo.modules.ExpoFetchModule.NativeResponse = NativeResponse;
NativeRequest.prototype.start = function () { return Promise.resolve(); };
function send(path, contentType, body, reply) {
  var response = new NativeResponse(reply || '{}');
  var bytes = Uint8Array.from(unescape(encodeURIComponent(body)), function (character) { return character.charCodeAt(0); });
  var init = {method: 'POST', headers: [['Content-Type', contentType]]};
  return new expo.modules.ExpoFetchModule.NativeRequest(response).start('http://x.test' + path, init, bytes).then(function () { return response; });
}
function getRecords() { getMessages(); return sentEntries.map(function (entry) { return entry[4] || {}; }).filter(function (record) { return record.url; }); }
function runAfterTasks(count, task) { setTimeout(count ? runAfterTasks.bind(null, count - 1, task) : task, 0); }
`

type graphQLCase struct{ path, contentType, body, expected string }

// assertOperations sends each case through Expo's fetch, and compares the operations that the script records.
func assertOperations(t *testing.T, cases []graphQLCase) {
	t.Helper()
	var code strings.Builder
	code.WriteString(graphQLFixture + InstallExpression("load", 0) + ";")
	for _, testCase := range cases {
		fmt.Fprintf(&code, "send(%s, %s, %s);", cdp.FormatLiteral(testCase.path), cdp.FormatLiteral(testCase.contentType), cdp.FormatLiteral(testCase.body))
	}
	lines := strings.Split(runWithScript(t, code.String()+`getRecords().forEach(function (record) {
		print('=' + (record.operations || []).map(function (operation) { return (operation.isPersisted ? 'persisted' : operation.type || '?') + ' ' + (operation.isAnonymous ? '~' : '') + operation.name; }));
	});`), "\n")
	if len(lines) != len(cases) {
		t.Fatalf("records = %q, expected %d records", lines, len(cases))
	}
	for i, testCase := range cases {
		if lines[i] != "="+testCase.expected {
			t.Errorf("%s %.200s: operations = %q, expected %q", testCase.path, testCase.body, lines[i][1:], testCase.expected)
		}
	}
}

func TestGraphQLOperationsAreDetected(t *testing.T) {
	const json, hash = "application/json", `"extensions":{"persistedQuery":{"sha256Hash":"0123456789abcdef"}}`
	assertOperations(t, []graphQLCase{
		{"/api", json, `{"query":"mutation Pay($note: String = \"é {\") { pay }"}`, "mutation Pay"},
		{"/api", json, `{"operationName":"B","query":"query A { a } subscription B { b }"}`, "subscription B"},
		{"/api", json, `{"operationName":null,"query":"{ viewer { id } }"}`, "query ~viewer"},
		{"/api", json, `{"variables":{"file":"` + strings.Repeat("x", 70_000) + `"},"query":"mutation Big { a }"}`, "mutation Big"},
		{"/api", json, `[{"query":"query A { a }"},{"operationName":"B",` + hash + `}]`, "query A,persisted B"},
		{"/api", json, `{` + hash + `}`, "persisted 0123456789ab"},
		{"/graphql", json, `{"doc_id":"4711","variables":{}}`, "persisted 4711"},
		{"/api", json, `{"operationName":"Broken","query":"qeury Broken {"}`, "? Broken"},
		{"/api", "application/graphql", `query Raw { a }`, "query Raw"},
		{"/api", "application/x-www-form-urlencoded", "query=query+Form+%7B+a+%7D", "query Form"},
		{"/api?query=" + url.QueryEscape("query Get { a }"), "", "", "query Get"},
		{"/api", "multipart/form-data; boundary=b", "--b\r\ncontent-disposition: form-data; name=\"operations\"\r\n\r\n" + `{"query":"mutation Upload { a }"}` + "\r\n--b--", "mutation Upload"},

		{"/search?query=query+shoes", "", "", ""},
		{"/search", json, `{"query":"red shoes"}`, ""},
		{"/search", json, `{"query":{"match":{}}}`, ""},
		{"/search", json, `{"query":"{\"size\":42}"}`, ""},
		{"/mail", json, `{"id":"welcome","variables":{}}`, ""},
		{"/graphql", json, `{"query":`, ""},
	})
}

func TestNamedOperationIsFoundAmongOtherDefinitions(t *testing.T) {
	definitions := rapid.SliceOfN(rapid.SampledFrom([]string{
		"# query Comment { a }\n", `fragment F on query { a(s: "} query Quoted {") }`, `query Other($v: In = {a: 1}) @live { ...F }`,
		`mutation TargetToo { a(s: """ " } \""" """) }`, "\ufeff,\r\n", `query Escaped { a(s: "\\", t: "#") { b } }`,
	}), 0, 5)
	var cases []graphQLCase
	for seed := range 100 {
		document := strings.Join(definitions.Example(seed), "") + " subscription Target{a}" + strings.Join(definitions.Example(-seed), "")
		cases = append(cases, graphQLCase{"/api", "application/json", cdp.FormatLiteral(map[string]string{"operationName": "Target", "query": document}), "subscription Target"})
	}
	assertOperations(t, cases)
}

func TestScriptAndAppShareOneReadOfAnExpoReply(t *testing.T) {
	got := runWithScript(t, graphQLFixture+InstallExpression("load", 0)+`;
		var body = JSON.stringify({query: 'mutation Pay { pay(code: "inline-value") }', variables: {card: {pin: 4711, name: 'a "b"'}}});
		var reply = JSON.stringify({errors: [{message: 'bad 4711, inline-value and "a \\"b\\""'}, 'second']});
		['text', 'arrayBuffer', 'startStreaming'].forEach(function (method) {
			send('/api', 'application/json', body, reply).then(function (response) { return response[method](); })
				.then(function (result) { print(method, (result.byteLength || result.length) === reply.length); });
		});
		send('/api', 'application/json', body, reply).then(function (response) {
			runAfterTasks(20, function () { response.text().then(function (text) { print('late', text === reply); }); });
		});
		runAfterTasks(40, function () {
			getRecords().filter(function (record) { return record.state === 'done'; }).forEach(function (record) {
				print(record.operations[0].errorCount, record.operations[0].errors[0].message);
			});
		});`)
	expected := "text true\narrayBuffer true\nstartStreaming true\nlate true" + strings.Repeat("\n"+`2 bad [input], [input] and "[input]"`, 4)
	assertOutput(t, got, expected)
}

func TestGraphQLErrorOmitsTheInputOfEveryOperation(t *testing.T) {
	got := runWithScript(t, graphQLFixture+InstallExpression("load", 0)+`;
		var query = 'mutation SignIn { signIn }', reply = JSON.stringify({errors: [{message: 'invalid value "hunter22"'}]});
		send('/api', 'application/json', JSON.stringify({query: query, variables: JSON.stringify({code: 'hunter22'})}), reply);
		send('/api', 'application/json', JSON.stringify([{query: '{ a }'}, {query: query, variables: {code: 'hunter22'}}]), reply);
		runAfterTasks(40, function () {
			getRecords().filter(function (record) { return record.state === 'done'; }).forEach(function (record) {
				record.operations.forEach(function (operation) { print(operation.errors[0].message); });
			});
		});`)
	assertOutput(t, got, strings.TrimSpace(strings.Repeat(`invalid value "[input]"`+"\n", 3)))
}
