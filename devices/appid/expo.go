package appid

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tailscale/hujson"

	"rnws/devices/internal/projectcli"
	"rnws/workspace"
	"rnws/workspace/manifest"
)

type expoConfig struct {
	Name, Slug string
	Android    struct{ Package string }
	IOS        struct{ BundleIdentifier string }
	Web        struct{ Bundler string }
	Platforms  []string
	Scheme     any // a string or a list of strings

	path string
}

// readExpoConfig runs "expo config" if the project has a dynamic config, which overrides app.json. Otherwise it parses
// the static config.
func readExpoConfig(ctx context.Context, project workspace.Project, environ []string) (expoConfig, error) {
	for _, extension := range []string{"ts", "mts", "cts", "mjs", "cjs", "js"} {
		path := filepath.Join(project.Root, "app.config."+extension)
		if _, err := os.Stat(path); err == nil {
			return runExpoConfig(ctx, project, environ, path)
		}
	}
	path, text, err := readFirstExisting(project.Root, "app.config.json", "app.json")
	if err != nil || path == "" {
		return expoConfig{}, err
	}
	return parseExpoConfig(path, text)
}

func runExpoConfig(ctx context.Context, project workspace.Project, environ []string, path string) (expoConfig, error) {
	argv, err := projectcli.BuildArgv(project, "config", "--json")
	if err != nil {
		return expoConfig{}, err
	}
	environ = append(projectcli.MergeEnviron(project, environ), "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1", "FORCE_COLOR=0")
	cmd, err := projectcli.NewCommand(ctx, project.Root, environ, argv)
	if err != nil {
		return expoConfig{}, err
	}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.WaitDelay = time.Second
	output, err := cmd.Output()
	if ctx.Err() != nil {
		return expoConfig{}, ctx.Err()
	}
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n    at ")
		return expoConfig{}, newFileError(path, "expo config failed (%v): %.500s", err, cause)
	}
	// The JSON is the last line; a dynamic config can print other lines before it.
	output = bytes.TrimSpace(output)
	return parseExpoConfig(path, output[bytes.LastIndexByte(output, '\n')+1:])
}

func parseExpoConfig(path string, text []byte) (expoConfig, error) {
	var document struct {
		expoConfig
		Expo *expoConfig
	}
	if err := manifest.CheckJSONCLimits(text, 10_000); err != nil {
		return expoConfig{}, newFileError(path, "the file %v", err)
	}
	text, err := hujson.Standardize(text) // Expo allows comments and trailing commas
	if err == nil {
		err = json.Unmarshal(text, &document)
	}
	if err != nil {
		return expoConfig{}, newFileError(path, "%v", err)
	}
	config := document.expoConfig
	if document.Expo != nil {
		config = *document.Expo
	}
	config.path = path
	return config, nil
}

// readFirstExisting reads the first of names that exists in dir. If none exists, path is empty.
func readFirstExisting(dir string, names ...string) (path string, text []byte, err error) {
	for _, name := range names {
		path = filepath.Join(dir, name)
		text, err = manifest.ReadText(path)
		if err == nil {
			return path, text, nil
		}
		if !errors.Is(err, fs.ErrNotExist) {
			return "", nil, newFileError(path, "%v", err)
		}
	}
	return "", nil, nil
}
