package bundle

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"rnws/test/monorepo"
	"rnws/workspace"
)

func TestListVariantsAppliesPresetsAndOverrides(t *testing.T) {
	for _, testCase := range []struct {
		input                  checkInput
		lastPlatform, expected string
	}{
		{checkInput{Preset: "quick"}, "", "[ios dev]"},
		{checkInput{Preset: "quick"}, "android", "[android dev]"},
		{checkInput{Preset: "release"}, "web", "[android release minified ios release minified]"},
		{checkInput{Preset: "full"}, "", "[android dev android release ios dev ios release]"},
		{checkInput{Preset: "release", Platforms: []string{"web", "web"}, Minify: new(false)}, "", "[web release]"},
		{checkInput{Preset: "quick", Dev: new(false), Entries: []string{"./a.js", "b/../c"}}, "", "[ios release a.js ios release c]"},
	} {
		got, err := testCase.input.listVariants(Builder{Project: workspace.Project{Root: t.TempDir()}, LastPlatform: testCase.lastPlatform})
		if err != nil || fmt.Sprint(got) != testCase.expected {
			t.Errorf("variants of %+v = %v, %v; expected %s", testCase.input, got, err, testCase.expected)
		}
	}
}

func TestEntryCandidatesAreRelativeToMetroRoot(t *testing.T) {
	root := monorepo.New(t, monorepo.Files{
		"apps/plain/index.android.js": "", "apps/plain/a.js": "", "lost.js": "", "apps/named/src/boot.js": "",
		"apps/nx/src/main.tsx": "", "apps/named/package.json": `{"main":"./src/boot.js"}`,
	})
	for _, testCase := range []struct {
		kind       workspace.Kind
		app, entry string
		expected   []string
	}{
		{workspace.Expo, "plain", "", []string{expoVirtualEntry}},
		{workspace.Expo, "plain", "a.js", []string{"apps/plain/a.js", "a.js"}},
		{workspace.Expo, "plain", "lost.js", []string{"apps/plain/lost.js"}},
		{workspace.Bare, "plain", "", []string{"index", "apps/plain/index"}},
		{workspace.Bare, "nx", "", []string{"src/main", "apps/nx/src/main"}},
		{workspace.Bare, "named", "", []string{"src/boot.js", "apps/named/src/boot.js"}},
	} {
		project := workspace.Project{Kind: testCase.kind, InstallRoot: root, Root: filepath.Join(root, "apps", testCase.app)}
		got := listEntryCandidates(project, testCase.entry)
		if !slices.Equal(got, testCase.expected) {
			t.Errorf("entry candidates of %+v = %q, expected %q", testCase, got, testCase.expected)
		}
	}
}
