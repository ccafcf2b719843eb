package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"
)

func TestLockDirectorySkipsDirectoryWithLeftoverProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("XDG_CACHE_HOME redirects the cache directory only on Linux")
	}
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	env := &Env{T: t}
	findUnusedDirectory := func() string {
		directory, lock, err := lockDirectory("apps")
		env.RequireNoError(err)
		env.RequireNoError(lock.Unlock())
		return directory
	}
	firstDirectory := findUnusedDirectory()
	cmd := exec.Command("sleep", "60")
	cmd.Dir = filepath.Join(firstDirectory, "app")
	env.RequireNoError(os.Mkdir(cmd.Dir, 0o700))
	env.RequireNoError(cmd.Start())

	if findUnusedDirectory() == firstDirectory {
		t.Errorf("lockDirectory returned %s while process %d runs in it", firstDirectory, cmd.Process.Pid)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	got := findUnusedDirectory()
	if got != firstDirectory {
		t.Errorf("lockDirectory after the process exited = %s, expected %s", got, firstDirectory)
	}
}

func TestHashFilesDependsOnContentOnly(t *testing.T) {
	env := &Env{T: t}
	hashLockfile := func(content string) string {
		dir := t.TempDir()
		env.WriteFile(filepath.Join(dir, "package-lock.json"), content)
		key, err := hashFiles(dir, "package-lock.json", "missing.js")
		env.RequireNoError(err)
		return key
	}
	key := hashLockfile("a")
	sameContentKey := hashLockfile("a")
	otherContentKey := hashLockfile("b")
	if sameContentKey != key || otherContentKey == key {
		t.Errorf("hashFiles of the contents a, a, b = %s, %s, %s; expected only the first two to be equal", key, sameContentKey, otherContentKey)
	}
}
