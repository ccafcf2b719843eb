// Package harness runs the real rnws binary against real apps, for the end-to-end
// tests and the benchmark.
package harness

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"rnws/internal/apierror"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/workspace"
)

// Env is an isolated test environment with its own state directory, supervisor and ports.
// Its methods report failures to T, so a subtest must use ForTest.
type Env struct {
	T       testing.TB
	Binary  string
	Home    workspace.Home
	Environ []string // passed to every child process; a later entry overrides an earlier one

	workDirectory string // contains the app copies
}

// New creates an Env. When t ends, the supervisor is shut down, and a remaining process fails t.
func New(t testing.TB) *Env {
	t.Helper()
	binaryPath, err := buildBinary()
	if err != nil {
		t.Fatal(err)
	}
	// The path of t.TempDir is too long for the Unix sockets that rnws creates in its home.
	home, err := os.MkdirTemp("", "rnws-")
	if err != nil {
		t.Fatal(err)
	}
	environ := slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "RNWS_") })
	environ = append(environ,
		"RNWS_HOME="+home, "RNWS_DASHBOARD=0", "RNWS_FIRST_PORT="+strconv.Itoa(fakemetro.ReservePortRange()),
		"EXPO_OFFLINE=1", "EXPO_NO_TELEMETRY=1", "RNDT_DEV=1", "npm_config_update_notifier=false",
		// No adb server can listen at this address, so rnws never connects to the user's server.
		"ADB_SERVER_SOCKET=localfilesystem:"+filepath.Join(home, "none", "adb"),
	)
	workDirectory, lock, err := lockDirectory("apps")
	if err != nil {
		t.Fatal(err)
	}
	env := &Env{T: t, Binary: binaryPath, Home: workspace.Home(home), Environ: environ, workDirectory: workDirectory}
	t.Cleanup(func() {
		env.close()
		env.RequireNoError(lock.Unlock())
	})
	return env
}

// ForTest returns a copy of env that reports failures to the subtest t.
// Agents and phones that are started through the copy stop when t ends.
func (env *Env) ForTest(t testing.TB) *Env {
	subtestEnv := *env
	subtestEnv.T = t
	subtestEnv.Environ = slices.Clone(env.Environ)
	return &subtestEnv
}

// RequireNoError stops the test if err is not nil.
func (env *Env) RequireNoError(err error) {
	env.T.Helper()
	if err != nil {
		env.T.Fatal(err)
	}
}

func (env *Env) stopSupervisor() {
	result := env.Run(string(env.Home), "shutdown", "--kill", "--force")
	if result.ExitCode != 0 {
		env.T.Errorf("rnws shutdown: expected exit status 0, got %s", result)
	}
}

func (env *Env) close() {
	env.stopSupervisor()
	commandLines := env.ListProcesses()
	if len(commandLines) > 0 {
		env.T.Errorf("expected no process after rnws shutdown, got %q", commandLines)
	}
	supervisorLog, _ := os.ReadFile(env.Home.Path("supervisor.log"))
	if len(supervisorLog) > 0 {
		env.T.Errorf("expected an empty supervisor.log, got:\n%s", supervisorLog)
	}
	if err := os.RemoveAll(string(env.Home)); err != nil {
		env.T.Error(err)
	}
}

// Result is the output and the exit code of a command.
type Result struct {
	Stdout, Stderr string
	ExitCode       int
}

func (r Result) String() string {
	return fmt.Sprintf("exit status %d\n%.3000s%.3000s", r.ExitCode, r.Stdout, r.Stderr)
}

// NewCommand returns an unstarted rnws command whose working directory is dir.
func (env *Env) NewCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.Command(env.Binary, args...)
	cmd.Dir = dir
	cmd.Env = env.Environ
	return cmd
}

// Run runs rnws in dir. It never fails the test, so any goroutine may call it.
func (env *Env) Run(dir string, args ...string) Result {
	var stdout, stderr bytes.Buffer
	cmd := env.NewCommand(dir, args...)
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), ExitCode: -1}
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// RunAsync starts a command, and returns a channel that receives its result.
func (env *Env) RunAsync(dir string, args ...string) <-chan Result {
	results := make(chan Result, 1)
	go func() { results <- env.Run(dir, args...) }()
	return results
}

// MustRun runs a command that must succeed, and returns its trimmed stdout.
func (env *Env) MustRun(dir string, args ...string) string {
	env.T.Helper()
	result := env.Run(dir, args...)
	if result.ExitCode != 0 {
		env.T.Fatalf("rnws %s: expected exit status 0, got %s", strings.Join(args, " "), result)
	}
	return strings.TrimSpace(result.Stdout)
}

// RunJSON runs a command that must succeed with --json, and decodes its stdout.
func RunJSON[T any](env *Env, dir string, args ...string) (value T) {
	env.T.Helper()
	stdout := env.MustRun(dir, append([]string{"--json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &value); err != nil {
		env.T.Fatalf("rnws %s: cannot decode stdout as %T: %v\n%.3000s", strings.Join(args, " "), value, err, stdout)
	}
	return value
}

// MustFail runs a command that must fail with the error code and a next step.
func (env *Env) MustFail(code apierror.Code, dir string, args ...string) *apierror.Error {
	env.T.Helper()
	return env.RequireFailure(code, env.Run(dir, append([]string{"--json"}, args...)...))
}

// RequireFailure applies the checks of MustFail to the result of a command that ran with --json.
func (env *Env) RequireFailure(code apierror.Code, result Result) *apierror.Error {
	env.T.Helper()
	var response struct{ Error *apierror.Error }
	err := json.Unmarshal([]byte(result.Stdout), &response)
	if err != nil || result.ExitCode != 2 || response.Error == nil || response.Error.Code != code || response.Error.Next == "" {
		env.T.Fatalf("expected exit status 2 with error code %s and a next step, got %s", code, result)
	}
	return response.Error
}

// WaitUntil calls poll until it returns true. On a timeout it fails the test, and prints poll's last value.
func (env *Env) WaitUntil(description string, poll func() (any, bool)) {
	env.T.Helper()
	await.Until(env.T, description, poll)
}

// WaitUntilContains calls getText until its result contains substring, and returns that result.
func (env *Env) WaitUntilContains(substring string, getText func() string) string {
	env.T.Helper()
	return await.Until(env.T, fmt.Sprintf("the text contains %q", substring), func() (string, bool) {
		text := getText()
		return text, strings.Contains(text, substring)
	})
}

// WaitForOutput repeats a command that must succeed until its stdout contains substring, and returns that stdout.
func (env *Env) WaitForOutput(substring, dir string, args ...string) string {
	env.T.Helper()
	return env.WaitUntilContains(substring, func() string { return env.MustRun(dir, args...) })
}

// WaitForSuccess repeats a command until it exits with status 0.
func (env *Env) WaitForSuccess(dir string, args ...string) {
	env.T.Helper()
	await.Until(env.T, "rnws "+strings.Join(args, " ")+" succeeds", func() (Result, bool) {
		result := env.Run(dir, args...)
		return result, result.ExitCode == 0
	})
}
