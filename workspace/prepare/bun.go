package prepare

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"rnws/internal/lazy"
	"rnws/workspace/manifest"
)

const bunBinaryLockfile = "bun.lockb"

// bunDependencies are the dependencies of a workspace or a package in bun.lock.
type bunDependencies struct {
	Name                                                                  string
	Dependencies, DevDependencies, OptionalDependencies, PeerDependencies map[string]string
}

// bunPackage is an entry of bun.lock, an array that starts with NAME@RESOLUTION.
type bunPackage struct {
	bunDependencies
	specifier string
}

// UnmarshalJSON reads the array. The position of the dependencies depends on the kind of package.
func (p *bunPackage) UnmarshalJSON(content []byte) error {
	var fields []json.RawMessage
	err := json.Unmarshal(content, &fields)
	for index, field := range fields {
		switch {
		case index == 0:
			err = cmp.Or(err, json.Unmarshal(field, &p.specifier))
		case field[0] == '{':
			err = cmp.Or(err, json.Unmarshal(field, &p.bunDependencies))
		}
	}
	return err
}

// bunLockfile is bun.lock. A package's key is the names of its parents in the hoisted tree and its own, joined by slashes.
type bunLockfile struct {
	Workspaces          map[string]bunDependencies
	Packages            map[string]bunPackage
	PatchedDependencies map[string]string
}

var trailingCommaPattern = lazy.Regexp(`,(\s*[}\]])`)

// parseBunLockfile parses JSON with trailing commas. A lockfile can exceed the limits of the parser for config files.
func parseBunLockfile(content []byte) (file bunLockfile, err error) {
	err = json.Unmarshal(trailingCommaPattern().ReplaceAll(content, []byte("$1")), &file)
	return file, err
}

// verifyBun resolves every dependency on disk as Node does, and compares it with the lockfile. Bun stores no record of
// an install.
func (l lockfile) verifyBun(installRoot string) (installState, error) {
	state := installState{completionPath: modulesName}
	if l.name == bunBinaryLockfile {
		return state, fmt.Errorf("the install %w against the binary %s", errUnverifiable, l.name)
	}
	file, err := parseBunLockfile(l.content)
	if err != nil {
		return state, wrapParseError(l.name, err)
	}
	verifier := bunVerifier{bunLockfile: file, lockfileRoot: l.root, installRoot: installRoot, visitedPaths: map[string]bool{}, specifiers: map[string]bool{}}
	for _, entry := range file.Packages {
		verifier.specifiers[entry.specifier] = true
	}
	for _, directory := range listSortedKeys(file.Workspaces) {
		var parents []string
		if directory != "" {
			parents = []string{file.Workspaces[directory].Name}
		}
		if err := verifier.checkDependencies(filepath.Join(installRoot, directory), parents, file.Workspaces[directory]); err != nil {
			return state, err
		}
	}
	return state, nil
}

type bunVerifier struct {
	bunLockfile
	lockfileRoot, installRoot string
	specifiers                map[string]bool // the NAME@RESOLUTION of every package
	visitedPaths              map[string]bool
}

// findKey returns the parts of the key of the dependency name of the package whose key has the parts parents, or nil.
func (v bunVerifier) findKey(parents []string, name string) []string {
	for depth := len(parents); depth >= 0; depth-- {
		parts := slices.Concat(parents[:depth], []string{name})
		if _, exists := v.Packages[strings.Join(parts, "/")]; exists {
			return parts
		}
	}
	return nil
}

// checkDependencies checks the dependencies of the package in directory, whose key has the parts parents.
func (v bunVerifier) checkDependencies(directory string, parents []string, entry bunDependencies) error {
	required := listRequiredDependencies(&manifest.Manifest{Dependencies: entry.Dependencies, DevDependencies: entry.DevDependencies, OptionalDependencies: entry.OptionalDependencies})
	names := maps.Clone(required)
	maps.Copy(names, entry.OptionalDependencies)
	maps.Copy(names, entry.PeerDependencies)
	for _, name := range listSortedKeys(names) {
		_, isRequired := required[name]
		_, isPeer := entry.PeerDependencies[name]
		keyParts := v.findKey(parents, name)
		packagePath := findPackage(v.installRoot, directory, name)
		if packagePath == "" && keyParts != nil && isRequired {
			return newMissingPackageError(name)
		}
		if packagePath == "" || keyParts == nil {
			continue
		}
		if err := v.checkPackage(packagePath, keyParts, isPeer); err != nil {
			return err
		}
	}
	return nil
}

func (v bunVerifier) checkPackage(packagePath string, keyParts []string, isPeer bool) error {
	key := strings.Join(keyParts, "/")
	entry := v.Packages[key]
	name, resolution := splitSpecifier(entry.specifier)
	if strings.HasPrefix(resolution, "workspace:") || strings.HasPrefix(resolution, "link:") || v.visitedPaths[key+"\x00"+packagePath] {
		return nil
	}
	v.visitedPaths[key+"\x00"+packagePath] = true
	realPath, pathErr := filepath.EvalSymlinks(packagePath)
	packageManifest, manifestErr := manifest.Read(packagePath)
	if pathErr != nil || manifestErr != nil {
		return newMissingPackageError(name)
	}
	if err := compareVersions(name, packageManifest.Version, resolution); err != nil {
		// With the isolated linker, each importer selects the version of a peer dependency.
		if isPeer && v.specifiers[name+"@"+packageManifest.Version] {
			return nil
		}
		return err
	}
	if strings.HasPrefix(resolution, "git") {
		if tag, _ := os.ReadFile(filepath.Join(realPath, ".bun-tag")); !bytes.Contains(tag, []byte(resolution[strings.LastIndex(resolution, "#")+1:])) {
			return fmt.Errorf("%s is installed from another commit than the lockfile has", name)
		}
	}
	patchPath := v.PatchedDependencies[entry.specifier]
	if patchPath != "" {
		if _, err := checkPatchApplied(filepath.Join(v.lockfileRoot, patchPath), realPath); err != nil {
			return err
		}
	}
	entry.DevDependencies = nil
	return v.checkDependencies(realPath, keyParts, entry.bunDependencies)
}
