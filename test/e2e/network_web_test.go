//go:build tools

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"rnws/test/harness"
)

func TestNetworkInBrowser(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	addStartupRequest(env, dir)
	env.RunUp(dir, "--web")
	f := newNetworkFixture(t, env, dir)

	t.Run("startup requests", f.checkStartupMocks)
	t.Run("fetch reads its arguments once", f.checkFetchArguments)
	f.checkNetworkCommands(t)
	t.Run("console.assert and workers", f.checkBrowserConsole)
	t.Run("GraphQL streams", f.checkGraphQLStreams)
	t.Run("an action's outcome", f.checkActionOutcome)
}

func (f networkFixture) checkFetchArguments(t *testing.T) {
	f = f.forTest(t)
	f.eval(`await byFetch('/iterator', {headers: new Map([['X-Auth', 'a']]).entries()});
		await byFetch('/request-as-init', new Request(base, {method: 'POST', headers: {'X-Auth': 'b'}})); 0`)
	assertEqual(t, fmt.Sprint(f.backend.getRequests("/iterator"), f.backend.getRequests("/request-as-init")), "[/iterator a ] [/request-as-init b ]")
	assertEqual(t, f.eval(`var reads = [], init = {};
		['headers', 'method', 'signal', 'cache'].forEach((key) => Object.defineProperty(init, key, {enumerable: true, get: () => void reads.push(key)}));
		await byFetch('/getters', init); reads.sort().join()`), "cache,headers,method,signal")
	assertEqual(t, f.eval(`[fetch, setTimeout].map((f) => [f.name, f.length, String(f).includes('[native code]')]).join()`),
		"fetch,1,true,setTimeout,1,true")
	assertEqual(t, f.eval(`class Derived extends WebSocket {}; var derived = new Derived('ws://' + location.host + '/hot'); derived.close(); derived instanceof Derived`), "true")
	assertEqual(t, f.eval(`Object.keys(globalThis).filter((key) => key.includes('rnws')).join()`), "")
}

func (f networkFixture) checkBrowserConsole(t *testing.T) {
	f = f.forTest(t)
	f.eval(`console.assert(true, 'passes'); console.assert(false, 'total is %d', 3);
		new Worker(URL.createObjectURL(new Blob(["console.warn('from a worker', 1); Promise.reject(new Error('worker rejection')); throw new Error('worker error')"]))); 0`)
	for _, text := range []string{"Assertion failed: total is 3", "from a worker 1", "worker rejection", "worker error", "started a Web Worker"} {
		assertLoggedOnce(t, f.Env, f.dir, text)
	}
	assertEqual(t, len(f.GetLogs(f.dir, "--grep", "passes")), 0)

	// Chromium replays the worker's console messages to a new supervisor, which must not store them again.
	f.KillProcess(f.GetSupervisorPID())
	f.eval("console.log('after', 'the restart')")
	f.WaitForLog(f.dir, "after the restart")
	assertLoggedOnce(t, f.Env, f.dir, "from a worker 1")
}

func (f networkFixture) checkGraphQLStreams(t *testing.T) {
	f = f.forTest(t)
	f.eval(`
		var controller = new AbortController(), text = '';
		var reader = (await fetch(base + '/graphql/deferred', {...post(operation('Reviews')), signal: controller.signal})).body.getReader();
		while (!text.includes('-----')) text += new TextDecoder().decode((await reader.read()).value);
		controller.abort();
		await (await fetch(base + '/graphql/deferred', post({query: 'subscription Live { x }'}))).body.cancel(); 0`)
	assertContains(t, f.waitForRequests(1, "--operation", "Reviews", "--status", "failed")[0].FormatLine(), "no reviews")
	assertContains(t, f.waitForRequests(1, "--operation", "Live", "--status", "200")[0].FormatLine(), "GraphQL errors not checked")
}

func (f networkFixture) checkActionOutcome(t *testing.T) {
	f = f.forTest(t)
	f.mustRun("route", "navigate", "/labs/network")
	f.eval(`
		const realFetch = fetch;
		fetch = () => { fetch = realFetch; connect('/message?tap'); return fetch(base + '/graphql', post({query: 'mutation Tapped { Checkout }'})); }; 0`)
	outcome := f.mustRun("tap", "request-fast")
	assertContains(t, outcome, "mutation Tapped 200", "card declined")
	f.waitForSocket("--url", "tap", "--status", "open")
	if strings.Contains(outcome, "still changing or loading") {
		t.Errorf("tap treats the open WebSocket as a pending request:\n%s", outcome)
	}
}
