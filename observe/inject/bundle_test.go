package inject

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"

	"rnws/observe/inject/internal/bundler"
)

func TestBundlesAreUpToDate(t *testing.T) {
	bundles, err := bundler.Build(".")
	if err != nil {
		t.Fatal(err)
	}
	for name, expected := range bundles {
		got, err := os.ReadFile(filepath.Join("dist", name))
		if err != nil {
			t.Fatal(err)
		}
		// Git can check the file out with CRLF line endings.
		if !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), expected) {
			t.Errorf("dist/%s does not match src: run go generate ./observe/inject", name)
		}
	}
}

func TestBundlesAreASCII(t *testing.T) {
	for name, bundle := range map[string]string{"early": earlyBundle, "full": fullBundle, "startup-log": startupLogBundle} {
		if index := strings.IndexFunc(bundle, func(r rune) bool { return r > unicode.MaxASCII }); index >= 0 {
			t.Errorf("the %s bundle has a non-ASCII character at byte %d: %.40q", name, index, bundle[index:])
		}
	}
}

func TestTimerCallbackStackContainsTimerWrapper(t *testing.T) {
	got := runWithScript(t, `setTimeout(function () { print(new Error().stack); }, 0);`)
	assertContainsAll(t, got, "at "+TimerWrapper+" (")
}

func TestFullBundleInstallsOverEarlyBundle(t *testing.T) {
	got := runOnHermes(t, hostFixture+formatEarlyInstall(`"early"`)+`;
		console.log('before');
		print(JSON.parse(`+InstallExpression("full", 0)+`).load);
		console.log('after');
		print(getMessages());`)
	assertOutput(t, got, "early\ninfo|before,info|after")
}

func TestInstallationDisablesHooksOfIncompatibleState(t *testing.T) {
	got := runOnHermes(t, hostFixture+`
		var previousHooks = {send: function () { return 'mocked'; }, NativeRequest: function () { return {}; }};
		var previousState = {id: 'previous', hooks: previousHooks, hasStepState: true, retainedGuards: [print]};
		Object.defineProperty(globalThis, '__rnws', {value: previousState, configurable: true});
		`+InstallExpression("current", 0)+`;
		function NativeRequest() {}
		print(__rnws.id, __rnws.hasStepState, __rnws.retainedGuards.length,
			previousHooks.send(function (body) { return body; }, undefined, ['sent']),
			previousHooks.NativeRequest(NativeRequest, undefined, []) instanceof NativeRequest);`)
	assertOutput(t, got, "current true 1 sent true")
}

func TestInstallationReportsBacklogOfReplacedState(t *testing.T) {
	got := runOnHermes(t, hostFixture+`
		var previousState = {id: 'previous', sent: 3, backlog: [{json: '{"first":2}'}, {json: '{"first":3}'}]};
		Object.defineProperty(globalThis, '__rnws', {value: previousState, configurable: true});
		print(JSON.stringify(JSON.parse(`+InstallExpression("current", 0)+`).replaced));`)
	assertOutput(t, got, `{"load":"previous","sent":3,"backlog":[{"first":2},{"first":3}]}`)
}
