//go:build tools && unix

package e2e

import (
	"bufio"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/creack/pty"

	"rnws/test/fakexcode"
	"rnws/test/harness"
)

// checkFollowKeys tests the keyboard shortcuts of `rnws up --follow` in a pseudo-terminal. binDir must be first in
// PATH.
func checkFollowKeys(t *testing.T, env *harness.Env, dir, binDir string, simulator *fakexcode.Simulator) {
	openedURLFile := filepath.Join(t.TempDir(), "opened")
	for _, opener := range []string{"xdg-open", "open"} {
		writeExecutable(t, filepath.Join(binDir, opener), "#!/bin/sh\necho \"$1\" >"+openedURLFile+"\n")
	}
	followCmd := env.NewCommand(dir, "up", "--follow")
	followCmd.Env = append(slices.Clone(followCmd.Env), "DISPLAY=:0")
	terminal, err := pty.Start(followCmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	var terminalOutput atomic.Value
	terminalOutput.Store("")
	go func() {
		for scanner := bufio.NewScanner(terminal); scanner.Scan(); {
			terminalOutput.Store(terminalOutput.Load().(string) + scanner.Text() + "\n")
		}
	}()
	pressKey := func(key, expectedOutput string) {
		offset := len(terminalOutput.Load().(string))
		_, _ = terminal.WriteString(key)
		env.WaitUntilContains(expectedOutput, func() string { return terminalOutput.Load().(string)[offset:] })
	}
	env.WaitUntilContains("keys: r reload", func() string { return terminalOutput.Load().(string) })

	pressKey("i", "proved")
	env.MustRun(dir, "eval", "globalThis.mark = 1")
	pressKey("r", "reloaded")
	assertEqual(t, env.MustRun(dir, "eval", "typeof mark"), `"undefined"`)
	pressKey("m", "> dev menu")
	env.WaitUntil("the simulator has received a shake", func() (any, bool) {
		actions := simulator.ListActions()
		return actions, slices.Contains(actions, "shake")
	})
	pressKey("j", "rn_fusebox.html")
	env.WaitUntilContains("rn_fusebox.html", func() string {
		openedURL, _ := os.ReadFile(openedURLFile)
		return string(openedURL)
	})
	pressKey("a", "> Android")
	pressKey("?", "keys: r reload")

	_, _ = terminal.WriteString("\x03")
	if err := followCmd.Wait(); err != nil {
		t.Errorf("up --follow after Ctrl-C: expected exit status 0, got %v\n%s", err, terminalOutput.Load())
	}
	assertEqual(t, isBindingVerified(env, dir), true)
}
