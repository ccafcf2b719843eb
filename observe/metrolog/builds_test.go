package metrolog

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"rnws/lifecycle/metro"
	"rnws/lifecycle/tail"
	"rnws/observe/timeline"
	"rnws/observe/timeline/timelinetest"
	"rnws/test/await"
	"rnws/workspace"
)

func openBuilds(t *testing.T, kind workspace.Kind) *Builds {
	t.Helper()
	root := t.TempDir()
	return NewBuilds(timelinetest.Open(t), workspace.Project{Root: root, Kind: kind})
}

func TestOnlyPreloadRecordsBecomeBuildEvents(t *testing.T) {
	root := t.TempDir()
	builds := NewBuilds(nil, workspace.Project{Root: root})
	failedBuild := metro.BuildEvent{
		Bundle: "ios index.js", EndTime: time.Now(), Text: "Unable to resolve",
		Failure: &metro.Failure{File: filepath.Join(root, "src", "App.js"), Line: 3, Column: 9},
	}
	lines := []tail.Line{
		{Text: "Android Bundling failed 5ms index.js"}, {Text: "Error: bad"}, {Text: "    at parse (babel.js)"}, {Text: ""},
		{Text: "warning: slow"}, {Text: failedBuild.Text, Build: &failedBuild}, {Text: " LOG  hello", IsEcho: true}, {Text: "iOS Bundled 9ms index.js"},
	}
	var got []string
	for _, event := range builds.ParseOutput("stdout", lines, func(text string) { got = append(got, "echo"+text) }) {
		got = append(got, fmt.Sprintf("%s %s %d%s", event.Kind, event.Level, strings.Count(event.Text, "\n")+1, event.Data))
	}
	expected := []string{
		"echo LOG  hello", "log info 1", "log error 2", "log warn 1",
		`build error 1{"bundle":"ios index.js","location":"src/App.js:3:9"}`, "log info 1",
	}
	if !slices.Equal(got, expected) {
		t.Errorf("ParseOutput produced %q, expected %q", got, expected)
	}
}

func TestFailurePersistsUntilTheSameBundleBuilds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var builds Builds
		isFailing := map[string]bool{}
		for range rapid.IntRange(1, 20).Draw(t, "count") {
			build := metro.BuildEvent{
				Bundle: rapid.SampledFrom([]string{"ios", "web"}).Draw(t, "bundle"), EndTime: time.Now(),
				IsFromRnws: rapid.Bool().Draw(t, "isFromRnws"),
			}
			if rapid.Bool().Draw(t, "fails") {
				build.Failure = &metro.Failure{}
			}
			builds.recordBuild(build)
			if !build.IsFromRnws {
				isFailing[build.Bundle] = build.Failure != nil
			}
			failedBuild, isFound := builds.FindFailureSince(time.Time{})
			if isFound != (isFailing["ios"] || isFailing["web"]) || isFound && !isFailing[failedBuild.Bundle] {
				t.Fatalf("FindFailureSince = %+v, %v, expected a failing bundle of %v", failedBuild, isFound, isFailing)
			}
		}
	})
}

const metroMissingEntry = `{"type":"UnableToResolveError","errors":[]}`

// startWatching runs builds.Watch against a server that responds to every request with status 404, header and body. It
// returns once the watch has started.
func startWatching(t *testing.T, builds *Builds, header, body string) (stop func()) {
	t.Helper()
	httpServer := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		response.Header().Set("X-Rnws-Preload", header)
		http.Error(response, body, http.StatusNotFound)
	}))
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan struct{})
	go func() {
		defer close(done)
		builds.Watch(ctx, metro.Client{Addr: httpServer.Listener.Addr().String()}, "instance")
	}()
	await.Until(t, "Watch has registered the server", func() (*watchedServer, bool) {
		builds.mu.Lock()
		defer builds.mu.Unlock()
		return builds.server, builds.server != nil
	})
	return func() {
		cancel()
		<-done
		httpServer.Close()
	}
}

func TestServersWithUndetectableFailuresAreReported(t *testing.T) {
	for _, testCase := range []struct {
		kind                   workspace.Kind
		header, body, expected string
	}{
		{workspace.Expo, "1", "", ""},
		{workspace.Bare, "", metroMissingEntry, ""},
		{workspace.Expo, "", metroMissingEntry, "started outside rnws"},
		{workspace.Bare, "", `{"statusCode":404,"error":"Not Found"}`, "is not Metro"},
	} {
		builds := openBuilds(t, testCase.kind)
		stop := startWatching(t, builds, testCase.header, testCase.body)
		if got := builds.DescribeUndetectedFailures(t.Context()); !strings.Contains(got, testCase.expected) || (got == "") != (testCase.expected == "") {
			t.Errorf("DescribeUndetectedFailures for %+v = %q, expected text containing %q", testCase, got, testCase.expected)
		}
		stop()
	}
}

func TestExpoEventLogIsStoredOnceAcrossRestartsAndReports(t *testing.T) {
	builds := openBuilds(t, workspace.Expo)
	path := builds.getExpoLogPath()
	failureTime := time.Now().Add(-time.Minute)
	content := fmt.Sprintf(`{"_e":"metro:bundling:failed","_t":%d,"id":null,"message":"Unable to resolve \"./nope\""}`+"\n", failureTime.UnixMilli())
	writeLog := func() {
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	watchUntil := func(lastText string) []string {
		writeLog()
		defer startWatching(t, builds, "", metroMissingEntry)()
		return await.Until(t, lastText+" is stored", func() ([]string, bool) {
			texts := timelinetest.ReadTexts(builds.log, 0)
			return texts, slices.Contains(texts, lastText)
		})
	}
	watchUntil(`Unable to resolve "./nope"`)
	builds.RecordRefresh(timeline.Event{
		Time: failureTime.Add(20 * time.Millisecond), Labels: timeline.Labels{Kind: timeline.Refresh},
		Data: []byte(`{"failure":{"message":"Unable to resolve \"./nope\""}}`),
	})
	builds.RecordRefresh(timeline.Event{
		Time: failureTime.Add(40 * time.Millisecond), Labels: timeline.Labels{Kind: timeline.Refresh},
		Data: []byte(`{"failure":{"message":"another failure"}}`),
	})

	builds = NewBuilds(builds.log, workspace.Project{Root: builds.root})
	content += fmt.Sprintf(`{"_e":"metro:bundling:started","_t":%[1]d,"id":"2","platform":"ios","entry":"index.js"}`+"\n"+
		`{"_e":"metro:bundling:done","_t":%[1]d,"id":"2"}`+"\n"+`{"_e":"metro:bundling:fai`, time.Now().UnixMilli())
	expected := []string{`Unable to resolve "./nope"`, "another failure", "Bundled ios index.js"}
	if got := watchUntil("Bundled ios index.js"); !slices.Equal(got, expected) {
		t.Errorf("stored texts = %q, expected %q", got, expected)
	}
}
