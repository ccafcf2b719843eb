//go:build unix && long

package build

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/devices/build/internal/scripts"
	"rnws/test/monorepo"
	"rnws/test/require"
)

// newInstalledCheckouts returns two worktrees of a monorepo that has the package.json and the node_modules of a test app.
func newInstalledCheckouts(t *testing.T, app string, files monorepo.Files) (first, second *checkout) {
	source := filepath.Join("..", "..", app)
	manifest, err := os.ReadFile(filepath.Join(source, "package.json"))
	require.NoError(t, err)
	machine := newMachine(t, monorepo.Files{"package.json": `{"workspaces":["apps/*"]}`, appDir + "package.json": string(manifest)}, files)
	first, second = machine.addWorktree("first"), machine.addWorktree("second")
	for _, checkout := range []*checkout{first, second} {
		linkOrCopy := `cp -al "$0" "$1" 2>/dev/null || { rm -rf "$1/node_modules" && cp -a "$0" "$1"; }`
		require.NoError(t, exec.Command("sh", "-c", linkOrCopy, filepath.Join(source, "node_modules"), checkout.Project.Worktree).Run())
	}
	return first, second
}

func requireSameKey(t *testing.T, first, second *checkout, expectedInput string) {
	t.Helper()
	firstKey, secondKey := first.updateKey(), second.updateKey()
	if firstKey.Hash() != secondKey.Hash() || firstKey.Source.Inputs[expectedInput] == "" {
		t.Fatalf("expected equal keys with the input %s, got the differences %q and the inputs %q", expectedInput, firstKey.Source.ListChanges(secondKey.Source), firstKey.Source.Inputs)
	}
}

func TestRealFingerprintTool(t *testing.T) {
	const appJSON = `{"expo":{"name":"First","slug":"demo","android":{"package":"com.example.app"},"plugins":["expo-router","./plugins/name.js"]}}`
	const plugin = `const { withStringsXml } = require('expo/config-plugins'); module.exports = (config) => withStringsXml(config, (mod) => mod);`
	const localModule = appDir + "modules/greeter/"
	first, second := newInstalledCheckouts(t, "demo-expo", monorepo.Files{
		".gitignore": "node_modules\nandroid\n!**/modules/*/android\n", appDir + "app.json": appJSON, appDir + "plugins/name.js": plugin, appDir + "app/index.tsx": "1",
	})
	requireSameKey(t, first, second, "the version of @expo/fingerprint")

	t.Run("a generated native project leaves the key unchanged", func(t *testing.T) {
		plan, err := second.resolvePlan(t.Context())
		require.NoError(t, err)
		require.NoError(t, second.ensureNativeProject(t.Context(), plan.inputs))
		_, err = os.Stat(filepath.Join(second.getNativeDir(), "app", "build.gradle"))
		require.NoError(t, err)
		requireSameKey(t, first, second, "node_modules/react-native-screens")
	})
	t.Run("two worktrees have one key for iOS", func(t *testing.T) {
		iosFirst, iosSecond := &checkout{Request: first.Request, t: t}, &checkout{Request: second.Request, t: t}
		iosFirst.Device.Platform, iosSecond.Device.Platform = devices.IOS, devices.IOS
		requireSameKey(t, iosFirst, iosSecond, "node_modules/react-native")
	})
	t.Run("the preload stops Expo CLI from querying the provider", func(t *testing.T) {
		preloadPath, err := scripts.WriteProviderPreload(t.TempDir())
		require.NoError(t, err)
		cmd := exec.Command("node", "--require", preloadPath, "--eval", `const load = require('module').createRequire(require.resolve('expo/package.json'));
			const plugin = { calculateFingerprintHash: () => 'key', resolveBuildCache: () => 'app' };
			load('@expo/cli/build/src/utils/build-cache-providers/index').resolveBuildCache({ provider: { plugin } }).then(console.log)`)
		cmd.Dir = first.Project.Root
		if output, err := cmd.CombinedOutput(); err != nil || string(output) != "null\n" {
			t.Errorf("resolveBuildCache printed %q, %v; expected null", output, err)
		}
	})
	t.Run("the ABI changes the key", func(t *testing.T) {
		armCheckout := &checkout{Request: first.Request, t: t}
		armCheckout.Driver = fakeDriver{abi: "arm64-v8a"}
		if armCheckout.updateKey().Hash() == first.updateKey().Hash() {
			t.Error("x86_64 and arm64-v8a have the same key")
		}
	})
	first.applyEdits([]editCase{
		{name: "JavaScript", files: monorepo.Files{appDir + "app/index.tsx": "2", appDir + "app/new.tsx": ""}},
		{"app.json", monorepo.Files{appDir + "app.json": strings.Replace(appJSON, "First", "Second", 1)}, "", "the Expo config"},
		{"a config plugin", monorepo.Files{appDir + "plugins/name.js": plugin + "// 2"}, "", appDir + "plugins/name.js"},
		{"an installed native module", monorepo.Files{"node_modules/react-native-screens/android/src/main/java/New.kt": ""}, "", "node_modules/react-native-screens"},
		{"a new local module", monorepo.Files{
			localModule + "expo-module.config.json": `{"platforms":["android"],"android":{"modules":["expo.modules.greeter.GreeterModule"]}}`,
			localModule + "android/build.gradle":    "",
		}, "", localModule + "android/build.gradle," + localModule + "expo-module.config.json,the list of native modules"},
		{"that module's Kotlin", monorepo.Files{localModule + "android/src/Greeter.kt": ""}, "", localModule + "android/src/Greeter.kt"},
		{"a patch at the monorepo's root", monorepo.Files{"patches/react-native+0.86.3.patch": ""}, "", "patches/react-native+0.86.3.patch"},
		{"a dynamic config", monorepo.Files{appDir + "app.config.ts": "export default ({ config }: any) => ({ ...config, version: process.env.RELEASE })"}, "", appDir + "app.config.ts"},
		{"a variable of that config", monorepo.Files{appDir + ".env": "RELEASE=2.0.0"}, "", appDir + ".env,the Expo config"},
	})
}

func TestRealCommunityCLI(t *testing.T) {
	first, second := newInstalledCheckouts(t, "test/bare-app", monorepo.Files{
		appDir + "android/app/build.gradle":                  `android { namespace "com.example.app" }`,
		appDir + "android/app/src/main/AndroidManifest.xml":  "<manifest/>",
		appDir + "react-native.config.js":                    `module.exports = { dependencies: { camera: { root: __dirname + '/../../libs/camera' } } }`,
		"libs/camera/package.json":                           `{"name":"camera"}`,
		"libs/camera/android/build.gradle":                   `android { namespace "com.example.camera" }`,
		"libs/camera/android/src/main/java/CameraPackage.kt": "class CameraPackage : ReactPackage {}",
	})
	requireSameKey(t, first, second, "libs/camera/android/src/main/java/CameraPackage.kt")
}
