//go:build wine

package await

import _ "unsafe" // for go:linkname

// Wine 8 does not implement the system call that os.RemoveAll uses, and returns an error code that Go does not
// expect, so this forces Go's fallback. Every test that starts a process imports this package.
//
//go:linkname useDeleteatFallback internal/syscall/windows.TestDeleteatFallback
var useDeleteatFallback bool

func init() { useDeleteatFallback = true }
