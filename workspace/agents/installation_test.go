//go:build unix

package agents

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestServerCommandRunsWithABarePath(t *testing.T) {
	userHome := t.TempDir()
	worktreeRoot := filepath.Join(userHome, "my app")
	toolsDirectory := filepath.Join(userHome, "it's $(tools)")
	for name, path := range map[string]string{
		"global": filepath.Join(toolsDirectory, "rnws"), "npx": filepath.Join(toolsDirectory, "fake-npx"),
		"project": filepath.Join(worktreeRoot, "node_modules", ".bin", "rnws"),
	} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("#!/bin/sh\nprintf '%s|' "+name+` "$@"`), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	npxCommand := []string{"fake-npx", "rnws@1.2.3"}
	for expectedPrefix, installed := range map[string]installation{
		"global|":         {command: []string{"rnws"}},
		"project|":        {command: npxCommand, projectBinary: "node_modules/.bin/rnws"},
		"npx|rnws@1.2.3|": {command: npxCommand, projectBinary: "missing/node_modules/.bin/rnws"},
	} {
		installed.userHome = userHome
		installed.searchDirectories = []string{toolsDirectory}
		if script := installed.buildCommand("")[2]; strings.Contains(script, userHome) || strings.Contains(script, "${") {
			t.Errorf("script = %q, expected no home directory and no ${", script)
		}
		command := installed.buildCommand(worktreeRoot)
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Env = []string{"HOME=" + userHome, "PATH=/usr/bin:/bin"}
		output, err := cmd.Output()
		if expected := expectedPrefix + "mcp|-C|" + worktreeRoot + "|"; string(output) != expected || err != nil {
			t.Errorf("%q printed %q, %v; expected %q", command, output, err, expected)
		}
	}
}

func TestServerCommandNeedsNoShellForSystemDirectories(t *testing.T) {
	command := installation{command: []string{"rnws"}}.buildCommand("")
	if expected := []string{"rnws", "mcp"}; !slices.Equal(command, expected) {
		t.Errorf("buildCommand() = %q, expected %q", command, expected)
	}
}

func TestFindProjectBinary(t *testing.T) {
	const binary = "node_modules/rnws-linux-x64/bin/rnws"
	const rootLink, appLink = "node_modules/.bin/rnws", "apps/shop/node_modules/.bin/rnws"
	for name, testCase := range map[string]struct{ executablePath, existingLink, expected string }{
		"hoisted":                          {binary, rootLink, rootLink},
		"an install below the root":        {"apps/shop/node_modules/.pnpm/x/" + binary, appLink, appLink},
		"a package of a pnpm workspace":    {"node_modules/.pnpm/x/" + binary, appLink, appLink},
		"Plug'n'Play":                      {".yarn/unplugged/x/" + binary, "README.md", ""},
		"a global install in the worktree": {".nvm/lib/" + binary, ".nvm/bin/rnws", ""},
		"an install outside the worktree":  {"../lib/" + binary, rootLink, ""},
	} {
		worktreeRoot := string(newTestDir(t, map[string]string{testCase.existingLink: ""}))
		got := findProjectBinary(worktreeRoot, filepath.Join(worktreeRoot, "apps/shop/src"), filepath.Join(worktreeRoot, testCase.executablePath))
		if got != testCase.expected {
			t.Errorf("%s: findProjectBinary() = %q, expected %q", name, got, testCase.expected)
		}
	}
}

func TestInstallFromAFileIsDetected(t *testing.T) {
	for specifier, expected := range map[string]bool{
		"^1.2.3": false, "catalog:": false, "file:rnws.tgz": true, "../vendor/rnws-1.2.3.tgz": true, "https://example.com/rnws": true,
	} {
		root := string(newTestDir(t, map[string]string{"package.json": `{"devDependencies": {"rnws": "` + specifier + `"}}`}))
		if actual := isInstalledFromFile(filepath.Join(root, "node_modules/.pnpm/x/node_modules/rnws-linux-x64/bin/rnws")); actual != expected {
			t.Errorf("isInstalledFromFile() with the specifier %q = %v, expected %v", specifier, actual, expected)
		}
	}
}
