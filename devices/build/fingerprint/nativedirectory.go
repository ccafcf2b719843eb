package fingerprint

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"rnws/devices"
	"rnws/locks"
	"rnws/workspace"
)

// LocalFiles are the settings in a native directory that belong to the machine. prebuild does not create them.
var LocalFiles = []string{"local.properties", ".xcode.env.local"}

// HasNativeProject reports whether project has a native project for platform, and not merely its LocalFiles.
func HasNativeProject(project workspace.Project, platform devices.Platform) bool {
	return slices.ContainsFunc(globFiles(filepath.Join(project.Root, string(platform)), "*"), func(path string) bool {
		name := filepath.Base(path)
		return !slices.Contains(LocalFiles, name) && !slices.Contains(excludedFiles, name)
	})
}

// prebuildRecord describes a native directory just after rnws generated it.
type prebuildRecord struct {
	InputsHash string   `json:"inputsHash"`
	Files      inputSet `json:"files"`
}

// readNativeDirectory returns the digests of the native directory's files, except LocalFiles.
func (s *scan) readNativeDirectory() inputSet {
	files := inputSet{}
	for _, path := range s.listFiles(s.getNativeDirectory(), includeAll) {
		if summary, ok := s.readFile(path); ok && !slices.Contains(LocalFiles, filepath.Base(path)) {
			files[s.getName(path)] = summary.Digest
		}
	}
	return files
}

// hashPrebuildInputs returns a digest of what prebuild reads. For iOS that includes the names of the modules' files,
// which pod install lists in the Pods project.
func (s *scan) hashPrebuildInputs() string {
	inputs := maps.Clone(s.configInputs)
	for name, digest := range s.moduleInputs {
		if strings.HasSuffix(name, "/package.json") || strings.HasSuffix(name, ".podspec") {
			inputs[name] = digest
		} else if s.platform == devices.IOS {
			inputs[name] = "exists"
		}
	}
	return hashDigests(inputs)
}

// computeResult adds all inputs. A generated native directory contributes only the edits to it, so that a worktree
// which has not generated it yet has the same fingerprint.
func (s *scan) computeResult(environ []string, recordPath string) Result {
	s.addSharedInputs()
	s.addEnvironment(environ)
	s.addFile(s.moduleInputs, filepath.Join(s.getNativeDirectory(), "local.properties"))
	result := Result{HasProvider: s.discovery.HasProvider, prebuildHash: s.hashPrebuildInputs()}
	record, _ := locks.ReadRecord[prebuildRecord](recordPath) // without a valid record, every file counts as edited
	isExpo := s.project.Kind == workspace.Expo
	isUpToDate := record.InputsHash == result.prebuildHash
	switch {
	case !HasNativeProject(s.project, s.platform):
		result.NeedsPrebuild = isExpo
	case isExpo && !s.discovery.IsNativeDirectoryTracked && (isUpToDate || s.discovery.IsNativeDirectoryIgnored):
		files := s.readNativeDirectory()
		result.EditedFiles = listDifferences(files, record.Files)
		result.NeedsPrebuild = !isUpToDate
		for _, name := range result.EditedFiles {
			if isUpToDate {
				s.moduleInputs[name] = cmp.Or(files[name], "removed")
			}
		}
	default:
		result.IsNativeDirectoryOutdated = record.InputsHash != "" && !isUpToDate && !s.discovery.IsNativeDirectoryTracked
		s.addFiles(s.moduleInputs, s.listFiles(s.getNativeDirectory(), includeAll)...)
		s.addEnvironment(environ) // the native project's scripts read more variables
	}
	result.digests = maps.Clone(s.configInputs)
	maps.Copy(result.digests, s.moduleInputs)
	result.Fingerprint = newFingerprint(result.digests)
	result.versions = s.listVersions()
	return result
}

// listVersions returns the versions of the project's own inputs, except those that prebuild or pod install rewrites.
func (s *scan) listVersions() map[string]fileVersion {
	versions := map[string]fileVersion{}
	for path, summary := range s.summaries {
		isInput := s.addedPaths[path] || path == filepath.Join(s.project.Root, "app.json")
		isRewritten := slices.Contains([]string{".lock", ".pbxproj", ".plist", ".xcprivacy", ".properties"}, filepath.Ext(path))
		if isInput && !isRewritten && !isInstalledFile(filepath.ToSlash(path)) {
			versions[s.getName(path)] = summary.Version
		}
	}
	return versions
}
