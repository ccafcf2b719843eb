package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/test/harness"
)

// serveGraphQL responds with errors to the operations Checkout and SignIn, and echoes the name of any other operation.
func serveGraphQL(w http.ResponseWriter, r *http.Request, body []byte) {
	type graphQLRequest struct {
		OperationName, Query string
		Variables            map[string]string
	}
	execute := func(request graphQLRequest) string {
		switch {
		case request.Query == "":
			return `{"errors":[{"message":"PersistedQueryNotFound"}]}`
		case strings.Contains(request.Query, "Checkout"):
			return `{"data":null,"errors":[{"message":"card declined","path":["pay"],"extensions":{"code":"DECLINED"}}]}`
		case strings.Contains(request.Query, "SignIn"):
			return fmt.Sprintf(`{"errors":[{"message":"got invalid value %s"}]}`, request.Variables["word"])
		default:
			return fmt.Sprintf(`{"data":{"from":%q,"errors":["a field of the schema"]}}`, request.OperationName)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	var batch []graphQLRequest
	if json.Unmarshal(body, &batch) != nil {
		singleRequest := graphQLRequest{Query: r.URL.Query().Get("query")}
		_ = json.Unmarshal(body, &singleRequest) // a GET has no body
		fmt.Fprint(w, execute(singleRequest))
		return
	}
	var results []string
	for _, request := range batch {
		results = append(results, execute(request))
	}
	fmt.Fprintf(w, "[%s]", strings.Join(results, ","))
}

// serveDeferredError sends an error in the second part of a multipart response, and keeps the connection open until
// the client closes it.
func serveDeferredError(w http.ResponseWriter, r *http.Request) {
	const delimiter = "\r\n---\r\ncontent-type: application/json\r\n\r\n"
	w.Header().Set("Content-Type", `multipart/mixed; boundary="-"`)
	fmt.Fprint(w, delimiter, `{"data":{},"hasNext":true}`, delimiter, `{"incremental":[{"errors":[{"message":"no reviews"}]}],"hasNext":false}`, "\r\n-----\r\n")
	_ = http.NewResponseController(w).Flush() // the test checks what the app receives
	<-r.Context().Done()
}

const graphQLHelpers = `
globalThis.operation = (name, variables) => ({operationName: name, query: 'query ' + name + ' { x }', variables});
globalThis.post = (payload) => ({method: 'POST', headers: {'content-type': 'application/json'}, body: JSON.stringify(payload)});
0`

func (f networkFixture) checkGraphQL(t *testing.T) {
	f = f.forTest(t)

	const declinedResponse = `200 {"data":null,"errors":[{"message":"card declined","path":["pay"],"extensions":{"code":"DECLINED"}}]}`
	assertEqual(t, f.eval("both('/graphql', post({query: 'mutation Checkout { pay }'}))"), declinedResponse+"|"+declinedResponse)
	f.eval(`await byXHR('/graphql', post(operation('Checkout')), 'blob');
		globalThis.unread = await fetch(base + '/graphql?query=' + encodeURIComponent('query Checkout { x }'));
		await (await fetch(new Request(base + '/graphql', post(operation('Checkout'))))).clone().text();
		await byXHR('/graphql', post(operation('CheckedCart')));
		var controller = new AbortController(); // GraphQL clients abort after reading the response
		await byFetch('/graphql', {...post(operation('CheckedCart')), signal: controller.signal}); controller.abort(); 0`)
	failedRequests := f.waitForRequests(5, "--url", "Checkout", "--status", "failed")
	assertEqual(t, f.eval("unread.status + ' ' + await unread.text()"), declinedResponse)
	assertContains(t, f.runNet("show", fmt.Sprint(failedRequests[0].ID)), "mutation Checkout 200", "error in mutation Checkout at pay: card declined [DECLINED]", "body not kept")
	f.waitForRequests(2, "--operation", "*cart", "--status", "200")
	assertContains(t, strings.Join(strings.Fields(f.runNet("summary", "--url", "/graphql")), " "), "requests 7, failed 5", "/graphql CheckedCart", "/graphql Checkout")
	assertContains(t, f.Run(f.dir, "diagnose").Stdout, "/graphql Checkout fails")

	agent := f.StartAgent(f.dir)
	assertContains(t, agent.MustCall("wait", harness.Args{"operation": "Checkout", "status": "failed", "since": "5m"}), "card declined")
	assertContains(t, f.Run(f.dir, "assert", "--operation", "Checkout", "--status", "2xx", "--since", "5m").Stdout, "FAILED", "card declined")
	getRequest := f.waitForRequests(1, "--operation", "Checkout", "--method", "GET")[0]
	assertContains(t, f.runNet("replay", fmt.Sprint(getRequest.ID)), "query Checkout 200", "GraphQL errors: 1")

	// The client sends the query document only for the second persisted query hash.
	f.eval(`var persisted = (name) => ({operationName: name, extensions: {persistedQuery: {sha256Hash: name}}});
		await byFetch('/graphql', post(persisted('Unlisted'))); await byFetch('/graphql', post(persisted('Automatic')));
		await byFetch('/graphql', post({...persisted('Automatic'), ...operation('Automatic')})); 0`)
	f.waitForRequests(1, "--operation", "Unlisted", "--status", "failed")
	f.waitForRequests(2, "--operation", "Automatic", "--status", "200")

	f.eval(`await both('/graphql', post(operation('SignIn', {word: 'tangerine'.toUpperCase()}))); 0`)
	assertContains(t, f.waitForRequests(2, "--operation", "SignIn", "--status", "failed")[0].FormatLine(), "got invalid value [input]")
	f.assertNotStored("TANGERINE")
}

func (f networkFixture) checkGraphQLMocks(t *testing.T) {
	f = f.forTest(t)
	f.MustFail(apierror.InvalidInput, f.dir, "net", "mock", "--operation", "Order", "--body", "not JSON")
	f.runNet("mock", "--operation", "order", "--body", `{"errors":[{"message":"sold out"}]}`)
	const mockedBody, backendBody = `{"errors":[{"message":"sold out"}]}`, `{"data":{"from":"Orders","errors":["a field of the schema"]}}`
	for payload, expected := range map[string]string{
		"operation('Order')":                        mockedBody,
		"operation('Orders')":                       backendBody,
		"[operation('Order'), operation('Orders')]": "[" + mockedBody + "," + backendBody + "]",
	} {
		assertEqual(t, f.eval("both('/graphql', post("+payload+"))"), "200 "+expected+"|200 "+expected)
	}
	assertEqual(t, f.eval("(await fetch(new Request(base + '/graphql', post(operation('Order'))))).text()"), mockedBody)
	assertEqual(t, f.eval(`var upload = new FormData(); upload.append('operations', JSON.stringify(operation('Order'))); upload.append('map', '{}');
		both('/graphql', {method: 'POST', body: upload})`), "200 "+mockedBody+"|200 "+mockedBody)
	backendRequests := strings.Join(f.backend.getRequests("/graphql"), "\n")
	if strings.Contains(backendRequests, `"Order"`) {
		t.Errorf("the backend received the mocked operation Order:\n%s", backendRequests)
	}
	f.waitForRequests(7, "--operation", "Order", "--status", "failed")
	f.waitForRequests(4, "--operation", "Orders", "--status", "200")
	assertContains(t, f.runNet("--limit", "1"), "operation order answers 200 (hits: 7)")
	f.runNet("unmock")
}
