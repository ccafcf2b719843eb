//go:build tools

package e2e

import (
	"strings"
	"testing"

	"rnws/devices"
	"rnws/observe/errorlog"
	"rnws/test/harness"
)

// loggedValues contains console calls that the injected script and Metro's echo format differently. Each logs the word
// "sample".
const loggedValues = `
	console.log('sample map', new Map([['a', 1]]), new Set([1]), Promise.resolve(), function named() {});
	console.log({z: 'sample deep', a: {b: {c: {d: [[[[1]]]]}}}});
	console.info('sample toJSON', {inner: 1, toJSON: () => 'other text'}, {get lazy() { return 1 }});
	console.warn('sample %s of %d', 'format', 3, undefined, [undefined, NaN], new Date(0));
	console.debug('sample long ' + 'word '.repeat(6000));
	console.error('sample logged', Object.assign(new TypeError('with a field'), {status: 500}), 'and more');
	setTimeout(() => { throw new Error('sample thrown') });
	void Promise.reject(new Error('sample rejected'));`

func TestEventsAreAttributedToTheirDevice(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	dir, phone := env.StartDemoOnAndroid()
	listErrors := func(env *harness.Env, flags ...string) string {
		var messages []string
		for _, group := range harness.RunJSON[errorlog.ErrorsResult](env, dir, append([]string{"errors"}, flags...)...).Groups.Groups {
			messages = append(messages, group.Message)
		}
		return strings.Join(messages, "\n")
	}
	phone.Eval(loggedValues)
	env.WaitForLog(dir, "sample rejected")
	env.WaitForLog(dir, "sample thrown")

	t.Run("an id, a platform and a name select the same events", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		for _, name := range []string{phone.Serial, "android", "GPHONE"} {
			assertContains(t, listErrors(env, "--device", name), "sample thrown")
			assertContains(t, env.MustRun(dir, "timeline", "--device", name), "sample thrown")
		}
		assertEqual(t, listErrors(env, "--device", "web"), "")
		assertContains(t, env.MustRun(dir, "logs", "--json", "--grep", "sample map"), `"deviceId":"`+phone.Serial+`"`, `"platform":"android"`)
	})
	t.Run("an unknown name fails every command", func(t *testing.T) {
		env := env.ForTest(t)
		for _, command := range []string{"logs", "errors", "net", "timeline", "diagnose", "perf", "eval 1", "wait --fresh", "screenshot", "release"} {
			env.MustFail(devices.ErrNotFound, dir, append(strings.Fields(command), "--device", "nosuchdevice")...)
		}
	})
	t.Run("lines of an unattached app are stored once, and events outlive their device", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		secondPhone := env.StartPhone(env.GetStatus(dir).Port, "--name", "Second", "--android-id", "two", "--hold-inspector")
		secondPhone.Eval("console.log('second log'); console.error(new Error('second crash'))")
		assertLoggedOnce(t, env, dir, "second crash")
		assertLoggedOnce(t, env, dir, "second log")
		assertContains(t, listErrors(env, "--device", "android"), "second crash")

		env.MustRun(dir, "shutdown", "--keep")
		secondPhone.SendCommand("join-inspector", nil)
		env.WaitForAttached(dir, 2) // attaching delivers the second app's backlog

		phone.Close()
		env.MustRun(dir, "down")
		env.MustRun(dir, "shutdown") // shutdown flushes Metro's echoes that match no console event
		assertLoggedOnce(t, env, dir, "second crash")
		assertLoggedOnce(t, env, dir, "second log")
		events := env.GetLogs(dir, "--grep", "sample ", "--source", "console", "--device", phone.Serial)
		if len(events) != strings.Count(loggedValues, "sample") {
			t.Errorf("expected each sample once, got %.200v", events)
		}
		assertContains(t, listErrors(env, "--device", "gphone"), "sample thrown")
	})
}
