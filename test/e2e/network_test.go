package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"rnws/internal/apierror"
	"rnws/internal/redact"
	"rnws/observe/network"
	"rnws/test/harness"
)

// Secrets that appear only in network traffic, never in an rnws command line.
const (
	secretKey      = "k7Qw" + "93zzLm"
	secretPassword = "hunter" + "22xyz"
	secretEmail    = "jane" + "@acme.com"
	secretToken    = "opaque" + "81Hh2s"
)

// backend is an HTTP server that records the requests that it receives.
type backend struct {
	*httptest.Server
	unblockRequests chan struct{}
	mu              sync.Mutex
	requests        []string
}

func newBackend(t *testing.T) *backend {
	b := &backend{unblockRequests: make(chan struct{})}
	b.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Access-Control-Allow-Headers", "*")
		if r.Method == http.MethodOptions {
			return
		}
		body, _ := io.ReadAll(r.Body)
		b.mu.Lock()
		b.requests = append(b.requests, fmt.Sprint(r.URL.Path, " ", r.Header.Get("X-Auth"), " ", string(body)))
		b.mu.Unlock()
		switch r.URL.Path {
		case "/planted":
			fmt.Fprintf(w, "%s %s %s", secretKey, secretPassword, secretEmail)
		case "/graphql":
			serveGraphQL(w, r, body)
		case "/graphql/deferred":
			serveDeferredError(w, r)
		case "/message":
			serveEcho(w, r)
		case "/login":
			fmt.Fprintf(w, `{"accessToken":%q,"name":"Zoë"}`, secretToken)
		case "/held":
			select {
			case <-b.unblockRequests:
			case <-r.Context().Done():
			}
		case "/moved":
			http.Redirect(w, r, r.URL.Query().Get("to"), http.StatusTemporaryRedirect)
		case "/huge":
			_, _ = io.WriteString(w, strings.Repeat("many words ", 300_000))
		default:
			_, _ = io.WriteString(w, "real")
		}
	}))
	t.Cleanup(func() { ; b.CloseClientConnections(); b.Close() })
	return b
}

func (b *backend) getRequests(prefix string) []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(b.requests), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

// networkHelpers defines globals that send a request with fetch or XMLHttpRequest, and resolve to its outcome as text.
const networkHelpers = `
globalThis.byFetch = (path, init) => fetch(base + path, init).then((r) => r.text().then((text) => r.status + ' ' + text), () => 'failed');
globalThis.byXHR = (path, init = {}, type = '') => new Promise((resolve) => {
  const xhr = new XMLHttpRequest();
  xhr.open(init.method || 'GET', base + path);
  xhr.responseType = type;
  xhr.timeout = init.timeout || 0;
  Object.entries(init.headers || {}).forEach((header) => xhr.setRequestHeader(...header));
  xhr.onload = () => resolve(xhr.status + ' ' + (type ? xhr.response.size || xhr.response.byteLength : xhr.responseText));
  xhr.onerror = () => resolve('failed');
  xhr.ontimeout = () => resolve('timeout');
  xhr.onabort = () => resolve('aborted');
  init.signal?.addEventListener('abort', () => xhr.abort());
  xhr.send(init.body);
});
globalThis.both = (path, init) => Promise.all([byFetch(path, init), byXHR(path, init)]).then((all) => all.join('|'));
0`

// networkFixture is a backend and a running app in which the JavaScript helpers are installed.
type networkFixture struct {
	fixture
	backend *backend
}

func newNetworkFixture(t *testing.T, env *harness.Env, dir string) networkFixture {
	f := networkFixture{fixture{env, dir}, newBackend(t)}
	f.installHelpers()
	return f
}

// forTest returns a copy of the fixture that reports failures to the subtest t, and removes all mock rules when t ends.
func (f networkFixture) forTest(t *testing.T) networkFixture {
	f.fixture = f.fixture.forTest(t)
	t.Cleanup(func() { f.Run(f.dir, "net", "unmock") })
	return f
}

// installHelpers defines the JavaScript helpers in the app. A reload removes them.
func (f networkFixture) installHelpers() {
	f.eval(fmt.Sprintf("globalThis.base = %q;%s;%s;%s", f.backend.URL, networkHelpers, graphQLHelpers, socketHelpers))
}

// assertNotStored checks that no file that rnws writes contains secret.
func (f networkFixture) assertNotStored(secret string) {
	f.T.Helper()
	files := slices.DeleteFunc(findFilesContaining(f.Env, secret), isRawOutput)
	if len(files) > 0 {
		f.T.Errorf("the secret %q is stored in %v", secret, files)
	}
}

func (f networkFixture) eval(code string) string {
	f.T.Helper()
	return fmt.Sprint(harness.RunJSON[struct{ Value any }](f.Env, f.dir, "eval", code).Value)
}

func (f networkFixture) runNet(args ...string) string {
	f.T.Helper()
	return f.mustRun(append([]string{"net"}, args...)...)
}

// waitForRequests waits until count requests match filters, checks that no more do, and returns them.
func (f networkFixture) waitForRequests(count int, filters ...string) (requests []network.Request) {
	f.T.Helper()
	f.WaitUntil(fmt.Sprint(count, " requests match ", filters), func() (any, bool) {
		requests = harness.RunJSON[network.ListResult](f.Env, f.dir, append([]string{"net"}, filters...)...).Requests
		return requests, len(requests) >= count
	})
	if len(requests) != count {
		f.T.Errorf("expected %d requests matching %v, got %+v", count, filters, requests)
	}
	return requests
}

func (f networkFixture) checkRecording(t *testing.T) {
	f = f.forTest(t)
	assertEqual(t, f.eval("both('/plain')"), "200 real|200 real")
	for _, request := range f.waitForRequests(2, "--url", "/plain", "--status", "2xx", "--method", "get") {
		assertContains(t, f.runNet("show", fmt.Sprint(request.ID)), "< content-length: 4", "body not kept")
	}
	assertEqual(t, len(f.GetLogs(f.dir, "--grep", "/plain")), 0)

	f.eval("globalThis.stop = new AbortController(); both('/held?a'); both('/held?b', {signal: stop.signal}); 0")
	pendingRequests := f.waitForRequests(4, "--url", "/held", "--status", "pending")
	f.eval("stop.abort()")
	f.waitForRequests(2, "--status", "aborted")
	close(f.backend.unblockRequests)
	f.waitForRequests(2, "--url", "/held", "--status", "200")
	assertContains(t, f.runNet("show", fmt.Sprint(pendingRequests[0].ID)), "/held?a 200")
	assertContains(t, f.runNet("summary", "--url", "/held"), "requests 4, failed 0, pending 0", "p95")
}

func (f networkFixture) checkMocks(t *testing.T) {
	f = f.forTest(t)
	f.runNet("mock", "/menu*id=", "--status", "418", "--body", "thé")
	assertEqual(t, f.eval("both('/menu?id=1')"), "418 thé|418 thé")
	assertEqual(t, f.eval("[await byXHR('/menu?id=1', {}, 'blob'), await byXHR('/menu?id=1', {}, 'arraybuffer')].join()"), "418 4,418 4")
	assertEqual(t, len(f.backend.getRequests("/menu")), 0)
	assertContains(t, f.runNet("--url", "nothing"), "/menu*id= answers 418 (hits: 4)")
	assertContains(t, f.WaitForLog(f.dir, "/menu")[0].Text, "418", "mock m")

	f.runNet("mock", "/late", "--delay", "300ms")
	assertEqual(t, f.eval("both('/late')"), "200 real|200 real")
	for _, request := range f.waitForRequests(2, "--url", "/late") {
		assertEqual(t, request.Milliseconds >= 290, true)
	}
	assertEqual(t, f.eval("byXHR('/late', {timeout: 20})"), "timeout")
	assertEqual(t, f.eval("var early = new AbortController(); setTimeout(() => early.abort(), 20); both('/late', {signal: early.signal})"), "failed|aborted")
	assertEqual(t, len(f.backend.getRequests("/late")), 2)

	f.runNet("mock", "--offline", "--times", "2")
	assertEqual(t, f.eval("both('/any')"), "failed|failed")
	assertEqual(t, f.eval("both('/any')"), "200 real|200 real")
	f.MustFail(network.ErrRuleNotFound, f.dir, "net", "unmock", "m99")
	f.MustFail(apierror.InvalidInput, f.dir, "net", "mock", "/x")
	assertContains(t, f.Run(f.dir, "net", "show", "999999").Stderr, "REQUEST_NOT_FOUND", "/menu*id= answers 418")
	f.runNet("unmock")
	assertEqual(t, f.eval("both('/menu?id=1')"), "200 real|200 real")
}

func (f networkFixture) checkSecrets(t *testing.T) {
	f = f.forTest(t)
	f.eval(`var planted = (await byXHR('/planted')).split(' ');
		globalThis.login = {method: 'POST', headers: {'X-Auth': planted[1], 'Content-Type': 'application/json'}};
		login.body = JSON.stringify({password: planted[2], user: planted[3]}); await byFetch('/unlisted', login); 0`)
	f.MustFail(network.ErrRequestIncomplete, f.dir, "net", "replay", fmt.Sprint(f.waitForRequests(1, "--url", "/unlisted")[0].ID))
	f.runNet("bodies", "/login")
	f.eval("await both('/login', login); 0")
	var requestID, secretHandle string
	for _, request := range f.waitForRequests(2, "--url", "/login", "--status", "200") {
		requestID = fmt.Sprint(request.ID)
		details := f.runNet("show", requestID)
		assertContains(t, details, `> {"password":"[redacted#`, `< {"accessToken":"[redacted#`, "Zoë")
		secretHandle = regexp.MustCompile(`(?i)x-auth: (\S+)`).FindStringSubmatch(details)[1]
	}
	assertEqual(t, f.eval("console.log('with', login.headers['X-Auth']); login.headers['X-Auth']"), secretHandle)
	f.WaitForLog(f.dir, "with "+secretHandle)

	assertContains(t, f.runNet("replay", requestID), " 200 ", "(replay)", "Zoë")
	loginRequests := f.backend.getRequests("/login")
	assertEqual(t, len(loginRequests), 3)
	assertEqual(t, loginRequests[2], loginRequests[0])
	assertContains(t, loginRequests[2], secretKey, secretPassword, secretEmail)

	otherBackend := newBackend(t)
	f.MustFail(redact.ErrWrongOrigin, f.dir, "net", "replay", requestID, "--url", otherBackend.URL+"/login")
	assertContains(t, f.runNet("replay", requestID, "--url", "/moved?to="+otherBackend.URL+"/login"), " 307 ")
	assertEqual(t, len(otherBackend.getRequests("")), 0)
	assertContains(t, f.runNet("replay", requestID, "--url", "/moved?to=/here"), " 200 ", "redirected to")

	f.runNet("bodies", "/huge")
	assertEqual(t, f.eval("(await both('/huge')).length"), "6.600009e+06")
	for _, request := range f.waitForRequests(2, "--url", "/huge", "--status", "200") {
		details := f.runNet("show", fmt.Sprint(request.ID))
		assertContains(t, details, "many words", "the rest of the body was not kept")
		assertEqual(t, len(details) < 34_000, true)
	}
	for _, secret := range []string{secretKey, secretPassword, secretEmail, secretToken} {
		f.assertNotStored(secret)
	}

	// Secrets exist only in the supervisor's memory, so a new supervisor cannot replay the request.
	f.KillProcess(f.GetSupervisorPID())
	loginRequest := f.waitForRequests(1, "--url", "/login", "--limit", "1")[0]
	f.MustFail(redact.ErrUnknownSecret, f.dir, "net", "replay", fmt.Sprint(loginRequest.ID))
}

// isRawOutput reports whether Metro or the browser, rather than rnws, writes the file at path.
func isRawOutput(path string) bool {
	return !regexp.MustCompile(`\.(db|db-wal|json)$|supervisor`).MatchString(path)
}

func (f networkFixture) checkNetworkCommands(t *testing.T) {
	t.Run("recording", f.checkRecording)
	t.Run("mocks", f.checkMocks)
	t.Run("GraphQL", f.checkGraphQL)
	t.Run("GraphQL mocks", f.checkGraphQLMocks)
	t.Run("WebSockets", f.checkWebSockets)
	t.Run("secrets", f.checkSecrets)
	t.Run("rule lifetime", f.checkRuleLifetime)

}

// addStartupRequest makes the demo send a request during startup, before a debugger can attach.
func addStartupRequest(env *harness.Env, dir string) {
	env.ReplaceInFile(dir+"/app/_layout.tsx", "export default", `if (typeof XMLHttpRequest !== 'undefined') {
  const first = new XMLHttpRequest();
  first.open('GET', location.origin + '/fixture/delay/1');
  first.send();
}

export default`)
}

func TestNetworkOnPhone(t *testing.T) {
	t.Parallel()
	checkNetworkOnPhone(t)
}

func checkNetworkOnPhone(t *testing.T, phoneFlags ...string) {
	env := harness.New(t)
	dir := env.CopyApp(harness.DemoExpo)
	addStartupRequest(env, dir)
	phone := env.StartPhone(env.RunUp(dir).Port, append(phoneFlags, "--name", "Counter phone")...)
	env.WaitForAttached(dir, 1)
	f := newNetworkFixture(t, env, dir)

	t.Run("startup requests", f.checkStartupMocks)
	t.Run("lab", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		f := f.forTest(t)
		phone.Tap("lab-network")
		phone.Tap("request-503")
		f.waitForRequests(1, "--status", "failed")
		agent := env.StartAgent(dir)
		assertContains(t, agent.MustCall("network", harness.Args{"status": 503}), "/fixture/status/503 503")
		agent.MustCall("network_control", harness.Args{"action": "mock", "url": "/delay/0", "body": `{"message":"Mocked tea"}`, "times": 1})
		phone.Tap("request-fast")
		env.WaitUntilContains("Mocked tea", func() string { return phone.SendCommand("dump", nil) })
	})
	f.checkNetworkCommands(t)
	t.Run("release", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		f := f.forTest(t)
		env.MustRun(dir, "bind", "Counter phone")
		f.runNet("mock", "--offline")
		assertContains(t, env.Run(dir, "release").Stderr, "for * on Counter phone", "has ended", "released")
		env.WaitUntilContains(`"200 real"`, func() string {
			return phone.Eval("byFetch('/online').then((outcome) => { globalThis.online = outcome }); globalThis.online")
		})
	})
}
