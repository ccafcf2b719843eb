package fingerprint

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"rnws/devices"
	"rnws/devices/build/internal/scripts"
	"rnws/locks"
	"rnws/workspace"
	"rnws/workspace/gitbase"
)

const discoveryTimeout = 3 * time.Minute

// triggerPatterns match the files, in the project root and its ancestors, that can change a discovery.
var triggerPatterns = []string{
	"package.json", "app.json", "app.config.*", ".env", ".env.*", ".gitignore", ".fingerprintignore", "fingerprint.config.*", "react-native.config.*",
	"package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "bun.lock", "bun.lockb", "modules/*/expo-module.config.json",
	"node_modules/.package-lock.json", "node_modules/.modules.yaml", "node_modules/.yarn-integrity", "node_modules/.yarn-state.yml",
}

// discovery is the result of discover.cjs, and git's view of the native directory. All paths are absolute.
type discovery struct {
	Digests              map[string]string // the inputs that are not files
	Files, Directories   []string          // the tool's sources
	ReactNativeDirectory string
	GeneratedPatterns    []string
	HasCodegen           bool
	HasProvider          bool
	ModuleMarkers        []string

	// These fields describe the evaluation of the Expo config.
	Modules       []string
	NamedPaths    []string
	AccessedPaths []string
	Variables     []string
	HasSubprocess bool // the result may depend on the commit

	IsNativeDirectoryTracked bool
	IsNativeDirectoryIgnored bool
}

func runDiscovery(ctx context.Context, project workspace.Project, platform devices.Platform, environ []string, workDir string) (discovery, error) {
	result, err := scripts.Run[discovery](ctx, scripts.Call{
		Module: "discover", Project: project, Platform: platform, WorkDir: workDir, Timeout: discoveryTimeout,
		Environ: append(slices.Clone(environ), "EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1"),
	})
	if err != nil {
		return discovery{}, err
	}
	// Without git, or if it fails, the directory counts as tracked, so that it is never replaced.
	repository := gitbase.Repository{Directory: project.Root, Environ: environ}
	trackedFiles, err := repository.RunGit(ctx, "ls-files", "--", string(platform))
	result.IsNativeDirectoryTracked = err != nil || trackedFiles != "" || locks.FileExists(filepath.Join(project.Root, string(platform), ".git"))
	if !result.IsNativeDirectoryTracked {
		// Only a pattern for the directory, or for all of its files, matches an arbitrary name. If git also ignores
		// package.json, it ignores the entire project, which does not mean that the directory is generated.
		probePath := string(platform) + "/any-file"
		ignoredPaths, err := repository.FilterIgnored(ctx, []string{probePath, "package.json"})
		result.IsNativeDirectoryIgnored = err == nil && slices.Equal(ignoredPaths, []string{probePath})
	}
	return result, context.Cause(ctx)
}

// readTriggers returns a digest of everything that the discovery depends on, and the latest mtime among those files.
func (s *scan) readTriggers() (digest string, lastModified time.Time) {
	paths := slices.Concat(s.discovery.ModuleMarkers, s.discovery.Modules, s.discovery.AccessedPaths)
	for _, directory := range s.project.ListRootAndAncestors() {
		paths = append(paths, globFiles(directory, triggerPatterns...)...)
	}
	for _, directory := range s.discovery.Directories {
		root := s.findModuleRoot(directory)
		paths = append(paths, directory, filepath.Join(root, "package.json"), filepath.Join(root, "expo-module.config.json"))
	}
	digests := map[string]string{}
	if s.discovery.HasSubprocess {
		digests["commit"] = s.project.Commit
	}
	for _, path := range paths {
		if summary, ok := s.readFile(path); ok {
			digests[path] = summary.Digest
			if modified := time.Unix(0, summary.Version.ModifiedNanos); modified.After(lastModified) && modified.Before(time.Now()) {
				lastModified = modified
			}
		} else if isDirectory(path) {
			digests[path] = "directory"
		}
	}
	return hashDigests(digests), lastModified
}
