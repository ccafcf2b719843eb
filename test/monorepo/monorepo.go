// Package monorepo generates repositories for tests and benchmarks: small ones from a list of files, and installed npm
// monorepos of any size.
package monorepo

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// App is the directory of the monorepo's only app, a bare React Native app named mobile.
const App = "apps/mobile"

// fanOut is how many libraries the app and each library import.
const fanOut = 4

type jsonObject = map[string]any

// Generate writes an npm workspace with packageCount packages to dir: the app, and libraries that import React and
// that the app imports transitively. React and React Native are stubs, so Metro cannot run the app.
func Generate(dir string, packageCount int) error {
	g := generator{files: Files{}, lockfilePackages: jsonObject{}}
	rootManifest := jsonObject{"name": "monorepo", "private": true, "workspaces": []string{"apps/*", "packages/*"}}
	g.addManifest("", rootManifest)
	g.addManifest("node_modules/react", jsonObject{"name": "react", "version": "19.1.0"})
	g.files["node_modules/react/index.js"] = "exports.useState = (value) => [value];\n"
	g.addManifest("node_modules/react-native", jsonObject{"name": "react-native", "version": "0.81.5", "peerDependencies": jsonObject{"react": "^19.1.0"}})
	g.files["node_modules/react-native/index.js"] = "require(\"react\");\nexports.AppRegistry = { registerComponent() {} };\n"

	for index := range packageCount {
		dependencies := jsonObject{}
		for childIndex := index*fanOut + 1; childIndex <= (index+1)*fanOut && childIndex < packageCount; childIndex++ {
			dependencies[getLibraryName(childIndex)] = "1.0.0"
		}
		if index == 0 {
			g.addApp(dependencies)
		} else {
			g.addLibrary(getLibraryName(index), dependencies)
		}
	}
	lockfile := jsonObject{"name": "monorepo", "lockfileVersion": 3, "requires": true, "packages": g.lockfilePackages}
	g.addJSON("package-lock.json", lockfile)
	if err := g.files.Write(dir); err != nil {
		return err
	}
	// npm reads this file instead of each package.json, as long as no package is newer than it.
	delete(g.lockfilePackages, "")
	return Files{"node_modules/.package-lock.json": JSON(lockfile)}.Write(dir)
}

func getLibraryName(index int) string { return fmt.Sprintf("@acme/lib-%d", index) }

type generator struct {
	files            Files
	lockfilePackages jsonObject
}

func (g *generator) addApp(dependencies jsonObject) {
	dependencies["react"] = "19.1.0"
	dependencies["react-native"] = "0.81.5"
	g.addWorkspace(App, jsonObject{"name": "mobile", "scripts": jsonObject{"start": "react-native start"}, "dependencies": dependencies})
	g.addJSON(App+"/app.json", jsonObject{"name": "mobile"})
	g.files[App+"/index.js"] = formatImports(dependencies) + "require(\"react-native\").AppRegistry.registerComponent(\"mobile\", () => null);\n"
}

func (g *generator) addLibrary(name string, dependencies jsonObject) {
	directory := "packages/" + path.Base(name)
	g.addWorkspace(directory, jsonObject{"name": name, "main": "src/index.js", "dependencies": dependencies, "peerDependencies": jsonObject{"react": "^19.0.0"}})
	g.files[directory+"/src/index.js"] = formatImports(dependencies) + "import { useState } from \"react\";\n\nexport const useValue = () => useState(0);\n"
}

func formatImports(dependencies jsonObject) string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(dependencies)) {
		fmt.Fprintf(&text, "import %q;\n", name)
	}
	return text.String()
}

func (g *generator) addWorkspace(directory string, manifest jsonObject) {
	manifest["version"] = "1.0.0"
	g.addManifest(directory, manifest)
	linkPath := "node_modules/" + manifest["name"].(string)
	g.lockfilePackages[linkPath] = jsonObject{"resolved": directory, "link": true}
	g.files[linkPath] = Link(strings.Repeat("../", strings.Count(linkPath, "/")) + directory)
}

func (g *generator) addManifest(directory string, manifest jsonObject) {
	g.lockfilePackages[directory] = manifest
	g.addJSON(path.Join(directory, "package.json"), manifest)
}

func (g *generator) addJSON(name string, value jsonObject) { g.files[name] = JSON(value) }
