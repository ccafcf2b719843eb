//go:build tools

package e2e

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"rnws/devices"
	"rnws/observe/media"
	"rnws/observe/screen"
	"rnws/observe/screen/screencmd"
	"rnws/observe/wait"
	"rnws/test/adbtest"
	"rnws/test/harness"
)

// startDemoWithTestPages starts the demo with the routes in testdata/pages added.
func startDemoWithTestPages(t *testing.T, env *harness.Env, upFlags ...string) fixture {
	t.Helper()
	dir := env.CopyApp(harness.DemoExpo)
	if err := os.CopyFS(filepath.Join(dir, "app"), os.DirFS("testdata/pages")); err != nil {
		t.Fatal(err)
	}
	env.RunUp(dir, upFlags...)
	return fixture{env, dir}
}

func (f fixture) findElement(t *testing.T, testID string) screen.Element {
	t.Helper()
	view := harness.RunJSON[screencmd.ScreenResult](f.Env, f.dir, "screen")
	index := slices.IndexFunc(view.Elements, func(element screen.Element) bool { return element.TestID == testID })
	if index < 0 {
		t.Fatalf("no element has the testID %q:\n%s", testID, view.Text())
	}
	return view.Elements[index]
}

// assertTypedTextNotStored checks that no file of the project contains the text that checkScreenCommands types.
func (f fixture) assertTypedTextNotStored(t *testing.T) {
	t.Helper()
	f.mustRun("logs", "--calls") // waits until the pending events are written
	for _, dir := range []string{f.Home.ProjectDir(f.dir), filepath.Join(f.dir, ".rnws")} {
		f.RequireNoError(filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			if bytes.Contains(content, []byte("100%sure")) || bytes.Contains(content, []byte("nderbar")) {
				t.Errorf("%s contains the typed password or name", path)
			}
			return err
		}))
	}
}

func (f fixture) openVisualLab() {
	f.T.Helper()
	f.mustRun("route", "navigate", "/labs/visual")
	f.mustRun("wait", "open-modal")
}

// checkScreenCommands tests the screen and input commands on any platform.
func (f fixture) checkScreenCommands(t *testing.T) {
	const password, name = "a$a #1 it's 100%sure", "Wünderbar שלום!"
	f.mustRun("wait", "increment", "--timeout", "60s")

	t.Run("screen output is compact, and tap reports changes", func(t *testing.T) {
		f := f.forTest(t)
		agent := f.StartAgent(f.dir)
		homeScreen := agent.MustCall("screen", nil)
		assertContains(t, homeScreen, `content "`, `button "One more" #increment`, `"Espresso $2.50" #item-1`)
		if len(homeScreen) > 2000 {
			t.Errorf("screen result: expected at most 2000 bytes, got %d:\n%s", len(homeScreen), homeScreen)
		}
		assertContains(t, f.mustRun("tap", "one more"), `text "1" #count`, `was "0"`)
		assertContains(t, f.mustRun("screen", "--diff"), "no change")
		assertContains(t, f.mustRun("tap", "--double", "increment"), `text "3" #count`)
		assertContains(t, f.MustFail(screen.ErrAmbiguous, f.dir, "tap", "component=Button").Message, "#increment", "#decrement")
		assertContains(t, f.mustRun("screen", "--source"), "Button app/index.tsx:", "not mounted: Button app/login.tsx:")
	})

	t.Run("login", func(t *testing.T) {
		f := f.forTest(t)
		agent := f.StartAgent(f.dir)
		staleRef := f.findElement(t, "increment").Ref
		assertContains(t, f.mustRun("steps", "scroll account", "tap account", "wait --route /login"), "now at /login", "#password")
		f.MustFail(screen.ErrStale, f.dir, "tap", staleRef)
		f.MustFail(screen.ErrNoField, f.dir, "type", "--target", "sign-in", "x")
		agent.MustCall("act", harness.Args{"action": "type", "target": "email", "text": "ada"})
		assertContains(t, f.mustRun("type", "--append", "@example.com"), "[15 characters]")
		assertContains(t, f.mustRun("type", "--target", "password", "--submit", password), "typed 20 characters", "now at /account")
		f.mustRun("assert", "sign-out", "--route", "/account", "--state", "useSession.user.email", "--equals", "ada@example.com")
		result := f.Run(f.dir, "assert", "--gone", "sign-out")
		if result.ExitCode != 1 {
			t.Errorf("assert --gone sign-out: expected exit status 1, got %v", result)
		}
		f.MustFail(wait.ErrNotMet, f.dir, "wait", "--expression", "1 > 2", "--timeout", "300ms")
		f.assertTypedTextNotStored(t)
	})

	t.Run("tap reports a failed request", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("route", "navigate", "/labs/network")
		assertContains(t, f.mustRun("tap", "request-503"), "! failed: GET", "503")
		assertContains(t, f.mustRun("wait", "--request", "GET /", "--status", "5xx"), "503")
		assertContains(t, f.mustRun("observe"), "1 failed", ".png")

		// tap must wait for its own request, although earlier requests finish first.
		f.mustRun("eval", "for (const delay of [150, 250, 350, 450]) void fetch('/fixture/delay/' + delay)")
		assertContains(t, f.mustRun("tap", "request-slow"), "200 after")
	})

	t.Run("edge cases", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("route", "navigate", "/cases?show=spinner")
		assertContains(t, f.mustRun("screen"), "loading ", "because")
		f.mustRun("route", "navigate", "/cases?show=empty")
		assertContains(t, f.mustRun("screen"), "empty ", "has no data")
		f.mustRun("route", "navigate", "/cases?show=tricky")
		appleRef := f.findElement(t, "fruit-0").Ref
		f.mustRun("tap", appleRef)
		f.MustFail(screen.ErrStale, f.dir, "tap", appleRef)
		overlayRef := f.findElement(t, "over").Ref
		assertContains(t, f.mustRun("tap", "card"), "Pressed card", `was "Pressed nothing"`)
		assertContains(t, f.mustRun("tap", "--long", overlayRef), "Pressed long")
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "under", "--timeout", "1ms").Message, "#over")
		assertContains(t, f.mustRun("steps", "type -t free one", "type --append é", "key dismiss"), "[4 characters]")
		f.MustFail(screen.ErrMismatch, f.dir, "type", "--target", "short", "12345")
		f.mustRun("key", "dismiss")
	})

	t.Run("a row keeps its ref while the list scrolls", func(t *testing.T) {
		f := f.forTest(t)
		agent := f.StartAgent(f.dir)
		f.openVisualLab()
		f.mustRun("wait", "row-2")
		rowRef := f.findElement(t, "row-2").Ref
		agent.MustCall("act", harness.Args{"action": "scroll", "target": "Order 25"})
		assertContains(t, agent.MustCall("act", harness.Args{"action": "tap", "target": "row-25"}), "Chosen: order 25")
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", rowRef, "--timeout", "1ms").Message, "off screen")
		assertContains(t, f.mustRun("steps", "scroll "+rowRef, "tap "+rowRef), "Chosen: order 2\"")
	})

	t.Run("a modal displays typed text, and a baseline does not store it", func(t *testing.T) {
		f := f.forTest(t)
		agent := f.StartAgent(f.dir)
		f.openVisualLab()
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "pay", "--timeout", "1ms").Message, "disabled")
		f.mustRun("steps", "type --target name first", "type "+name, "key dismiss")
		output := agent.MustCall("act", harness.Args{"action": "steps", "steps": []string{"tap Show receipt", "assert --text 'for " + name + "'"}})
		assertContains(t, output, "dialog", "One coffee for ", "Wünderbar")
		f.mustRun("assert", "--text", name)
		assertContains(t, f.mustRun("tree"), "Wünderbar")
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "name", "--timeout", "1ms").Message, "covered by", "dialog")
		f.mustRun("tap", "Close")
		agent.MustCall("wait", harness.Args{"target": "receipt", "gone": true})

		f.mustRun("record", "baseline", "lab")
		assertContains(t, f.mustRun("tap", "Decaf"), "checked was not checked")
		result := f.Run(f.dir, "compare", "lab")
		assertContains(t, result.Stdout, "different", `+ switch "Decaf"`, "checked")
		if result.ExitCode != 1 {
			t.Errorf("compare lab: expected exit status 1, got %v", result)
		}
		screenshot := harness.RunJSON[media.ScreenshotResult](f.Env, f.dir, "screenshot", "badge")
		badge := f.findElement(t, "badge")
		if screenshot.Area.Width > 17 || !screenshot.Area.Contains(badge.Rect.Center()) {
			t.Errorf("screenshot area = %v, expected the badge at %v", screenshot.Area, badge.Rect)
		}
		f.assertTypedTextNotStored(t)
	})
}

func TestScreenOnPhone(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	phone := env.StartADB().StartPhone("--installed", "host.exp.exponent:expo-go")
	f := startDemoWithTestPages(t, env, "--device", phone.Serial)
	dir := f.dir
	f.checkScreenCommands(t)

	t.Run("the keyboard blocks taps, and non-ASCII text is set through React", func(t *testing.T) {
		f := f.forTest(t)
		f.openVisualLab()
		assertContains(t, f.mustRun("steps", "tap name", "type 語"), "through the React input", "keyboard shown")
		assertContains(t, f.MustFail(screen.ErrBlocked, dir, "tap", "row-8", "--timeout", "1ms").Next, "key dismiss")
		f.mustRun("key", "dismiss")
	})
	t.Run("the native header", f.checkNativeHeader)
	f.checkNativeTouches(t, phone)
	t.Run("a permission dialog is read from the native tree", func(t *testing.T) {
		phone := phone.ForTest(t)
		f := f.forTest(t)
		f.openVisualLab()
		phone.SendCommand("ask-permission", adbtest.Fields{"permission": "android.permission.CAMERA"})
		assertContains(t, f.mustRun("screen"), "background", "permissioncontroller")
		assertContains(t, f.MustFail(wait.ErrNotMet, dir, "steps", "assert --gone open-modal").Message, "permissioncontroller is in front")
		assertContains(t, f.mustRun("tap", "permission_deny_button"), "#open-modal")
	})
	t.Run("rotation, backgrounding and stopping", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("rotate", "landscape")
		assertContains(t, f.mustRun("screen", "--native"), "916x412 landscape")
		f.MustFail(devices.ErrUnsupported, dir, "pinch", "2")
		assertContains(t, f.mustRun("key", "home"), "background")
		f.mustRun("app", "stop")
		assertContains(t, f.mustRun("screen"), "not-running")
	})
}

func TestScreenInBrowser(t *testing.T) {
	t.Parallel()
	f := startDemoWithTestPages(t, harness.New(t), "--web")
	f.checkScreenCommands(t)

	t.Run("content outside React is found by OCR", func(t *testing.T) {
		f := f.forTest(t)
		f.openVisualLab()
		f.mustRun("eval", `const c = document.createElement('canvas'); c.width = 390; c.height = 400;
			c.style.cssText = 'position:fixed;top:0;background:white;z-index:9'; c.onclick = () => c.remove();
			const pen = c.getContext('2d'); pen.font = '28px sans-serif'; pen.fillText('Accept cookies', 120, 345); void document.body.append(c)`)
		assertContains(t, f.MustFail(screen.ErrBlocked, f.dir, "tap", "open-modal").Message, "<canvas>")
		assertContains(t, f.mustRun("tap", "Accept cookies", "--timeout", "1ms"), "found by OCR")
		f.mustRun("assert", "--expression", "document.querySelectorAll('canvas').length", "--equals", "0")
	})
	f.checkTouches(t, "css")
	t.Run("a touch passes through an inert element", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "inert", "Below")
		f.mustRun("tap", "Below")
		f.assertPresses(t, "Below")
	})
	t.Run("a tap succeeds on a trigger that opens its menu when the touch starts", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "menu", "Fruit")
		assertContains(t, f.mustRun("tap", "Fruit"), `"Apple"`)
		f.assertPresses(t)
		f.mustRun("tap", "Apple")
		f.assertPresses(t, "Apple")
	})
	t.Run("text from a fragment or a portal belongs to the control that displays it", func(t *testing.T) {
		f := f.forTest(t)
		f.openTouchPage(t, "indirect", "Choose")
		assertContains(t, f.mustRun("tap", "Choose"), `button "Choose"`, "checked was not checked", `button "Banana"`)
		f.mustRun("tap", "Banana")
		f.assertPresses(t, "value")
		f.MustFail(screen.ErrNotFound, f.dir, "tap", "Detached", "--timeout", "1ms")
	})
	t.Run("a pinch zooms in and out", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("route", "navigate", "/cases?show=zoom")
		assertContains(t, f.mustRun("pinch", "3", "--target", "photo"), "Zoom 3.0")
		assertContains(t, f.mustRun("pinch", "0.5", "--target", "photo"), "Zoom 1.5")
	})
	t.Run("Expo's error overlay", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("route", "navigate", "/labs/errors")
		f.mustRun("steps", "tap error-throw", "wait Dismiss error")
		assertContains(t, f.mustRun("screen"), "because LogBox fills the screen", "The grinder is jammed", "covered by")
		assertContains(t, f.MustFail(wait.ErrNotMet, f.dir, "steps", "assert --gone error-throw").Message, "an error hides the app")
		f.mustRun("steps", "tap Dismiss error", "wait error-throw")
	})
	t.Run("a render error", func(t *testing.T) {
		f := f.forTest(t)
		f.mustRun("route", "navigate", "/labs/errors")
		assertContains(t, f.mustRun("tap", "error-render"), "! error:", "app/labs/errors.tsx")
		assertContains(t, f.mustRun("screen"), "error", "because", "RECENT_ERROR")
	})
}
