package build

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"rnws/devices/internal/plists"
	"rnws/devices/internal/projectcli"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

func (r Request) buildIOS(ctx context.Context) (Output, error) {
	var schemeArgs []string
	if r.Variant != "" {
		schemeArgs = []string{"--scheme", r.Variant}
	}
	var args []string
	productsDir := filepath.Join(r.getWorkDir(), "products")
	switch {
	case r.Project.Kind != workspace.Expo:
		derivedDataDir := filepath.Join(GetDerivedDataDir(r.Manager.stateDir), workspace.ShortHash(r.Variant))
		args = []string{"build-ios", "--mode", "Debug", "--buildFolder", derivedDataDir}
		productsDir = filepath.Join(derivedDataDir, "Build", "Products", "Debug-iphonesimulator")
	case r.supportsBuildOnly(ctx):
		if err := os.RemoveAll(productsDir); err != nil {
			return Output{}, err
		}
		args = []string{"run:ios", "--device", "generic", "--no-bundler", "--output", productsDir}
	default:
		// With --port instead of --no-bundler, Expo treats a port that is bound only on loopback as free, and starts a
		// Metro on it.
		return Output{}, r.runProjectCLI(ctx, append([]string{"run:ios", "--device", r.Device.ID, "--no-bundler"}, schemeArgs...)...)
	}
	if err := r.runProjectCLI(ctx, append(args, schemeArgs...)...); err != nil {
		return Output{}, err
	}
	apps, _ := fs.Glob(os.DirFS(productsDir), "*.app") // Glob fails only on an invalid pattern
	if len(apps) != 1 {
		return Output{}, ErrFailed.New("expected 1 app in %s after the build, got %d: %s", productsDir, len(apps), strings.Join(apps, ", ")).
			WithNext("rnws app install DIRECTORY")
	}
	return readAppBundle(filepath.Join(productsDir, apps[0]))
}

// readAppBundle returns the Output for the .app directory at path.
func readAppBundle(path string) (Output, error) {
	var info struct{ CFBundleIdentifier string }
	data, err := manifest.ReadText(filepath.Join(path, "Info.plist"))
	if err == nil {
		err = plists.Decode(data, &info)
	}
	if err != nil {
		return Output{}, ErrFailed.New("%s is not an app for a simulator: %w", path, err).WithNext("rnws logs --source native --limit 200")
	}
	return Output{Path: path, AppID: info.CFBundleIdentifier}, nil
}

// supportsBuildOnly reports whether expo run:ios can build without installing, which older versions cannot.
func (r Request) supportsBuildOnly(ctx context.Context) bool {
	argv, err := projectcli.BuildArgv(r.Project, "run:ios", "--help")
	if err != nil {
		return false // the build step reports the error
	}
	cmd, err := projectcli.NewCommand(ctx, r.Project.Root, r.getEnviron(), argv)
	if err != nil {
		return false
	}
	helpText, _ := cmd.Output()
	return bytes.Contains(helpText, []byte("--output")) && bytes.Contains(helpText, []byte("generic"))
}
