package verify

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"rnws/lifecycle/metro"
	"rnws/observe/coverage"
	"rnws/observe/errorlog"
	"rnws/observe/sourcemap"
	"rnws/workspace"
)

func TestOnlyAHitOfAChangedFunctionIsAPass(t *testing.T) {
	loaded := map[int]bool{coverage.TopLevel: true, 2: true}
	probed := metro.Instrumentation{Hash: "current"}
	for name, testCase := range map[string]struct {
		file            string
		executed        map[int]bool
		instrumentation metro.Instrumentation
		expected        string
	}{
		"called":             {"a.js", map[int]bool{1: true}, probed, `"executed":true`},
		"imported":           {"a.js", loaded, probed, `"executed":false,"reason":"it was imported`},
		"not loaded":         {"a.js", nil, probed, `"executed":false,"reason":"it is in the bundle`},
		"not bundled":        {"b.js", nil, probed, `"executed":false,"reason":"it is not in the android bundle`},
		"worklet":            {"a.js", loaded, metro.Instrumentation{Hash: "current", Worklets: []int{1}}, `"executed":"unknown"`},
		"removed":            {"a.js", loaded, metro.Instrumentation{Hash: "current", Unprobed: []int{1}}, `"executed":"unknown"`},
		"an earlier version": {"a.js", nil, metro.Instrumentation{Hash: "earlier"}, `"executed":"unknown"`},
		"another platform":   {"a.web.js", nil, probed, `"unknown","reason":"it is for web`},
		"replaced":           {"c.js", nil, probed, `"unknown","reason":"c.native.js replaces it`},
		"an API route":       {"app/user+api.ts", nil, probed, `"unknown","reason":"it runs on the server`},
	} {
		sources := analyzer{platform: "android", hasBundle: true, modules: map[string]bool{"a.js": true, "c.native.js": true}}
		file := analyzedFile{changedFile: changedFile{name: testCase.file, hash: "current"}, outline: make(coverage.Outline, 3), changed: []int{1}}
		result := sources.evaluateFile(file, testCase.executed, testCase.instrumentation)
		actual, err := json.Marshal(result)
		if err != nil || !strings.Contains(string(actual), testCase.expected) {
			t.Errorf("%s: expected JSON with %s, got %s and error %v", name, testCase.expected, actual, err)
		}
		if isPassed := checkFiles([]FileResult{result}).Passed; isPassed != (name == "called") {
			t.Errorf("%s: the check's Passed is %t", name, isPassed)
		}
	}
}

func TestRulesMatchFilesAtAnyDepthAndInAnyCase(t *testing.T) {
	for path, expected := range map[string]string{
		"apps/shop/README.MD": "documentation", "src/__tests__/a.tsx": "a test", "src/a.test.ts": "a test", "apps/shop/.rnws/e2e/a/lock.json": "a flow",
		"env.d.ts": "type declarations", ".github/workflows/ci.yaml": "a development tool's file", "apps/shop/.rnws/config.json": "configuration",
		"metro.config.js": "configuration", "yarn.lock": "a change of dependencies", "ios/Podfile": "native code or its build configuration",
		"src/latest.ts": "", "src/docs/Page.tsx": "", "app/license.tsx": "",
	} {
		if actual := matchRules(unrelatedRules, path) + matchRules(unmeasurableRules, path); actual != expected {
			t.Errorf("%s: expected %q, got %q", path, expected, actual)
		}
	}
}

func TestIgnoreGlobMatchesFilesAndDirectories(t *testing.T) {
	const name = "app/item/[id].tsx"
	for glob, expected := range map[string]bool{name: true, "./app/": true, "*.tsx": true, "app/**": true, "item": true, "app/*.tsx": false, "ap": false} {
		if actual := matchesIgnoreGlob([]string{glob}, name); actual != expected {
			t.Errorf("%s: expected %t, got %t", glob, expected, actual)
		}
	}
}

func TestOnlyAPackageThatTheAppDoesNotUseIsIgnored(t *testing.T) {
	directory := t.TempDir()
	for name, content := range map[string]string{
		".": `{}`, "app": `{"dependencies": {"native": "*"}}`, "native": `{"name": "native"}`, "bundled": `{"name": "bundled"}`, "server": `{"name": "server"}`,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Join(directory, name), 0o700), os.WriteFile(filepath.Join(directory, name, "package.json"), []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	project := workspace.Project{Root: filepath.Join(directory, "app")}
	for name, expected := range map[string]string{"../server/src/a.ts": "../server", "../native/a.kt": "", "../bundled/b.ts": "", "../yarn.lock": "", "../patches/a.patch": "", "src/a.ts": ""} {
		if actual := findUnusedPackage(project, name, map[string]bool{"../bundled/a.ts": true}); actual != expected {
			t.Errorf("%s: expected %q, got %q", name, expected, actual)
		}
	}
}

func TestErrorIsNewIfTheCodeOnDiskCausedItFirst(t *testing.T) {
	times := editTimes{byFile: map[string]time.Time{}}
	times.addFile("a.js", time.Unix(20, 0), time.Unix(10, 0))
	times.addFile("b.js", time.Unix(30, 0), time.Time{})
	newGroup := func(message, file string, seconds int64) errorlog.Group {
		stack := []sourcemap.Frame{{File: file, Line: int(seconds), IsAppCode: true}}
		return errorlog.Group{Type: errorlog.Uncaught, Message: message, LastTime: time.Unix(seconds, 0), Trace: errorlog.Trace{Stack: stack}}
	}
	earlierGroups := []errorlog.Group{newGroup("request 1 failed", "a.js", 5)}
	for name, testCase := range map[string]struct {
		group errorlog.Group
		isNew bool
	}{
		"after the last edit":           {newGroup("failed", "c.js", 31), true},
		"before the last edit":          {newGroup("failed", "c.js", 25), false},
		"after the edit of its file":    {newGroup("failed", "a.js", 25), true},
		"before the edit of its file":   {newGroup("failed", "a.js", 15), false},
		"also before the change":        {newGroup("request 2 failed", "a.js", 31), false},
		"an earlier text in a new file": {newGroup("request 2 failed", "b.js", 31), true},
	} {
		check := evaluateErrors(errorlog.Groups{Groups: []errorlog.Group{testCase.group}}, earlierGroups, times, nil)
		if check.Passed == testCase.isNew {
			t.Errorf("%s: expected isNew %t, got %+v", name, testCase.isNew, check)
		}
	}
}
