package harness

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shirou/gopsutil/v3/process"

	"rnws/locks"
	"rnws/supervisor/commands"
)

// RunUp runs `rnws up` in dir, and returns the project's report.
func (env *Env) RunUp(dir string, args ...string) commands.ProjectReport {
	env.T.Helper()
	return RunJSON[commands.StatusResult](env, dir, append([]string{"up"}, args...)...).Projects[0]
}

// GetStatus returns the `rnws status` report of the project in dir.
func (env *Env) GetStatus(dir string) commands.ProjectReport {
	env.T.Helper()
	return RunJSON[commands.StatusResult](env, dir, "status", dir).Projects[0]
}

// WaitForAttached waits until the project in dir has exactly count runtimes, all of them attached.
func (env *Env) WaitForAttached(dir string, count int) {
	env.T.Helper()
	env.WaitUntil(fmt.Sprintf("%d runtimes are listed and attached", count), func() (any, bool) {
		runtimes := env.GetStatus(dir).Runtimes
		attachedCount := 0
		for _, runtime := range runtimes {
			if runtime.State == "attached" {
				attachedCount++
			}
		}
		return runtimes, attachedCount == count && len(runtimes) == count
	})
}

// Event is an event as `rnws logs --json` prints it.
type Event struct {
	Seq                                       int64
	Source, Kind, Level, Stream, Device, Text string
}

// GetLogs returns all events that match filters, which are flags of `rnws logs`.
func (env *Env) GetLogs(dir string, filters ...string) []Event {
	env.T.Helper()
	return RunJSON[struct{ Events []Event }](env, dir, append([]string{"logs", "--limit", "1000000"}, filters...)...).Events
}

// WaitForLog waits until an event contains text and matches filters, and returns all such events.
func (env *Env) WaitForLog(dir, text string, filters ...string) (events []Event) {
	env.T.Helper()
	env.WaitUntil(fmt.Sprintf("an event contains %q (filters %q)", text, filters), func() (any, bool) {
		events = env.GetLogs(dir, append([]string{"--grep", text}, filters...)...)
		return recentLogs{env, dir}, len(events) > 0
	})
	return events
}

// recentLogs formats as the latest events of a project. It runs `rnws logs` only when it is printed.
type recentLogs struct {
	env *Env
	dir string
}

func (l recentLogs) String() string {
	return "no matching event; the latest events are:\n" + l.env.Run(l.dir, "logs", "--limit", "30").Stdout
}

// GetSupervisorPID returns the supervisor's PID. Like any command, it starts a supervisor if none is running.
func (env *Env) GetSupervisorPID() int {
	env.T.Helper()
	return RunJSON[commands.StatusResult](env, string(env.Home), "status").Supervisor.PID
}

// KillProcess kills a process of this Env to simulate a crash, and waits until it has exited.
func (env *Env) KillProcess(pid int) {
	env.T.Helper()
	identity, err := locks.Identify(pid)
	env.RequireNoError(err)
	osProcess, err := os.FindProcess(pid)
	env.RequireNoError(err)
	if err := osProcess.Kill(); err != nil {
		env.T.Fatalf("cannot kill process %d: %v", pid, err)
	}
	env.WaitUntil("the process has exited", func() (any, bool) { return identity, !identity.IsAlive() })
}

// ListProcesses returns the command lines of this Env's supervisor and of the running processes that it started.
func (env *Env) ListProcesses() (commandLines []string) {
	processes, _ := process.Processes()
	for _, p := range processes {
		environ, _ := p.Environ() // empty for another user's process, and for one that has exited
		commandLine, _ := p.Cmdline()
		isOwned := slices.ContainsFunc(environ, func(entry string) bool { return strings.HasPrefix(entry, locks.TokenVariable+"=") })
		if slices.Contains(environ, "RNWS_HOME="+string(env.Home)) && (isOwned || strings.Contains(commandLine, " supervisor")) {
			commandLines = append(commandLines, commandLine)
		}
	}
	return commandLines
}
