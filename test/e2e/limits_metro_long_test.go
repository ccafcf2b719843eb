//go:build long && tools && linux

package e2e

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"rnws/lifecycle"
	"rnws/test/fakemetro"
)

// printFromMetro starts a fake Metro that prints text count times, and waits until the output is stored.
func (f *limitFixture) printFromMetro(config, text string, count int) (dir string) {
	app := fakemetro.New(f.T, fakemetro.Options{})
	app.Write(".rnws/config.json", []byte(config))
	port := f.RunUp(app.Root).Port
	f.T.Cleanup(func() { f.MustRun(app.Root, "down") })
	fakemetro.Print(f.T, port, "stdout", "the first line\n")
	for range count {
		fakemetro.Print(f.T, port, "stdout", text)
	}
	fakemetro.Print(f.T, port, "stdout", "\nthe last line\n")
	f.waitForLastEvent(app.Root, "the last line")
	return app.Root
}

// waitForLastEvent waits until the latest events contain text. The timeout restarts whenever a new event is stored.
func (f *limitFixture) waitForLastEvent(dir, text string) {
	for latestEvents := ""; !strings.Contains(latestEvents, text); {
		previousEvents := latestEvents
		f.WaitUntil("a new event is logged while waiting for "+text, func() (any, bool) {
			time.Sleep(200 * time.Millisecond) // frequent calls would slow down the event stream
			latestEvents = f.getOutput(dir, "logs", "--limit=3")
			return latestEvents, latestEvents != previousEvents
		})
	}
}

// replayMessages logs count messages of size bytes before rnws attaches, and returns the stored events.
func (f *limitFixture) replayMessages(count, size int) string {
	return f.evalBeforeAttach(fmt.Sprintf(`var text = "x ".repeat(%d); for (var i = 0; i < %d; i++) toDebugger(text); toDebugger("the end")`, size/2, count))
}

func (f *limitFixture) evalBeforeAttach(code string) string {
	phone := f.StartPhone(f.fakeMetroPort, "--hold-inspector", "--lenient") // a replay this long exceeds the time for which the phone allows Runtime to be enabled
	defer f.WaitForAttached(f.fakeProjectDir, 0)
	defer phone.Kill()
	since := f.getCursor(f.fakeProjectDir)
	phone.Eval(code)
	phone.SendCommand("join-inspector", nil)
	f.WaitForAttached(f.fakeProjectDir, 1)
	return f.getOutput(f.fakeProjectDir, "logs", "--since", strconv.Itoa(since), "--limit=2000")
}

func (f *limitFixture) seedMegabytes(megabytes int) string {
	return f.seedWorktree(func(_, shardDir string) {
		for i := range megabytes {
			f.writeSparseFile(filepath.Join(shardDir, strconv.Itoa(i)), mb)
		}
		f.writeSparseFile(filepath.Join(shardDir, "a"), 500*mb)
	})
}

func (f *limitFixture) getMetroLimits() []limitCase {
	longLines := strings.Repeat(strings.Repeat("word ", 3200)+"\n", 65) // 1 MB
	return []limitCase{
		{"crashes", 3, 4, "ready", "crashed", func(size int) string {
			dir := fakemetro.New(f.T, fakemetro.Options{}).Root
			defer f.MustRun(dir, "down")
			for status := f.RunUp(dir); size > 0; size-- {
				fakemetro.Crash(f.T, status.Port)
				pid := status.PID
				f.WaitUntil("Metro has restarted or is marked as crashed", func() (any, bool) {
					status = f.GetStatus(dir)
					return status, status.State == lifecycle.StateCrashed || status.State == lifecycle.StateReady && status.PID != pid
				})
			}
			return string(f.GetStatus(dir).State)
		}},
		{"a line", 16*kb - 1, 800 * mb, "xxx", "[cut]", func(size int) string {
			return f.getOutput(f.printFromMetro("{}", buildFiller(min(size, 4*mb)), max(1, size/(4*mb))), "logs")
		}},
		{"the store's size during a burst of output", 100_000, 600_000, "the first line", "no events", func(size int) string {
			dir := f.printFromMetro(`{"retention":{"maxMegabytes":20}}`, repeatNumbered("line %d of a flood that comes as fast as Metro can print it\n", 20_000), size/20_000)
			return f.getOutput(dir, "logs", "--grep=the first line")
		}},
		{"a page", 45, 150, "the last line", `"more":true`, func(size int) string {
			return f.getOutput(f.printFromMetro("{}", longLines, size), "logs", "--since=1", "--limit=1000000", "--json")
		}},
		{"seeding", 500, 5000, "with 500 entries", "with 512 entries", f.seedMegabytes},
		{"messages before the attach", 30, 400, "the end", "were lost", func(size int) string { return f.replayMessages(size, mb) }},
		{"a message from Metro", 63 * mb, 128 * mb, "was lost", "too large to read", func(size int) string { return f.replayMessages(1, size) }},
	}
}
