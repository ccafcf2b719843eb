//go:build unix

package build

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"rnws/devices/build/buildcache"
	"rnws/lifecycle/process"
	"rnws/test/monorepo"
	"rnws/test/require"
)

// editCase is an edit of a checkout, and the inputs that it must change.
type editCase struct {
	name            string
	files           monorepo.Files
	variable        string
	expectedChanges string // joined by commas; empty if the key must stay
}

// updateKey returns the key by the path that reuses earlier results.
func (c *checkout) updateKey() buildcache.Key {
	c.t.Helper()
	plan, err := c.resolveTarget(c.t.Context())
	require.NoError(c.t, err)
	inputs, err := c.getScanner().Update(c.t.Context(), c.Project, c.getEnviron())
	require.NoError(c.t, err)
	return buildcache.Key{Source: inputs.Fingerprint, Target: plan.target}
}

// applyEdits applies each case on top of the previous ones. The final key must equal one that is computed from scratch.
func (c *checkout) applyEdits(cases []editCase) {
	c.t.Helper()
	previousKey := c.updateKey()
	for _, testCase := range cases {
		c.writeFiles(testCase.files)
		c.Environ = append(c.Environ, strings.Fields(testCase.variable)...)
		key := c.updateKey()
		changes := strings.Join(key.Source.ListChanges(previousKey.Source), ",")
		if changes != testCase.expectedChanges || (key.Hash() == previousKey.Hash()) != (changes == "") {
			c.t.Errorf("%s: the key went from %s to %s with the changes %q, expected %q", testCase.name, previousKey.ShortHash(), key.ShortHash(), changes, testCase.expectedChanges)
		}
		previousKey = key
	}
	plan, err := c.resolvePlan(c.t.Context())
	require.NoError(c.t, err)
	if plan.getKey().Hash() != previousKey.Hash() {
		c.t.Errorf("the updated key differs from a new one in %q", plan.inputs.ListChanges(previousKey.Source))
	}
}

func TestKeyFollowsNativeInputsOfExpoApp(t *testing.T) {
	t.Parallel()
	newMachine(t, fakeExpoFiles).addWorktree("a").applyEdits([]editCase{
		{name: "JavaScript", files: monorepo.Files{appDir + "src/App.tsx": "2", appDir + "src/New.tsx": "", "node_modules/camera/src/index.ts": "2"}},
		{name: "a script in package.json", files: monorepo.Files{appDir + "package.json": `{"name":"mobile","scripts":{"a":"b"},"dependencies":{"expo":"*","camera":"*"}}`}},
		{name: "a module's build output", files: monorepo.Files{"node_modules/camera/android/build/a.o": "", "node_modules/camera/android/.cxx/a": "", "node_modules/camera/cpp/libs/a.a": ""}},
		{name: "the port and an unrelated variable", variable: "RCT_METRO_PORT=9000 EDITOR=vi"},
		{name: "the SDK's path", files: monorepo.Files{appDir + "android/local.properties": "# generated\r\n\r\nsdk.dir=/sdk\r\n"}},
		{name: "an .env file that no native code reads", files: monorepo.Files{appDir + ".env": "EXPO_PUBLIC_URL=a"}},

		{"a secret in local.properties", monorepo.Files{appDir + "android/local.properties": "KEY=1"}, "", appDir + "android/local.properties"},
		{"the order of plugins", monorepo.Files{appDir + "app.json": `{"expo":{"name":"First","icon":"./icon.png","plugins":["./plugins/b.js","./plugins/a.js"]}}`}, "", "the Expo config"},
		{"the icon", monorepo.Files{appDir + "icon.png": "ICON"}, "", appDir + "icon.png"},
		{"a module that a plugin loads late", monorepo.Files{appDir + "lib/lazy.js": "2"}, "", appDir + "lib/lazy.js"},
		{"a file next to a plugin", monorepo.Files{appDir + "plugins/res.xml": "<b/>"}, "", appDir + "plugins/res.xml"},
		{"an edit in node_modules", monorepo.Files{"node_modules/camera/android/Camera.kt": "class Kamera"}, "", "node_modules/camera"},
		{"a module's shared C++", monorepo.Files{"node_modules/camera/cpp/frame.cpp": "2"}, "", "node_modules/camera"},
		{"a module's codegen spec", monorepo.Files{"node_modules/camera/src/NativeCamera.ts": "2"}, "", "node_modules/camera"},
		{"Kotlin among the JavaScript", monorepo.Files{appDir + "src/Inline.kt": ""}, "", appDir + "src/Inline.kt"},
		{"a patch at the root", monorepo.Files{"patches/camera.patch": ""}, "", "patches/camera.patch"},
		{"a variable that the config reads", nil, "APP_VARIANT=staging", "the Expo config"},
		{"a variable that a plugin reads", nil, "MAPS_KEY=1", "the environment variable MAPS_KEY"},
		{"a Gradle property", nil, "ORG_GRADLE_PROJECT_newArchEnabled=false", "the environment variable ORG_GRADLE_PROJECT_newArchEnabled"},
		{"an .env file that a plugin reads", monorepo.Files{appDir + ".env": "\ufeffMAPS_KEY=2\r\n"}, "", appDir + ".env"},
	})
}

func TestKeyFollowsNativeInputsOfBareAppWithoutTheTool(t *testing.T) {
	t.Parallel()
	newMachine(t, monorepo.Files{
		appDir + "package.json":                  `{"name":"mobile","scripts":{"start":"react-native start"},"dependencies":{"react-native":"*"}}`,
		appDir + "android/app/build.gradle":      `apply from: "../../../../gradle/shared.gradle"; def flavor = System.getenv("FLAVOR")`,
		"gradle/shared.gradle":                   "",
		"node_modules/react-native/package.json": `{"version":"0.86.0"}`,
		"node_modules/react-native/cli.js": `const root = require('path').resolve(__dirname, '../react-native-config');
			console.log(JSON.stringify({ dependencies: { a: { name: 'a', root, platforms: { android: { sourceDir: root } } } } }));`,
		"node_modules/react-native-config/package.json": "{}",
	}).addWorktree("a").applyEdits([]editCase{
		{name: "JavaScript", files: monorepo.Files{appDir + "index.js": "2"}},
		{name: "build output", files: monorepo.Files{appDir + "android/app/build/a": "", appDir + "android/.gradle/a": "", appDir + "android/.kotlin/a": ""}},
		{"a Java package named build", monorepo.Files{appDir + "android/app/src/app/build/A.kt": ""}, "", appDir + "android/app/src/app/build/A.kt"},
		{"a script outside the app", monorepo.Files{"gradle/shared.gradle": "2"}, "", "gradle/shared.gradle"},
		{"a variable that Gradle reads", nil, "FLAVOR=a", "the environment variable FLAVOR"},
		{"an .env file", monorepo.Files{appDir + ".env": "A=1"}, "", appDir + ".env"},
		{"a native module", monorepo.Files{"node_modules/react-native-config/android/A.java": ""}, "", "node_modules/react-native-config"},
		{"React Native", monorepo.Files{"node_modules/react-native/package.json": `{"version":"0.86.1"}`}, "", "package:react-native"},
	})
}

func TestUpdateRunsTheToolOnlyAfterRelevantChanges(t *testing.T) {
	t.Parallel()
	machine := newMachine(t, fakeExpoFiles)
	// A file that was written just before a discovery prevents the reuse of that discovery.
	pastTime := time.Now().Add(-time.Minute)
	require.NoError(t, filepath.WalkDir(machine.mainDir, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Chtimes(path, pastTime, pastTime))
	}))
	checkout := machine.openCheckout(machine.mainDir)
	initialKey := checkout.updateKey()
	checkout.writeFiles(monorepo.Files{appDir + "src/App.tsx": "2"})
	checkout.Environ = append(checkout.Environ, "SHLVL=3", "EDITOR=vi")
	checkout.updateKey()
	machine.openCheckout(machine.mainDir).updateKey() // as after a restart of the supervisor
	machine.requireRunCount("discoveries", 1)

	// An install can restore the size and the mtime of a file.
	path := filepath.Join(machine.mainDir, "node_modules/camera/android/Camera.kt")
	require.NoError(t, errors.Join(os.WriteFile(path, []byte("class Kamera"), 0o600), os.Chtimes(path, pastTime, pastTime)))
	if checkout.updateKey().Hash() == initialKey.Hash() {
		t.Error("the key did not change with the content of a native file")
	}
	machine.requireRunCount("discoveries", 1)
	checkout.writeFiles(monorepo.Files{"package-lock.json": "{}"})
	checkout.updateKey()
	machine.requireRunCount("discoveries", 2)
}

func TestBuildEnvironmentHasUTF8LocaleAndNoPort(t *testing.T) {
	for _, testCase := range []struct{ environ, expectedSuffix string }{
		{"RCT_METRO_PORT=9000", ".UTF-8"}, {"LANG=C", ".UTF-8"}, {"LANG=de_DE.UTF-8 LC_ALL=POSIX", ".UTF-8"}, {"LANG=ja_JP.UTF-8", "ja_JP.UTF-8"},
	} {
		environ := process.Environment(Request{Environ: strings.Fields(testCase.environ)}.getEnviron())
		if !strings.HasSuffix(environ.Get("LANG"), testCase.expectedSuffix) || environ.Get("LC_ALL") != "" || slices.Contains(environ, "RCT_METRO_PORT=9000") {
			t.Errorf("the build environment for %q is %q, expected a LANG that ends with %s, and no port", testCase.environ, environ, testCase.expectedSuffix)
		}
	}
}
