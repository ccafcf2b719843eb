package verify

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/lifecycle/metro"
	"rnws/observe/flow"
	"rnws/observe/flow/maestro"
	"rnws/observe/inject"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

// testProject is a git repository in which the first word of a source is its top-level code, and each other word is a function.
type testProject struct {
	analyzer
	t      *testing.T
	commit string
}

func newTestProject(t *testing.T) *testProject {
	root := t.TempDir()
	environ := append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	p := &testProject{t: t, analyzer: analyzer{
		worktree: newWorktree(workspace.Project{Root: root, Worktree: root}, environ), platform: "android", hasBundle: true,
		modules: map[string]bool{"loaded.js": true, "probed.js": true, "lazy.js": true, "logo.png": true},
	}}
	server := httptest.NewServer(http.HandlerFunc(p.serveEndpoint))
	t.Cleanup(server.Close)
	p.metro = metro.Client{Addr: server.Listener.Addr().String()}
	p.writeFiles(map[string]string{
		"loaded.js": "top a", "probed.js": "top used unused", "lazy.js": "top a", "logo.png": "1", "server.js": "top", "README.md": "1", ".gitignore": ".env",
		".rnws/flows/main.yaml": "appId: demo\n---\n- launchApp\n",
	})
	p.runGit("init")
	p.commit = p.commitAll()
	return p
}

func (p *testProject) serveEndpoint(writer http.ResponseWriter, request *http.Request) {
	var body struct{ Source string }
	p.requireNoError(json.NewDecoder(request.Body).Decode(&body))
	outline := metro.SourceOutline{Functions: []metro.Function{{Name: "top-level code", Parent: -1}}}
	for index, token := range strings.Fields(body.Source) {
		if index > 0 {
			outline.Functions = append(outline.Functions, metro.Function{Name: "function"})
		}
		outline.Functions[index].Fingerprint = token
	}
	var response any = outline
	if request.URL.Path == "/rnws/instrument" {
		response = metro.InstrumentationStatus{Instrumented: map[string]metro.Instrumentation{"probed.js": {Hash: p.describeModule("probed.js").hash}}}
	}
	writer.Header().Set("X-Rnws-Preload", "1")
	writer.Header().Set("Content-Type", "application/json")
	p.requireNoError(json.NewEncoder(writer).Encode(response))
}

func (p *testProject) requireNoError(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Error(err)
	}
}

func (p *testProject) runGit(args ...string) string {
	output, err := p.RunGit(p.t.Context(), append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	p.requireNoError(err)
	return strings.TrimSpace(output)
}

func (p *testProject) commitAll() string {
	p.runGit("add", ".")
	p.runGit("commit", "--message=Change")
	return p.runGit("rev-parse", "HEAD")
}

// writeFiles deletes a file whose content is empty.
func (p *testProject) writeFiles(files map[string]string) {
	for name, content := range files {
		path := p.getAbsolutePath(name)
		if content == "" {
			p.requireNoError(os.Remove(path))
			continue
		}
		p.requireNoError(os.MkdirAll(filepath.Dir(path), 0o700))
		p.requireNoError(os.WriteFile(path, []byte(content), 0o600))
	}
}

func (p *testProject) loadFlow() flow.Candidate {
	return flow.Candidate{Prepared: flow.Prepared{Bundle: maestro.Load(p.getAbsolutePath(".rnws/flows/main.yaml"))}}
}

// createRecord returns the record of a run that executes the function "used".
func (p *testProject) createRecord() flowRecord {
	record := flowRecord{FlowHash: p.loadFlow().Hash(), Commit: p.commit, LocalHashes: map[string]string{}, LoadedModules: []string{"loaded.js", "probed.js"}}
	files, err := p.listLocalFiles(p.t.Context(), p.commit)
	p.requireNoError(err)
	for _, file := range files {
		record.LocalHashes[file.path] = file.hash
	}
	hash := p.describeModule("probed.js").hash
	record.Functions, err = p.describeHits(p.t.Context(), []inject.Hit{{File: "probed.js", Hash: hash}, {File: "probed.js", Hash: hash, Index: 1}})
	p.requireNoError(err)
	return record
}

func (p *testProject) explainRun(record flowRecord) string {
	flowSelector := &selector{analyzer: p.analyzer, localFiles: map[string][]changedFile{}}
	files, err := p.listChangedFiles(p.t.Context(), p.commit)
	p.requireNoError(err)
	for _, changed := range files {
		file, err := p.analyzeFile(p.t.Context(), changed, p.commit)
		p.requireNoError(err)
		flowSelector.files = append(flowSelector.files, file)
	}
	reason, err := flowSelector.explainRun(p.t.Context(), p.loadFlow(), record)
	p.requireNoError(err)
	return reason
}

func TestFlowIsSkippedOnlyIfItsRecordExcludesTheChange(t *testing.T) {
	type files = map[string]string
	for name, testCase := range map[string]struct {
		beforeRecord, afterRecord files
		isMerged                  bool   // the edits after the record are in the base
		expected                  string // a part of the reason; "" for a skipped flow
	}{
		"documentation":                 {afterRecord: files{"README.md": "2", "NEW.md": "1"}},
		"a module that is not loaded":   {afterRecord: files{"lazy.js": "top2 b"}},
		"a function that did not run":   {beforeRecord: files{"probed.js": "top used unused2"}, afterRecord: files{"probed.js": "top used unused3"}},
		"a function that ran":           {afterRecord: files{"probed.js": "top used2 unused"}, expected: "executes function in probed.js"},
		"a change that was recorded":    {beforeRecord: files{"probed.js": "top used2 unused"}, expected: "executes function in probed.js"},
		"top-level code and a function": {afterRecord: files{"probed.js": "top2 used unused2"}, expected: "probed.js has changed since"},
		"a reverted edit":               {beforeRecord: files{"loaded.js": "top b"}, afterRecord: files{"loaded.js": "top a"}, expected: "loaded.js has changed since"},
		"a module without probes":       {afterRecord: files{"loaded.js": "top b"}, expected: "it loads loaded.js"},
		"a merged edit":                 {afterRecord: files{"loaded.js": "top b"}, isMerged: true, expected: "loaded.js has changed since"},
		"a merged new file":             {afterRecord: files{"route.js": "top"}, isMerged: true, expected: "added or deleted"},
		"a deleted module":              {afterRecord: files{"lazy.js": ""}, expected: "added or deleted"},
		"an asset":                      {afterRecord: files{"logo.png": "2"}, expected: "cannot be recorded"},
		"a script outside the bundle":   {afterRecord: files{"server.js": "top2"}, expected: "cannot be recorded"},
		"an ignored env file":           {beforeRecord: files{".env": "A=1"}, afterRecord: files{".env": "A=2"}, expected: ".env has changed since"},
		"the flow":                      {afterRecord: files{".rnws/flows/main.yaml": "appId: demo\n---\n- back\n"}, expected: "it has changed since"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newTestProject(t)
			p.writeFiles(testCase.beforeRecord)
			record := p.createRecord()
			p.writeFiles(testCase.afterRecord)
			if testCase.isMerged {
				p.commit = p.commitAll()
			}
			reason := p.explainRun(record)
			if !strings.Contains(reason, testCase.expected) || (reason == "") != (testCase.expected == "") {
				t.Errorf("expected a reason with %q, got %q", testCase.expected, reason)
			}
		})
	}
}

func TestChangeStartsWithItsFirstDeletionOrConfigurationEdit(t *testing.T) {
	p := newTestProject(t)
	deletionTime := time.Unix(30, 0)
	p.requireNoError(os.Chtimes(p.Directory, deletionTime, deletionTime))
	files := []analyzedFile{
		{changedFile: changedFile{path: "notes.txt", modTime: time.Unix(10, 0)}},
		{changedFile: changedFile{path: "routes/old.js", kind: gitbase.Deleted}},
		{changedFile: changedFile{path: "yarn.lock", modTime: time.Unix(20, 0)}},
	}
	for index, expected := range []time.Time{{}, deletionTime, time.Unix(20, 0)} {
		if actual := p.findFirstIndirectEdit(files[:index+1]); !actual.Equal(expected) {
			t.Errorf("up to %s: expected %v, got %v", files[index].path, expected, actual)
		}
	}
}

func TestFlowWithoutUsableRecordRuns(t *testing.T) {
	p := newTestProject(t)
	unknownCommit := p.createRecord()
	unknownCommit.Commit = strings.Repeat("0", len(p.commit))
	for expected, record := range map[string]flowRecord{
		"no record on android": {}, "did not pass": {FlowHash: unknownCommit.FlowHash, Problem: "did not pass"}, "cannot be compared": unknownCommit,
	} {
		if reason := p.explainRun(record); !strings.Contains(reason, expected) {
			t.Errorf("expected a reason with %q, got %q", expected, reason)
		}
	}
}
