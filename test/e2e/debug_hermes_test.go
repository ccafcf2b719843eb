package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"rnws/test/harness"
)

const (
	ordersFile   = "src/orders.ts"
	ordersSource = `const same = (n: number) => n;
function greet(user: any) {
  console.log(
    'ご注文ありがとうございます、お客様のお名前は',
    user.profile.name,
    same(1),
    same(2),
    same(3),
  );
}
function double(list: number[]) {
  const doubled = list
    .filter(Boolean)
    .map(same);
  return doubled;
}
async function load(order: any) {
  await new Promise((resolve) => setTimeout(resolve, 20));
  console.log('loaded');
  return order.items;
}
const startup = same(42);
Object.assign(globalThis, { orders: { greet, double, load: (order: any) => { load(order); } } });
export const Orders = () => startup;
`
)

// checkHermesPositions tests the source positions that Hermes reports and resolves differently from V8.
func checkHermesPositions(t *testing.T, env *harness.Env, dir string, phone *harness.Phone) {
	f := fixture{env, dir}
	findLine := func(text string) string { return f.findLine(ordersFile, text) }
	env.WriteFile(filepath.Join(dir, ordersFile), ordersSource)
	env.ReplaceInFile(filepath.Join(dir, "app", "_layout.tsx"), "import ", "import '../src/orders';\nimport ")
	f.mustRun("wait", "--fresh", "--timeout", "1m")
	f.mustRun("reload")
	f.openErrorLab()

	t.Run("errors have a line number and a function name", func(t *testing.T) {
		f := f.forTest(t)
		f.evalInTimer("orders.greet({})")
		assertContains(t, f.waitForError("name"), "at greet "+findLine("user.profile")+":")
		f.evalInTimer("orders.load()")
		assertContains(t, f.waitForError("items"), "at load "+findLine("order.items")+":")
	})

	t.Run("a breakpoint stays on a continuation line", func(t *testing.T) {
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		assertContains(t, f.mustRun("debug", "break", findLine(".map(")), "breakpoint "+findLine(".map("))
		f.evalInTimer("orders.double([1])")
		assertContains(t, f.waitForPause(), "#0 double "+findLine(".map(")+":")
		f.mustRun("debug", "clear")
		f.mustRun("debug", "resume")
	})

	t.Run("a step crosses an await, and a paused app reloads", func(t *testing.T) {
		f := f.forTest(t)
		f.resetDebuggerOnCleanup()
		f.mustRun("debug", "break", findLine("await new"))
		f.evalInTimer("orders.load({})")
		assertContains(t, f.waitForPause(), "#0 load "+findLine("await new")+":")
		f.mustRun("debug", "step")
		assertContains(t, f.waitForPause(), "paused: step", "#0 load "+findLine("'loaded'")+":")
		assertContains(t, f.mustRun("reload"), "reloaded")
		f.mustRun("debug", "clear")
	})

	t.Run("inspect tracks a line across Fast Refresh updates", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.restoreSourceOnCleanup(errorLabFile)
		f.openErrorLab()
		// This also waits for the bundle's source map, which rnws loads together with the source files.
		assertContains(t, f.mustRun("inspect", "error-add"), "used at "+f.findErrorLabLine(`"error-add"`)+":")
		labPath := filepath.Join(dir, errorLabFile)
		for round := range 3 {
			// The first edit adds an element whose stack refers to a Fast Refresh update that later updates replace.
			if round == 0 {
				env.ReplaceInFile(labPath, "</Boundary>", "</Boundary>\n        <Text testID=\"added\">Added</Text>")
			}
			env.ReplaceInFile(labPath, "function Receipt", fmt.Sprintf("console.log('round', %d);\nfunction Receipt", round))
			env.WaitForLog(dir, fmt.Sprint("round ", round), "--source", "console")
			f.mustRun("wait", "--fresh", "--timeout", "1m")
		}
		for _, testID := range []string{"error-add", "added"} {
			assertContains(t, f.mustRun("inspect", testID), "used at "+f.findErrorLabLine(`"`+testID+`"`)+":", `testID="`+testID+`"`)
		}
	})

	t.Run("a breakpoint in startup code pauses, also after that code has moved", func(t *testing.T) {
		env := env.ForTest(t)
		f := f.forTest(t)
		f.restoreSourceOnCleanup("app/_layout.tsx")
		f.resetDebuggerOnCleanup()
		f.mustRun("debug", "break", findLine("const startup"))
		for _, isMoved := range []bool{false, true} {
			if isMoved {
				env.ReplaceInFile(filepath.Join(dir, "app", "_layout.tsx"), "export default", "console.log('shifted', 'the bundle');\nexport default")
				env.WaitForLog(dir, "shifted the bundle")
			}
			f.mustRun("reload")
			assertContains(t, f.waitForPause(), "paused: breakpoint", findLine("const startup")+":")
			f.mustRun("debug", "resume")
			f.openErrorLab()
		}
		f.mustRun("debug", "clear")
	})

	t.Run("an error during bundle evaluation has a line number", func(t *testing.T) {
		env := env.ForTest(t)
		phone := phone.ForTest(t)
		f := f.forTest(t)
		t.Cleanup(func() { f.mustRun("reload") })
		f.restoreSourceOnCleanup(ordersFile)
		path := filepath.Join(dir, ordersFile)
		phone.Eval("globalThis.isRunning = true") // keeps the Fast Refresh update from throwing
		env.ReplaceInFile(path, "const startup", "if (!(globalThis as any).isRunning) throw new Error('No start');\nconsole.log('armed', 'the throw');\nconst startup")
		env.WaitForLog(dir, "armed the throw")
		phone.SendCommand("reload", nil)
		assertContains(t, f.waitForError("No start"), findLine("No start")+":")

	})
}
