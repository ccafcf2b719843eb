package workspace

import "strings"

// A base checkout is a directory with this prefix, next to a lock file with its name and this suffix.
const (
	BaseCheckoutPrefix     = "base-"
	BaseCheckoutLockSuffix = ".rnws-lock"
)

// isBaseCheckout reports whether the subdirectory name is a checkout of `rnws diff`. A scan can reach one if the state
// directory is below the scanned directory.
func (d *directory) isBaseCheckout(name string) bool {
	return strings.HasPrefix(name, BaseCheckoutPrefix) && d.hasAnyEntry(name+BaseCheckoutLockSuffix)
}
