// Package fingerprint identifies the native inputs of a project: the files, settings and environment variables from
// which its app is built.
//
// A Node script lists the inputs with @expo/fingerprint, and this package hashes the files. The list is reused until
// one of the files that it depends on changes, so a repeated check only reads file metadata.
package fingerprint

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// formatVersion changes whenever equal hashes of an earlier version could identify different builds.
const formatVersion = "1"

// Fingerprint identifies native inputs. It does not depend on the worktree's path.
type Fingerprint struct {
	Hash string `json:"hash"`
	// Inputs maps the name of each input to its digest. A file is named by its path in the worktree, and all files of
	// an installed package form one input.
	Inputs map[string]string `json:"inputs"`
}

// ListChanges returns the sorted names of the inputs that differ between f and other.
func (f Fingerprint) ListChanges(other Fingerprint) []string {
	return listDifferences(f.Inputs, other.Inputs)
}

// Invalidate returns a copy of f that matches no checkout, and differs from each in the inputs names.
func (f Fingerprint) Invalidate(names []string) Fingerprint {
	inputs := maps.Clone(f.Inputs)
	for _, name := range names {
		inputs[cmp.Or(getPackagePath(name), name)] = "unknown"
	}
	return Fingerprint{Inputs: inputs}
}

// FormatNames joins the first few names of inputs for a message.
func FormatNames(names []string) string {
	const maxNames = 5
	if len(names) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNames], ", "), len(names)-maxNames)
	}
	return strings.Join(names, ", ")
}

// Result is a project's fingerprint at one time, with what a build needs to know about its native directory.
type Result struct {
	Fingerprint
	HasProvider bool // the Expo config has a buildCacheProvider

	// NeedsPrebuild is set if an Expo project's native directory is missing, or is ignored by git and was not generated
	// from the current inputs.
	NeedsPrebuild bool
	// EditedFiles are the files of a generated native directory that prebuild did not write, relative to the worktree.
	// They are inputs unless NeedsPrebuild is set.
	EditedFiles []string
	// IsNativeDirectoryOutdated is set if rnws generated the native directory from other inputs, but may not replace it.
	IsNativeDirectoryOutdated bool

	prebuildHash string
	digests      map[string]string      // Inputs, with one entry per file of a package
	versions     map[string]fileVersion // of the project's own inputs that no build rewrites
}

// HasUnknownEdits reports whether the native directory has files that may be the user's edits, but are not inputs.
func (r Result) HasUnknownEdits() bool { return r.NeedsPrebuild && len(r.EditedFiles) > 0 }

// ListChangesSince names the inputs that changed after earlier was computed, even if they were changed back. It omits
// new files in installed packages, which builds create.
func (r Result) ListChangesSince(earlier Result) []string {
	names := slices.DeleteFunc(listDifferences(r.digests, earlier.digests), func(name string) bool {
		return earlier.digests[name] == "" && isInstalledFile(name)
	})
	names = append(names, r.listWritesSince(earlier)...)
	slices.Sort(names)
	return slices.Compact(names)
}

// listWritesSince names the project's own inputs that were written after earlier was computed.
func (r Result) listWritesSince(earlier Result) (names []string) {
	for name, version := range r.versions {
		if earlierVersion, ok := earlier.versions[name]; ok && earlierVersion != version {
			names = append(names, name)
		}
	}
	return names
}

func newFingerprint(digests map[string]string) Fingerprint {
	inputs := map[string]string{}
	packageFiles := map[string]map[string]string{}
	for name, digest := range digests {
		packagePath := getPackagePath(name)
		if packagePath == "" {
			inputs[name] = digest
			continue
		}
		if packageFiles[packagePath] == nil {
			packageFiles[packagePath] = map[string]string{}
		}
		packageFiles[packagePath][name] = digest
	}
	for packagePath, files := range packageFiles {
		inputs[packagePath] = hashDigests(files)
	}
	return Fingerprint{Hash: hashText(formatVersion + hashDigests(inputs)), Inputs: inputs}
}

const modulesSegment = "/node_modules/"

func isInstalledFile(slashPath string) bool {
	return strings.HasPrefix(slashPath, modulesSegment[1:]) || strings.Contains(slashPath, modulesSegment)
}

// getPackagePath returns the directory of the innermost installed package that contains slashPath, or "".
func getPackagePath(slashPath string) string {
	index := strings.LastIndex("/"+slashPath, modulesSegment)
	if index < 0 {
		return ""
	}
	index += len(modulesSegment) - len("/")
	name, remainder, _ := strings.Cut(slashPath[index:], "/")
	if strings.HasPrefix(name, "@") {
		unscopedName, _, _ := strings.Cut(remainder, "/")
		name += "/" + unscopedName
	}
	return slashPath[:index] + name
}

func listDifferences(first, second map[string]string) (names []string) {
	for name, digest := range first {
		if second[name] != digest {
			names = append(names, name)
		}
	}
	for name := range second {
		if _, ok := first[name]; !ok {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func hashDigests(digests map[string]string) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(digests)) {
		hash.Write([]byte(name + "\x00" + digests[name] + "\x00"))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func hashText(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
