package process

import (
	"path/filepath"
	"slices"
	"strings"

	"rnws/locks"
)

// defaultSharedPrograms are programs that a child may start but that belong to the user, and so are never stopped. "*"
// matches any suffix, because Linux and macOS truncate process names.
var defaultSharedPrograms = []string{
	"watchman", "adb", "emulator*", "qemu-system*", "simulator", "xcode",
	"xdg-open", "open", "gio", "wslview", "explorer",
	"chrome*", "chromium*", "google-chrome*", "google chrome*", "msedge*", "microsoft-edge*", "microsoft edge*", "firefox*", "brave*", "safari",
	"code", "code-insiders", "codium", "vscodium", "cursor", "windsurf", "zed*", "subl*", "idea*", "studio*", "webstorm*", "gvim", "mvim", "emacs*",
}

// ListSharedPrograms returns defaultSharedPrograms plus the editor and the browser that env specifies.
func ListSharedPrograms(env Environment) []string {
	const maxProcessNameLength = 15
	programs := slices.Clone(defaultSharedPrograms)
	for _, key := range []string{"REACT_EDITOR", "EXPO_EDITOR", "LAUNCH_EDITOR", "VISUAL", "EDITOR", "BROWSER"} {
		program := env.Get(key)
		if !locks.FileExists(program) {
			program, _, _ = strings.Cut(program, " ")
		}
		name := strings.TrimSuffix(strings.ToLower(filepath.Base(program)), ".exe")
		if len(name) >= maxProcessNameLength {
			name = name[:maxProcessNameLength] + "*"
		}
		// Skip interpreters: with EDITOR="node edit.js", Metro itself would count as shared.
		if program != "" && !slices.Contains([]string{"node", "bun", "npx", "sh", "bash", "zsh", "cmd", "env"}, name) {
			programs = append(programs, name)
		}
	}
	return programs
}
