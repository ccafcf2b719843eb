package script

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == Command {
		if Serve(os.Stdin, os.Stdout) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

func newTestEngine(t *testing.T, timeout time.Duration) *Engine {
	engine := &Engine{Environ: os.Environ(), Timeout: timeout}
	t.Cleanup(engine.Close)
	return engine
}

func TestGlobalsPersistAndVariablesAreStrings(t *testing.T) {
	engine := newTestEngine(t, time.Minute)
	for _, testCase := range [][2]string{
		{"const n = 2; output.n = n", "2"},
		{"const n = 3; output.n + n", "5"},
		{"UNSET || NAME", "'); \"quoted\""},
		{"typeof process + typeof require + typeof fetch", "undefinedundefinedundefined"},
		{"console.log(1); relativePoint(0.5, 0.25)", "50%,25%"},
		{"NAME = 'set'; 1", "1"},
		{"NAME", "set"},
		{"7\n//# sourceMappingURL=engine.go", "7"},
		{"for (let i = 0; i < 200; i++) output.big = new Uint8Array(1e6); 1", "1"},
		{"maestro.platform + json('[1]')[0]", "web1"},
	} {
		got, err := engine.Evaluate(t.Context(), Request{Code: testCase[0], Variables: map[string]string{"NAME": "'); \"quoted\""}, Maestro: map[string]string{"platform": "web"}})
		if got != testCase[1] || err != nil {
			t.Errorf("Evaluate(%q) = %q, %v, expected %q", testCase[0], got, err, testCase[1])
		}
	}
}

func TestEvaluationLimits(t *testing.T) {
	for _, testCase := range []struct {
		code, expected string
		timeout        time.Duration
	}{
		{"for (;;);", "did not end", 100 * time.Millisecond},
		{"const again = () => Promise.resolve().then(again); again(); 1", "did not end", 100 * time.Millisecond},
		{"for (const all = []; ; ) all.push(new ArrayBuffer(1e6))", "128 MiB", time.Minute},
		{"new Uint8Array(3e8).fill(1).length", "128 MiB", time.Minute},
		{"/^(?=a)(a+)+$/.test('a'.repeat(60) + 'b')", "100ms", 100 * time.Millisecond},
		{"const f = () => f() + 1; f()", "too deeply", time.Minute},
		{"throw ''", "threw", time.Minute},
		{"1 +", "SyntaxError", time.Minute},
		{"'x'.repeat(1e6)", "longer than", time.Minute},
		{"null.x", "TypeError", time.Minute},
		{"const { get } = http; get('/')", "the HTTP request failed", time.Minute},
		{"faker.name().firstNam()", "the nearest is name.firstName", time.Minute},
		{"faker.expression('#{absent.method}')", "faker's absent.method", time.Minute},
	} {
		engine := newTestEngine(t, testCase.timeout)
		_, err := engine.Evaluate(t.Context(), Request{Code: testCase.code, Variables: map[string]string{}})
		if !errors.Is(err, ErrFailed) || !strings.Contains(err.Error(), testCase.expected) {
			t.Errorf("Evaluate(%q) error = %v, expected ErrFailed that contains %q", testCase.code, err, testCase.expected)
		}
		engine.Timeout = time.Minute
		if got, err := engine.Evaluate(t.Context(), Request{Code: "NAME", Variables: map[string]string{"NAME": "next"}}); got != "next" {
			t.Errorf("after %q: Evaluate(NAME) = %q, %v, expected \"next\"", testCase.code, got, err)
		}
	}
}
