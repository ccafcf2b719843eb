package lifecycle

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"rnws/internal/apierror"
	"rnws/internal/op"
	"rnws/lifecycle/launch"
	"rnws/lifecycle/ports"
	"rnws/lifecycle/tail"
	"rnws/locks"
	"rnws/test/await"
	"rnws/test/fakemetro"
	"rnws/workspace/store"
)

// fakeRecorder is an in-memory Recorder and op.Reporter.
type fakeRecorder struct {
	mu        sync.Mutex
	lines     []tail.Line
	cursors   map[string]int64
	messages  []string
	warnings  []string
	isFailing bool
}

func (r *fakeRecorder) StoreLines(cursorKey string, endOffset int64, _ string, lines []tail.Line) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.isFailing {
		return errors.New("the disk is full")
	}
	if r.cursors == nil {
		r.cursors = map[string]int64{}
	}
	r.lines = append(r.lines, lines...)
	r.cursors[cursorKey] = endOffset
	return nil
}

func (r *fakeRecorder) LoadOffset(cursorKey string) (endOffset int64) {
	r.withLock(func() { endOffset = r.cursors[cursorKey] })
	return endOffset
}

func (r *fakeRecorder) RecordMessage(_, text string) {
	r.withLock(func() { r.messages = append(r.messages, text) })
}
func (r *fakeRecorder) Warn(text string) {
	r.withLock(func() { r.warnings = append(r.warnings, text) })
}
func (r *fakeRecorder) OnStatusChange()      {}
func (r *fakeRecorder) Progress(string)      {}
func (r *fakeRecorder) Emit(op.Output) error { return nil }

func (r *fakeRecorder) withLock(action func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	action()
}

// findLines returns the stored lines that contain text.
func (r *fakeRecorder) findLines(text string) (lines []tail.Line) {
	r.withLock(func() {
		lines = slices.DeleteFunc(slices.Clone(r.lines), func(line tail.Line) bool { return !strings.Contains(line.Text, text) })
	})
	return lines
}

func (r *fakeRecorder) hasMessage(text string) (isPresent bool) {
	r.withLock(func() { isPresent = strings.Contains(strings.Join(r.messages, "\n"), text) })
	return isPresent
}

// testEnv is the state directory and port allocator of one supervisor, with a private port range.
type testEnv struct {
	*testing.T
	home      string
	firstPort int
	allocator *ports.Allocator
}

func newTestEnv(t *testing.T) *testEnv {
	t.Parallel()
	env := &testEnv{T: t, home: filepath.Join(t.TempDir(), `state é $HOME`), firstPort: fakemetro.ReservePortRange()}
	db, err := store.Open(filepath.Join(env.home, "machine.db"), store.Machine)
	env.assertNoError(err)
	t.Cleanup(func() { env.assertNoError(db.Close()) })
	env.allocator = ports.NewAllocatorWithFirstPort(db, strconv.Itoa(env.firstPort))
	return env
}

func (env *testEnv) assertNoError(err error) {
	env.Helper()
	if err != nil {
		env.Fatal(err)
	}
}

func (env *testEnv) assertTrue(condition bool, format string, args ...any) {
	env.Helper()
	if !condition {
		env.Fatalf(format, args...)
	}
}

// assertError checks that err has code and that its text contains each of substrings. It returns the port state in the
// error's details, if any.
func (env *testEnv) assertError(err error, code apierror.Code, substrings ...string) PortState {
	env.Helper()
	env.assertTrue(errors.Is(err, code), "error = %v, expected code %s", err, code)
	for _, substring := range substrings {
		env.assertTrue(strings.Contains(apierror.From(err).Text(), substring), "error text %q does not contain %q", apierror.From(err).Text(), substring)
	}
	state, _ := apierror.From(err).Details["state"].(PortState)
	return state
}

type testApp struct {
	*testEnv
	*fakemetro.Project
	metro    *Metro
	recorder *fakeRecorder
	stateDir string
}

// newApp creates a project with a fake Metro. Without options.Script it bypasses npm, which starts slowly.
func (env *testEnv) newApp(options fakemetro.Options) *testApp {
	options.NoScript = options.Script == ""
	app := &testApp{testEnv: env, Project: fakemetro.New(env.T, options), recorder: &fakeRecorder{}}
	stateDir, err := os.MkdirTemp(env.home, "project")
	env.assertNoError(err)
	app.stateDir = stateDir
	app.openMetro()
	env.Cleanup(func() {
		_, err := app.metro.Down(context.Background(), StopOptions{Kill: true})
		app.metro.Close()
		env.assertNoError(err)
	})
	return app
}

func (env *testEnv) newAppWithBehavior(behavior fakemetro.Behavior) *testApp {
	return env.newApp(fakemetro.Options{Behavior: behavior})
}

func (app *testApp) openMetro() { app.metro = New(app.Root, app.stateDir, app.allocator, app.recorder) }

func addTestEnviron(options launch.Options) launch.Options {
	options.Environ = slices.Concat(os.Environ(), []string{"npm_config_update_notifier=false"}, options.Environ)
	return options
}

func (app *testApp) tryUp(options launch.Options) (StartResult, error) {
	return app.metro.Up(op.WithReporter(app.Context(), app.recorder), app.Project.Project, addTestEnviron(options))
}

func (app *testApp) tryRestart(options launch.Options) error {
	_, err := app.metro.Restart(app.Context(), app.Project.Project, addTestEnviron(options))
	return err
}

func (app *testApp) mustUp(options launch.Options) Status {
	app.Helper()
	_, err := app.tryUp(options)
	app.assertNoError(err)
	return app.metro.Status()
}

func (app *testApp) mustDown() StopResult {
	app.Helper()
	result, err := app.metro.Down(app.Context(), StopOptions{})
	app.assertNoError(err)
	return result
}

// waitForLines waits until a stored line contains text, and returns all such lines.
func (app *testApp) waitForLines(text string) []tail.Line {
	app.Helper()
	await.Until(app.T, "an output line contains "+strconv.Quote(text), func() ([]tail.Line, bool) {
		return app.recorder.findLines(""), len(app.recorder.findLines(text)) > 0
	})
	return app.recorder.findLines(text)
}

func (app *testApp) waitForProcessExit(pid int) {
	app.Helper()
	await.Until(app.T, "the process has exited", func() (int, bool) { return pid, !isProcessRunning(pid) })
}

func (app *testApp) waitForState(state State) Status {
	app.Helper()
	return await.Until(app.T, "Metro is "+string(state), func() (Status, bool) {
		status := app.metro.Status()
		return status, status.State == state
	})
}

// startHeldMetro calls Up in the background for a Metro that blocks until Release. The channel receives Up's error.
func (app *testApp) startHeldMetro(options launch.Options) <-chan error {
	errCh := make(chan error, 1)
	go func() {
		_, err := app.tryUp(options)
		errCh <- err
	}()
	await.Until(app.T, "the Metro process has started", func() (Status, bool) { return app.metro.Status(), len(app.ListStarts()) > 0 })
	return errCh
}

func (app *testApp) assertCleanedUp() {
	app.Helper()
	for _, start := range app.ListStarts() {
		for _, pid := range append(start.Children, start.PID) {
			app.assertTrue(!isProcessRunning(pid), "pid %d is still running", pid)
		}
	}
	_, hasRecord := ReadRecordedRoot(app.stateDir)
	app.assertTrue(!hasRecord, "the ownership record still exists")
}

func isProcessRunning(pid int) bool {
	_, err := locks.Identify(pid)
	return err == nil
}

func killProcess(pid int) error {
	handle, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return handle.Kill()
}
