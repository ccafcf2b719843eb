package appid

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/workspace"
)

// Without a Metro web build, Expo serves its manifest at "/" and no bundle ever runs.
func TestWebRejectsProjectsWithoutMetroWebBuild(t *testing.T) {
	const webPackages = "react-dom react-native-web"
	for _, testCase := range []struct{ name, packages, config, expectedError string }{
		{"default bundler", webPackages, `{}`, ""},
		{"explicit Metro", webPackages + " @expo/webpack-config", `{"web": {"bundler": "metro"}}`, ""},
		{"implicit webpack", webPackages + " @expo/webpack-config", `{}`, "@expo/webpack-config is installed"},
		{"explicit webpack", webPackages, `{"web": {"bundler": "webpack"}}`, "it uses webpack"},
		{"missing react-dom", "react-native-web", `{}`, "react-dom is not installed"},
		{"missing react-native-web", "react-dom", `{}`, "react-native-web is not installed"},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			project := workspace.Project{Root: t.TempDir(), Kind: workspace.Expo}
			contents := files{"app.json": `{"expo": ` + testCase.config + `}`}
			for name := range strings.FieldsSeq(testCase.packages) {
				contents["node_modules/"+name+"/package.json"] = "{}"
			}
			for name, text := range contents {
				path := filepath.Join(project.Root, name)
				if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
					t.Fatal(err)
				}
			}
			_, err := FindWebApp(t.Context(), project, nil)
			if (err == nil) != (testCase.expectedError == "") || err != nil && !strings.Contains(err.Error(), testCase.expectedError) {
				t.Errorf("FindWebApp: expected error %q, got %v", testCase.expectedError, err)
			}
		})
	}
}
