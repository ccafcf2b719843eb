// Command generate writes the injected script's bundles to dist. It runs in the directory of package inject.
package main

import (
	"log"
	"os"
	"path/filepath"

	"rnws/observe/inject/internal/bundler"
)

func main() {
	bundles, err := bundler.Build(".")
	if err != nil {
		log.Fatal(err)
	}
	for name, content := range bundles {
		if err := os.WriteFile(filepath.Join("dist", name), content, 0o644); err != nil {
			log.Fatal(err)
		}
	}
}
