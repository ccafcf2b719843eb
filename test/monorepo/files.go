package monorepo

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Files maps slash-separated paths to their contents.
type Files map[string]string

const linkPrefix = "\x00link "

// Link returns the Files value that creates a symbolic link to target.
func Link(target string) string { return linkPrefix + target }

// JSON returns value as the content of an indented JSON file.
func JSON(value any) string {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		panic(err) // value has a type that JSON cannot represent
	}
	return string(text) + "\n"
}

// Write creates the files and their parent directories under dir.
func (files Files) Write(dir string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if err != nil {
			return err
		}
		target, isLink := strings.CutPrefix(content, linkPrefix)
		if isLink {
			err = os.Symlink(filepath.FromSlash(target), path)
		} else {
			err = os.WriteFile(path, []byte(content), 0o644)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// New writes fileSets in order to a temporary directory, and returns its path with symbolic links resolved.
func New(t testing.TB, fileSets ...Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	Add(t, dir, fileSets...)
	return dir
}

// Add writes fileSets in order under dir.
func Add(t testing.TB, dir string, fileSets ...Files) {
	t.Helper()
	for _, files := range fileSets {
		if err := files.Write(dir); err != nil {
			t.Fatal(err)
		}
	}
}

// Commit initializes a git repository on the branch main in dir, and commits all files.
func Commit(t testing.TB, dir string, initArgs ...string) {
	t.Helper()
	RunGit(t, dir, append([]string{"init", "--initial-branch=main"}, initArgs...)...)
	RunGit(t, dir, "add", ".")
	RunGit(t, dir, "commit", "--allow-empty", "--message=Start")
}

// RunGit runs git in dir without the user's git configuration, and returns its output.
func RunGit(t testing.TB, dir string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.invalid"}, args...)...)
	cmd.Dir = dir
	// Do not inherit GIT_DIR and similar variables, which are set when a git hook runs the tests.
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1"}
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
	return strings.TrimSpace(string(output))
}
