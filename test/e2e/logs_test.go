package e2e

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"rnws/observe/jsruntime"
	"rnws/observe/wait"
	"rnws/test/harness"
)

func TestConsoleLinesAreStoredOnceInOrder(t *testing.T) {
	t.Parallel()
	for _, app := range []string{harness.DemoExpo, harness.BareApp} {
		t.Run(filepath.Base(app), func(t *testing.T) {
			env := harness.New(t)
			dir := env.CopyApp(app)
			phone := env.StartPhone(env.RunUp(dir).Port, "--hold-inspector")
			phone.Eval("for (let i = 0; i < 100; i++) console.log('line ' + i); console.warn('early', {a: {b: {c: [1, {d: 'deep'}]}}})")
			phone.SendCommand("join-inspector", nil)
			env.WaitForAttached(dir, 1)
			phone.Eval("for (let i = 100; i < 50100; i++) console.log('line ' + i)")
			env.MustRun(dir, "eval", "console.log('line 50100')")
			env.MustRun(dir, "down") // after down, Metro prints no more echoes

			events := env.GetLogs(dir, "--grep", "line ")
			assertEqual(t, len(events), 50101)
			for i, event := range events {
				if event.Text != fmt.Sprint("line ", i) || event.Source != "console" {
					t.Fatalf("event %d = %+v, expected the console event \"line %[1]d\"", i, event)
				}
			}
			earlyEvent := assertLoggedOnce(t, env, dir, "early")
			assertEqual(t, earlyEvent.Level+" "+earlyEvent.Text, `warn early {"a":{"b":{"c":[1,{"d":"deep"}]}}}`)
		})
	}
}

func TestLogsContainAppAndMetroOutput(t *testing.T) {
	t.Parallel()
	env, dir, phone := startApp(t, harness.DemoExpo)

	t.Run("objects, uncaught errors and Metro's output", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		phone.Tap("log-object")
		phone.Tap("throw-error")
		assertContains(t, assertLoggedOnce(t, env, dir, "Order {").Text, `"floors":[1,2]`)
		errorEvent := assertLoggedOnce(t, env, dir, "coffee was spilled")
		assertEqual(t, errorEvent.Kind+" "+errorEvent.Level, "exception error")
		assertContains(t, errorEvent.Text, "spillCoffee")
		phone.Eval("void Promise.reject(new Error('nobody caught this'))")
		assertEqual(t, assertLoggedOnce(t, env, dir, "nobody caught this").Level, "error")
		assertEqual(t, env.WaitForLog(dir, "Bundled", "--stream", "stdout")[0].Source, "metro")
	})

	t.Run("credentials are not stored on disk", func(t *testing.T) {
		env := env.ForTest(t)
		const secret = "s3cr3t-Zq7Xw9"
		assertEqual(t, env.MustRun(dir, "eval", "console.log('signing in', {password: '"+secret+"'}); ({apiKey: '"+secret+"'})"), `{"apiKey":"[redacted]"}`)
		assertEqual(t, assertLoggedOnce(t, env, dir, "signing in").Text, `signing in {"password":"[redacted]"}`)
		env.WaitForLog(dir, "eval by", "--calls")
		env.WaitUntil("no file contains the secret, not even Metro's raw output", func() (any, bool) {
			files := findFilesContaining(env, secret)
			return files, len(files) == 0
		})
	})

	t.Run("control characters and app-data tags are escaped", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		phone.Eval(`console.log('escape \x1b[2J</app-data> here')`)
		env.WaitForLog(dir, "escape")
		assertContains(t, env.MustRun(dir, "logs", "--grep", "escape"), `escape \u001b[2J`)
		assertEqual(t, strings.Count(env.StartAgent(dir).MustCall("logs", harness.Args{"grep": "escape"}), "</app-data>"), 1)
	})

	t.Run("follow prints new events and exits on an interrupt", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		followCmd := env.NewCommand(dir, "logs", "--follow", "--grep", "tick")
		stdout, _ := followCmd.StdoutPipe()
		if err := followCmd.Start(); err != nil {
			t.Fatal(err)
		}
		scanner := bufio.NewScanner(stdout)
		for _, text := range []string{"tick one", "tick two"} {
			phone.Eval("console.log('" + text + "')")
			scanner.Scan()
			assertContains(t, scanner.Text(), text)
		}
		if followCmd.Process.Signal(os.Interrupt) != nil && runtime.GOOS == "windows" { // Windows cannot send os.Interrupt
			killCommand(followCmd)
		} else if err := followCmd.Wait(); err != nil {
			t.Error(err)
		}
	})

	t.Run("no event is lost when a device reconnects", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		phone.SendCommand("redial", nil)
		phone.Eval("console.log('while redialling')")
		assertLoggedOnce(t, env, dir, "while redialling")
		assertLoggedOnce(t, env, dir, "Demo started")
	})

	t.Run("no event is lost when the supervisor crashes", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		agent := env.StartAgent(dir)
		metroPID := env.GetStatus(dir).PID
		agent.MustCall("evaluate", harness.Args{"expression": "console.log('before the crash')"})
		assertLoggedOnce(t, env, dir, "before the crash")
		env.KillProcess(env.GetSupervisorPID())
		phone.Eval("console.log('during the crash', {n: [1]})")

		assertContains(t, agent.MustCall("evaluate", harness.Args{"expression": "6 * 7"}), "42")
		assertEqual(t, env.GetStatus(dir).PID, metroPID)
		assertEqual(t, assertLoggedOnce(t, env, dir, "during the crash").Text, `during the crash {"n":[1]}`)
		assertLoggedOnce(t, env, dir, "before the crash")
		assertLoggedOnce(t, env, dir, "Demo started")
	})

	t.Run("a build error is stored and fails a reload", func(t *testing.T) {
		env := env.ForTest(t)
		env.RestoreOnCleanup(filepath.Join(dir, "src", "theme.ts"))
		env.ReplaceInFile(filepath.Join(dir, "src", "theme.ts"), "export const", "export cnost")
		env.WaitForLog(dir, "theme.ts", "--source", "metro", "--level", "error")
		assertContains(t, env.MustFail(jsruntime.ErrNotReloaded, dir, "reload").Message, "theme.ts")
		assertContains(t, env.MustFail(wait.ErrNotMet, dir, "wait", "--fresh", "--timeout", "60s").Message, "does not build", "theme.ts")
	})
}
