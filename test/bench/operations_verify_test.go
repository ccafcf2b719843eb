//go:build bench && linux

package bench

import (
	"fmt"
	"path/filepath"
	"strings"

	"rnws/test/harness"
	"rnws/test/monorepo"
)

// newVerifyScenario returns the case of a change that has run, in an app without flows.
func newVerifyScenario() scenario {
	getFileCount := func(r *fixture) int { return selectBySize(r, 1, 200) }
	build := func(r *fixture) {
		r.dir = r.CopyApp(harness.BareApp)
		writeModules := func(increment int) {
			for n := range getFileCount(r) {
				source := repeatNumbered(fmt.Sprintf("export function step%%d(n) {\n  return n + %d;\n}\n", increment), 50)
				r.writeFiles(monorepo.Files{fmt.Sprintf("src/module%d.js", n): source + "export function run() {\n  return " + fmt.Sprint(increment) + ";\n}\n"})
			}
		}
		var entry strings.Builder
		for n := range getFileCount(r) {
			fmt.Fprintf(&entry, "require('./src/module%d').run();\n", n)
		}
		r.ReplaceInFile(filepath.Join(r.dir, "App.js"), "export default", entry.String()+"export default")
		writeModules(1)
		r.RunGit(r.dir, "add", ".")
		r.RunGit(r.dir, "commit", "--message=Add modules")
		writeModules(2)
		r.StartPhone(r.RunUp(r.dir).Port)
		r.WaitForAttached(r.dir, 1)
	}
	return scenario{"verify", build, []benchCase{
		{"verify", "200 changed files of 51 functions, no flows", withWarmup(func(r *fixture) {
			r.timeOperation(fmt.Sprintf("%[1]d of %[1]d changed file", getFileCount(r)), nil)
		})},
	}}
}
