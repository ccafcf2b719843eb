// Package inject contains the script that runs inside the app, and the typed API through which Go code calls it.
//
// The script's modules are in src, and `go generate` bundles them into dist. The early bundle needs nothing from
// the app and runs before the app's code: as the prelude of a native bundle, or at the start of a browser document.
// The full bundle is installed over it at the attach. Both keep their persistent state in globalThis.__rnws.
package inject

import _ "embed"

//go:generate go run ./internal/generate

var (
	//go:embed dist/early.js
	earlyBundle string
	//go:embed dist/full.js
	fullBundle string
	//go:embed dist/startup-log.js
	startupLogBundle string
)
