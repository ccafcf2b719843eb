package buildcache

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"rnws/devices"
	"rnws/devices/build/fingerprint"
)

// Target is the part of a Key that does not come from the project's files.
type Target struct {
	Platform  devices.Platform `json:"platform"`
	Variant   string           `json:"variant,omitempty"`   // a Gradle variant, or an Xcode scheme
	ABI       string           `json:"abi,omitempty"`       // for iOS, the simulator and its architecture
	Toolchain string           `json:"toolchain,omitempty"` // Xcode's version; Gradle's is among the project's files
}

// Key selects a build. It contains neither a worktree's path nor a Metro's port.
type Key struct {
	Source fingerprint.Fingerprint
	Target Target
}

// Hash returns a digest of the key.
func (k Key) Hash() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%s %q", k.Source.Hash, k.Target)))
}

// ShortHash returns the prefix of Hash that messages show.
func (k Key) ShortHash() string { return k.Hash()[:12] }

// Provenance records what an app was built from.
type Provenance struct {
	Project string `json:"project"` // the project's name, which is the same in every worktree
	Target  Target `json:"target"`
	// Sources has the fingerprint before the build and, if the build added files to installed packages, the one after it.
	Sources      []fingerprint.Fingerprint `json:"sources"`
	ProviderHash string                    `json:"providerHash,omitempty"` // the key of the project's buildCacheProvider
}

// HasSource reports whether the app was built from source.
func (p Provenance) HasSource(source fingerprint.Fingerprint) bool {
	return slices.ContainsFunc(p.Sources, func(other fingerprint.Fingerprint) bool { return other.Hash == source.Hash })
}

// ListSourceChanges names the inputs in which source differs from the closest of Sources.
func (p Provenance) ListSourceChanges(source fingerprint.Fingerprint) (names []string) {
	for i, other := range p.Sources {
		if changes := source.ListChanges(other); i == 0 || len(changes) < len(names) {
			names = changes
		}
	}
	return names
}

// listChanges is ListSourceChanges, preceded by the differences of the target.
func (p Provenance) listChanges(key Key) (names []string) {
	for _, field := range [][3]string{
		{"the variant", p.Target.Variant, key.Target.Variant},
		{"the ABI", p.Target.ABI, key.Target.ABI},
		{"the toolchain", p.Target.Toolchain, key.Target.Toolchain},
	} {
		if field[1] != field[2] {
			names = append(names, fmt.Sprintf("%s (%s, not %s)", field[0], cmp.Or(field[2], "default"), cmp.Or(field[1], "default")))
		}
	}
	return append(names, p.ListSourceChanges(key.Source)...)
}
