package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// WriteFile writes content to path, and creates the parent directories.
func (env *Env) WriteFile(path, content string) {
	env.T.Helper()
	env.RequireNoError(os.MkdirAll(filepath.Dir(path), 0o700))
	env.RequireNoError(os.WriteFile(path, []byte(content), 0o600))
}

// ReplaceInFile replaces the first occurrence of oldText in the file at path, which must contain it.
func (env *Env) ReplaceInFile(path, oldText, newText string) {
	env.T.Helper()
	content, err := os.ReadFile(path)
	env.RequireNoError(err)
	if !strings.Contains(string(content), oldText) {
		env.T.Fatalf("%s does not contain %q", path, oldText)
	}
	env.WriteFile(path, strings.Replace(string(content), oldText, newText, 1))
}

// RestoreOnCleanup restores the file or directory at path to its current content when the test ends.
// If path does not exist yet, it is removed.
func (env *Env) RestoreOnCleanup(path string) {
	env.T.Helper()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		env.T.Cleanup(func() { env.RequireNoError(os.RemoveAll(path)) })
		return
	}
	env.RequireNoError(err)
	backupPath := filepath.Join(env.T.TempDir(), "backup")
	env.RequireNoError(copySources(path, backupPath))
	env.T.Cleanup(func() {
		// A file is overwritten in place, because Metro would report a removed module as a build error.
		if info.IsDir() {
			env.RequireNoError(os.RemoveAll(path))
		}
		env.RequireNoError(copySources(backupPath, path))
	})
}

func removeAllExceptModules(dir string) error {
	entries, _ := os.ReadDir(dir) // dir may not exist yet
	for _, entry := range entries {
		if entry.Name() == "node_modules" {
			continue
		}
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			return err
		}
	}
	return nil
}

func copySources(source, destination string) error {
	return copyTree(source, destination, []string{"node_modules", ".expo"}, copyFile)
}

// linkTree hard-links every file, and copies those that cannot be linked, such as across file systems.
func linkTree(source, destination string) error {
	return copyTree(source, destination, nil, func(sourceFile, destinationFile string) error {
		if os.Link(sourceFile, destinationFile) == nil {
			return nil
		}
		return copyFile(sourceFile, destinationFile)
	})
}

func copyFile(source, destination string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	return os.WriteFile(destination, content, 0o700)
}

// copyTree recreates the directories and symbolic links of source at destination, and calls createFile for each regular file.
func copyTree(source, destination string, excludedDirs []string, createFile func(source, destination string) error) error {
	return filepath.WalkDir(source, func(path string, entry fs.DirEntry, err error) error {
		destinationPath := destination + strings.TrimPrefix(path, source)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains(excludedDirs, entry.Name()):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(destinationPath, 0o700)
		case entry.Type() == fs.ModeSymlink:
			linkTarget, err := os.Readlink(path)
			return errors.Join(err, os.Symlink(linkTarget, destinationPath))
		default:
			return createFile(path, destinationPath)
		}
	})
}
