package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"rnws/lifecycle/launch"
	"rnws/locks"
	"rnws/test/fakemetro"
	"rnws/test/harness"
	"rnws/test/monorepo"
	"rnws/workspace/prepare"
)

// newInstalledRepo returns the main checkout of an app with a fake Metro, an npm install and an ignored .env.
func newInstalledRepo(t *testing.T) (mainDir string) {
	mainDir = fakemetro.New(t, fakemetro.Options{NoScript: true}).Root
	const lockfile = `{"packages": {"node_modules/react": {"version": "19.2.3"}, "node_modules/react-native": {"version": "0.86.3"}}}`
	monorepo.Add(t, mainDir, monorepo.Files{
		".gitignore": "node_modules\n.env\n", ".env": "A=1", "package-lock.json": lockfile, "node_modules/.package-lock.json": lockfile,
	})
	monorepo.Commit(t, mainDir)
	return mainDir
}

func addUnpreparedWorktree(env *harness.Env, mainDir, name string) string {
	dir := filepath.Join(filepath.Dir(mainDir), name)
	env.RunGit(mainDir, "worktree", "add", dir)
	return dir
}

func TestUpPreparesANewWorktree(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	mainDir := newInstalledRepo(t)

	t.Run("the reply names the copies and the time of each stage", func(t *testing.T) {
		env := env.ForTest(t)
		report := env.RunUp(addUnpreparedWorktree(env, mainDir, "json"))
		var stageNames []string
		for _, stage := range report.Stages {
			stageNames = append(stageNames, stage.Name)
		}
		assertEqual(t, strings.Join(stageNames, " "), "files dependencies metro")
		assertEqual(t, strings.Join(report.Prepared.Files.Paths, " "), ".env")
		assertEqual(t, report.Prepared.Dependencies.Source, mainDir)

		dir := addUnpreparedWorktree(env, mainDir, "text")
		assertContains(t, env.MustRun(dir, "up"), "copied .env from "+mainDir, " node_modules from "+mainDir, "stages: files ")
		assertEqual(t, env.RunUp(dir).Prepared, prepare.Result{})
	})

	t.Run("a changed lockfile is reported by up and doctor", func(t *testing.T) {
		env := env.ForTest(t)
		dir := addUnpreparedWorktree(env, mainDir, "switched")
		env.RunUp(dir)
		env.ReplaceInFile(filepath.Join(dir, "package-lock.json"), "19.2.3", "19.2.4")
		const reason = "react is installed as 19.2.3, but the lockfile has 19.2.4"
		assertContains(t, env.Run(dir, "up").Stderr, reason)
		assertContains(t, env.Run(dir, "doctor").Stdout, "LOCKFILE_MISMATCH", reason)
	})

	t.Run("without a match, up fails unless it may install", func(t *testing.T) {
		env := env.ForTest(t)
		dir := addUnpreparedWorktree(env, mainDir, "unmatched")
		env.ReplaceInFile(filepath.Join(dir, "package-lock.json"), "0.86.3", "0.87.0")
		result := env.Run(dir, "--json", "up")
		env.RequireFailure(launch.ErrDependenciesMissing, result)
		assertContains(t, result.Stdout+result.Stderr, "react-native is installed as 0.86.3")
		assertEqual(t, locks.FileExists(filepath.Join(dir, "node_modules")), false)

		programDir := t.TempDir()
		env.RequireNoError(os.WriteFile(filepath.Join(programDir, "npm"), []byte("#!/bin/sh\ncp -R \"$MAIN_DIR/node_modules\" .\n"), 0o700))
		env.Environ = append(env.Environ, "MAIN_DIR="+mainDir, "PATH="+programDir+":"+os.Getenv("PATH"))
		assertContains(t, env.MustRun(dir, "up", "--install"), "stages: install ")
	})

	t.Run("config turns the copy off", func(t *testing.T) {
		env := env.ForTest(t)
		dir := addUnpreparedWorktree(env, mainDir, "disabled")
		env.WriteFile(filepath.Join(dir, ".rnws/config.json"), `{"prepare": {"dependencies": false, "ignoredFiles": false}}`)
		env.MustFail(launch.ErrDependenciesMissing, dir, "up")
		assertEqual(t, locks.FileExists(filepath.Join(dir, ".env")), false)
	})
}
