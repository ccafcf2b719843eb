//go:build long && tools && linux

package e2e

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"rnws/lifecycle/launch"
	"rnws/test/fakemetro"
	"rnws/test/monorepo"
)

// ageEvents moves a project's event times back by hours, and returns what remains of its first event after the next
// supervisor has pruned the store.
func (f *limitFixture) ageEvents(config string, hours int) string {
	dir := f.printFromMetro(config, repeatNumbered("line %d\n", 100_000), 1)
	f.MustRun(dir, "shutdown", "--keep")
	db, err := sql.Open("sqlite", filepath.Join(f.Home.ProjectDir(dir), "project.db"))
	f.RequireNoError(err)
	_, err = db.Exec(fmt.Sprintf("UPDATE events SET time = time - %[1]d * 1000; UPDATE marks SET second = second - %[1]d", hours*3600))
	f.RequireNoError(errors.Join(err, db.Close()))
	// Pruning runs after a write, so it has finished once the second line is stored.
	for _, line := range []string{"a new line", "a newer line"} {
		fakemetro.Print(f.T, f.GetStatus(dir).Port, "stdout", line+"\n")
		f.waitForLastEvent(dir, line)
	}
	return f.getOutput(dir, "logs", "--grep=the first line")
}

// overflowStore logs megabytes of errors, and then more lines than fit in a store of 20 MB. It returns what remains of
// the first error.
func (f *limitFixture) overflowStore(megabytes int) string {
	configPath := filepath.Join(f.fakeProjectDir, ".rnws/config.json")
	f.writePaddedFile(configPath, `{"retention":{"maxMegabytes":20}}`, " ", "", 0)
	defer os.Remove(configPath)
	const code = `var text = 'word '.repeat(2000);
		console.error('the first error');
		for (let i = 0; i < %d; i++) console.error(text);
		for (let i = 0; i < 6000; i++) console.log(text)`
	return f.evalAndGetOutput(fmt.Sprintf(code, 100*megabytes), "logs", "--grep=the first error")
}

// writeEvaluationScript replaces the cache hook, which only a real Metro calls. Both worktrees get the same evaluation.
const writeEvaluationScript = `for (const [name, text] of [['servers', '.'], ['evaluation.json', '{"digests":{"environment":"0"}}']])
	require('node:fs').writeFileSync(require('node:os').tmpdir() + '/rnws-cache-hook/' + name, text);
`

// seedWorktree lets writeFiles modify a new worktree or the main worktree's cache, starts the new worktree, and
// returns its logs.
func (f *limitFixture) seedWorktree(writeFiles func(root, shardDir string)) string {
	app := fakemetro.New(f.T, fakemetro.Options{Expo: true})
	app.Write("package-lock.json", []byte("{}"))
	metroScript, err := os.ReadFile(filepath.Join(app.Root, "metro.cjs"))
	f.RequireNoError(err)
	app.Write("metro.cjs", append([]byte(writeEvaluationScript), metroScript...))
	monorepo.Commit(f.T, app.Root)
	worktreeDir := f.newTempPath("side")
	monorepo.RunGit(f.T, app.Root, "worktree", "add", worktreeDir)
	f.RunUp(app.Root)
	defer f.MustRun(app.Root, "down")
	writeFiles(worktreeDir, filepath.Join(launch.GetTempDir(f.Home.ProjectDir(app.Root)), "metro-cache", "00"))
	f.RunUp(worktreeDir)
	defer f.RemoveMetroCache(worktreeDir)
	defer f.MustRun(worktreeDir, "down")
	return f.getOutput(worktreeDir, "logs")
}

func (f *limitFixture) writeSparseFile(file string, size int) {
	f.RequireNoError(os.Truncate(f.writePaddedFile(file, "", " ", "", 0), int64(size)))
}

func (f *limitFixture) getStoreLimits() []limitCase {
	return []limitCase{
		{"the store's age", 7*24 - 1, 7*24 + 1, "the first line", "no events", func(size int) string { return f.ageEvents("{}", size) }},
		{"the store's configured age", 23, 25, "the first line", "no events", func(size int) string { return f.ageEvents(`{"retention":{"maxAge":"1d"}}`, size) }},
		{"the store's size", 235, 300, "the first line", "no events", func(size int) string {
			return f.getOutput(f.printFromMetro("{}", strings.Repeat(strings.Repeat("word ", 3200)+"\n", 65), size), "logs", "--grep=the first line")
		}},
		{"the errors' half of the store", 7, 11, "the first error", "no events", f.overflowStore},
		{"the size of a seeded cache entry", 32 * mb, 32*mb + 1, "with 4 entries", "with 1 entr", func(size int) string {
			return f.seedWorktree(func(_, shardDir string) {
				for i, entrySize := range []int{kb, size, size, size} {
					f.writeSparseFile(filepath.Join(shardDir, strconv.Itoa(i)), entrySize)
				}
			})
		}},
		{"a config script that is compared before seeding", 4 * mb, hugeSize, "different metro.config.js", "larger than 4 MB", func(size int) string {
			return f.seedWorktree(func(worktreeDir, shardDir string) {
				f.writeSparseFile(filepath.Join(shardDir, "0"), kb)
				f.writePaddedFile(filepath.Join(worktreeDir, "metro.config.js"), "", "names.push('A1'); // a line of the usual length\n", "", size)
			})
		}},
		{"the number of files that are compared before seeding", 490, 5000, "different 1.config.json", "more than 500 files", func(size int) string {
			return f.seedWorktree(func(worktreeDir, shardDir string) {
				f.writeSparseFile(filepath.Join(shardDir, "0"), kb)
				for i := range size {
					f.writeSparseFile(filepath.Join(worktreeDir, fmt.Sprint(i+1, ".config.json")), kb)
				}
			})
		}},
		{"a config data file, which has no limit", mb, hugeSize, "different 1.config.json", "different 2048.config.json", func(size int) string {
			return f.seedWorktree(func(worktreeDir, shardDir string) {
				f.writeSparseFile(filepath.Join(shardDir, "0"), kb)
				f.writeSparseFile(filepath.Join(worktreeDir, fmt.Sprint(size/mb, ".config.json")), size)
			})
		}},
	}
}
