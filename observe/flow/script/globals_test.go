package script

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"
)

func startEchoServer(t *testing.T) string {
	mux := http.NewServeMux()
	mux.HandleFunc("/echo", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header()["X-Item"] = []string{"a", "b"}
		fmt.Fprintf(w, `{"summary": %q}`, r.Method+" "+r.Header.Get("X-Count")+" "+string(body))
	})
	mux.HandleFunc("/upload", func(w http.ResponseWriter, r *http.Request) {
		file, header, err := r.FormFile("photo")
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		content, _ := io.ReadAll(file)
		fmt.Fprintf(w, "%s %s %s %s", r.FormValue("count"), header.Filename, header.Header.Get("Content-Type"), content)
	})
	mux.HandleFunc("/slow", func(http.ResponseWriter, *http.Request) { time.Sleep(1500 * time.Millisecond) })
	mux.HandleFunc("/hang", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, maxBodyBytes+1)) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

func TestHTTP(t *testing.T) {
	request := Request{Variables: map[string]string{"BASE": startEchoServer(t)}, Directory: t.TempDir()}
	if err := os.WriteFile(filepath.Join(request.Directory, "a.txt"), []byte("content"), 0o600); err != nil {
		t.Fatal(err)
	}
	engine := newTestEngine(t, time.Minute)
	for code, expected := range map[string]string{
		`json(http.post(BASE + '/echo', {body: 'é', headers: {'X-Count': 2}}).body).summary`:                                "POST 2 é",
		`json(http.request(BASE + '/echo', {method: 'PATCH'}).body).summary`:                                                "PATCH",
		`http.get(BASE + '/echo').headers['x-item']`:                                                                        "a,b",
		`const reply = http.delete(BASE + '/absent'); reply.ok + ' ' + reply.status`:                                        "false 404",
		`http.put(BASE + '/upload', {multipartForm: {count: 1, photo: {filePath: 'a.txt', mediaType: 'text/plain'}}}).body`: "1 a.txt text/plain content",
		`try { http.post(BASE, {multipartForm: {photo: {filePath: 'absent'}}}) } catch (error) { error.message }`:           "multipartForm.photo",
		`try { http.post(BASE, {body: {}}) } catch (error) { error.message }`:                                               "JSON.stringify",
		`try { http.get(BASE + '/large') } catch (error) { error.message }`:                                                 "larger than 16 MiB",
	} {
		request.Code = code
		if actual, err := engine.Evaluate(t.Context(), request); err != nil || !strings.Contains(actual, expected) {
			t.Errorf("%s: expected %q, got %q, %v", code, expected, actual, err)
		}
	}

	engine.Timeout = 400 * time.Millisecond
	request.Code = `http.get(BASE + '/slow').status`
	if actual, err := engine.Evaluate(t.Context(), request); actual != "200" {
		t.Errorf("expected the wait for a response not to count towards Timeout, got %q, %v", actual, err)
	}
	request.Code = `http.get(BASE + '/echo'); for (;;);`
	if _, err := engine.Evaluate(t.Context(), request); err == nil || !strings.Contains(err.Error(), "did not end") {
		t.Errorf("expected Timeout to apply after a request, got %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	request.Code = `http.get(BASE + '/hang')`
	if _, err := engine.Evaluate(ctx, request); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("expected cancellation to end the request, got %v", err)
	}
}

func TestFakerAndConsole(t *testing.T) {
	engine := newTestEngine(t, time.Minute)
	var logs []string
	engine.OnLog = func(message string) { logs = append(logs, message) }
	for code, pattern := range map[string]string{
		`faker.name().firstName()`:                        `^[A-Z]\w+$`,
		`faker.internet().emailAddress()`:                 `^[a-z.']+\d{4}@example\.com$`,
		`faker.internet().password(12, 12, true, true)`:   `^[A-Z]\W\d[a-z]{9}$`,
		`faker.number().numberBetween(4, 5) + 1`:          `^5$`,
		`faker.number().randomNumber(6).toString()`:       `^[1-9]\d{5}$`,
		`faker.bothify('??-##', true)`:                    `^[A-Z]{2}-\d\d$`,
		`faker.numerify('?#')`:                            `^\?\d$`,
		`faker.options().option(['x', 'y'])`:              `^[xy]$`,
		`faker.lorem().words(2).join('+')`:                `^\w+\+\w+$`,
		`console.log('id', {a: 1}); faker.text().text(7)`: `^[a-z]{7}$`,
		`faker.expression("#{Name.first_name} #{number.numberBetween '7','8'} #{regexify '[ab]{3}'}")`: `^[A-Z]\w+ 7 [ab]{3}$`,
	} {
		if actual, err := engine.Evaluate(t.Context(), Request{Code: code}); err != nil || !regexp.MustCompile(pattern).MatchString(actual) {
			t.Errorf("%s: expected a match of %s, got %q, %v", code, pattern, actual, err)
		}
	}
	if len(logs) != 1 || logs[0] != `id {"a":1}` {
		t.Errorf("console messages = %q, expected only id {\"a\":1}", logs)
	}
	for name, generate := range getGenerators() {
		if fmt.Sprint(generate(fakerArgs{"3", "5"})) == "" {
			t.Errorf("%s generated an empty value, expected a non-empty value", name)
		}
	}
}

func TestHTTPErrorOmitsThePathAndTheQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	for address, expected := range map[string]string{
		server.URL + "/reset/hunter22?u=hunter22": "GET " + server.Listener.Addr().String(),
		"://reset/hunter22":                       "missing protocol scheme",
	} {
		_, err := httpRequest{Method: "get", URL: address}.send("")
		if err == nil || !strings.Contains(err.Error(), expected) || strings.Contains(err.Error(), "hunter22") {
			t.Errorf("%s: expected an error with %q and without the path, got %v", address, expected, err)
		}
	}
}
