package importgraph

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"

	"rnws/workspace/manifest"
)

// readAliases returns the "paths" and "baseUrl" of an app's tsconfig.json as patterns for applyPatterns. It uses only
// the first target of each path.
func readAliases(cache *fileCache, root string) map[string]string {
	var (
		paths             map[string][]string
		pathsDir, baseDir string
	)
	file := cmp.Or(cache.resolveFile(root, "tsconfig.json"), cache.resolveFile(root, "jsconfig.json"))
	const maxExtendsDepth = 8
	for range maxExtendsDepth {
		var config struct {
			Extends         string
			CompilerOptions struct {
				BaseURL string
				Paths   map[string][]string
			}
		}
		// Errors are ignored: a missing alias is reported later as an unresolved import.
		text, _ := manifest.ReadText(file)
		if manifest.CheckJSONCLimits(text, 100_000) != nil {
			break
		}
		text, _ = hujson.Standardize(append(text, '\n'))
		_ = json.Unmarshal(text, &config)

		dir := filepath.Dir(file)
		options := config.CompilerOptions
		if paths == nil {
			paths = options.Paths
			pathsDir = dir
		}
		if baseDir == "" && options.BaseURL != "" {
			baseDir = filepath.Join(dir, options.BaseURL)
		}
		if !strings.HasPrefix(config.Extends, ".") {
			break
		}
		file = filepath.Join(dir, strings.TrimSuffix(config.Extends, ".json")+".json")
	}
	aliases := map[string]string{}
	if baseDir != "" {
		aliases["*"] = filepath.Join(baseDir, "*")
	}
	for pattern, targets := range paths {
		if len(targets) > 0 {
			aliases[pattern] = filepath.Join(cmp.Or(baseDir, pathsDir), targets[0])
		}
	}
	return aliases
}
