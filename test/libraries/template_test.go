//go:build long && tools && linux

package libraries

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"rnws/observe/inject"
	"rnws/observe/inspect"
	"rnws/observe/screen"
	"rnws/observe/screen/screencmd"
	"rnws/test/harness"
	"rnws/test/require"
)

const oldestSDK = 54

func TestExpoTemplate(t *testing.T) {
	app := startOfflineApp(t)
	if app != nil {
		checkTemplate(t, app)
		return
	}
	expo := fetchPackage(t, "expo")
	template := fetchPackage(t, "expo-template-default")
	for sdk := uint64(oldestSDK); sdk <= expo.DistTags["latest"].Major(); sdk++ {
		t.Run(fmt.Sprint(sdk), func(t *testing.T) {
			templateSpec := template.getSpecForSDK(t, sdk)
			expoSpec := expo.getSpecForSDK(t, sdk)
			t.Log(templateSpec, "with", expoSpec)
			directory := installApp(t, fmt.Sprint("expo-template-", sdk), extractPackage(t, templateSpec), expoSpec)
			for _, platform := range []string{"web", "phone"} {
				t.Run(platform, func(t *testing.T) { runOffline(t, directory, platform) })
			}
		})
	}
}

func checkTemplate(t *testing.T, app *runningApp) {
	app.MustRun(app.directory, "wait", "--text", "Welcome", "--timeout", "2m")
	view := harness.RunJSON[screencmd.ScreenResult](app.Env, app.directory, "screen")
	if view.State != "content" || view.Route != "/" || len(view.Overlays) > 0 || !strings.HasPrefix(view.Headline, "Welcome") {
		t.Errorf("expected the home screen without an overlay, got:\n%s", view.Text())
	}
	if !slices.ContainsFunc(view.Elements, func(e screen.Element) bool { return e.Text == "Explore" && e.IsPressable }) {
		t.Errorf("expected the Explore tab in:\n%s", view.Text())
	}
	tree := app.assertOutput([]string{"tree"}, "HomeScreen", `ThemedText "Welcome`)
	internalName := regexp.MustCompile(`LogBox|Provider|Navigator|ExpoRoot|SceneView|[{}]`).FindString(tree)
	if internalName != "" {
		t.Errorf("the tree contains the library internal %q:\n%s", internalName, tree)
	}

	app.assertOutput([]string{"tap", "Explore"}, "now at /explore")
	app.assertOutput([]string{"tap", "File-based routing"}, "This app has two screens")
	app.assertOutput([]string{"inspect", "File-based routing"}, "collapsible.tsx:", "in Collapsible")
	app.assertOutput([]string{"logs"}, "route /explore", `press Collapsible "`)
	app.assertOutput([]string{"route"}, "/explore")
	routes := app.assertOutput([]string{"route", "list"}, "explore.tsx", "index.tsx")
	if strings.Contains(routes, "_sitemap") {
		t.Errorf("route list contains Expo Router's internal route _sitemap:\n%s", routes)
	}
	app.MustFail(inject.ErrNotFound, app.directory, "route", "navigate", "/absent")
	path := harness.RunJSON[inspect.RouteState](app.Env, app.directory, "route", "navigate", "/").Path
	if path != "/" {
		t.Errorf("navigated to %q, expected /", path)
	}
	app.MustFail(screen.ErrNotFound, app.directory, "tap", "component=Collapsible", "--timeout", "1ms")
	app.assertOutput([]string{"errors"}, "no errors")

	homeFile := filepath.Join(app.directory, "src", "app", "index.tsx")
	if _, err := os.Stat(homeFile); errors.Is(err, fs.ErrNotExist) {
		homeFile = filepath.Join(app.directory, "app", "(tabs)", "index.tsx")
	}
	app.ReplaceInFile(homeFile, `<ThemedText type="title"`, `<ThemedText selectable onPress={() => { throw new Error('Out of coffee'); }}>Edited</ThemedText>`+
		"\n"+`<ThemedText type="title"`)
	app.MustRun(app.directory, "wait", "--fresh", "--timeout", "2m")
	app.Run(app.directory, "tap", "Edited") // its status is not checked, since its handler throws
	app.WaitForLog(app.directory, "Error: Out of coffee")
	app.assertOutput([]string{"errors"}, "Error: Out of coffee", "index.tsx:")
	app.WaitForOutput("LogBox", app.directory, "screen")
	tree = app.assertOutput([]string{"tree"}, "HomeScreen", `"Edited"`)
	if strings.Contains(tree, "Out of coffee") {
		t.Errorf("the tree contains LogBox's error text:\n%s", tree)
	}
}

func TestHostComponentsOfTheNewestReactNativeAreListed(t *testing.T) {
	listedRoles := readJSON[map[string]string](t, filepath.Join(harness.GetRepoRoot(), "observe", "inject", "testdata", "host_components.json"))
	declaration := regexp.MustCompile(`(?:(?:codegenNativeComponent|NativeComponentRegistry\.get\w*|createReactNativeComponentClass)(?:<[^(]*>)?\(|paperComponentName:)\s*'(\w+)'`)
	packageFiles := os.DirFS(extractPackage(t, "react-native@latest"))
	declaredNames := map[string]bool{}
	require.NoError(t, fs.WalkDir(packageFiles, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".js") || !strings.HasPrefix(path, "Libraries/") && !strings.HasPrefix(path, "src/") {
			return err
		}
		source, err := fs.ReadFile(packageFiles, path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declaredNames[string(match[1])] = true
		}
		return err
	}))
	const minNameCount = 20
	if len(declaredNames) < minNameCount {
		t.Errorf("expected at least 20 host components, got %v; React Native may have changed how it declares them", declaredNames)
	}
	for name := range declaredNames {
		if listedRoles[name] == "" {
			t.Errorf("host_components.json has no entry for %s: add one with its role", name)
		}
	}
}
