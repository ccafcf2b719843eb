//go:build tools

package web

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"rnws/devices"
	"rnws/internal/cdp"
	"rnws/test/await"
)

// startScriptServer serves pages that run the query's "run" parameter while they load.
func startScriptServer(t *testing.T) (port int) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, `%s<button id=b style="position:fixed;inset:0;width:100%%;height:100%%">Press</button><script>%s</script>`, testPage, request.FormValue("run"))
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func (f *fixture) getState() devices.PageState {
	state, _ := f.GetPage(f.id).GetState()
	return state
}

func (f *fixture) waitForDialog(dialogType string) {
	f.t.Helper()
	f.waitForState("a dialog of type "+dialogType+" is open", func(state devices.PageState) bool {
		return state.Dialog != nil && state.Dialog.Type == dialogType
	})
}

func (f *fixture) waitForState(description string, condition func(devices.PageState) bool) {
	f.t.Helper()
	await.Until(f.t, description, func() (devices.PageState, bool) {
		state := f.getState()
		return state, condition(state)
	})
}

// tapWithHandler taps the page, whose click handler runs script.
func (f *fixture) tapWithHandler(script string) {
	f.t.Helper()
	f.waitForState("the page has its button", func(devices.PageState) bool { return f.findButton("Press") != nil })
	f.assertEvaluatesTo("b.onclick = () => {"+script+"}, 1", "1")
	f.tapButton("Press")
}

func (f *fixture) findButton(label string) *devices.Node {
	nodes, _ := f.GetNativeTree(f.t.Context(), f.id) // a page that is loading has no button
	for ; len(nodes) > 0; nodes = append(nodes[1:], nodes[0].Children...) {
		node := nodes[0]
		if node.Role == "button" && node.Text+node.Label == label {
			return &node
		}
	}
	return nil
}

func (f *fixture) tapButton(label string) {
	f.t.Helper()
	button := f.findButton(label)
	if button == nil {
		f.t.Fatalf("the native tree has no button %q", label)
	}
	f.requireNoError(f.PerformGesture(f.t.Context(), f.id, devices.Gesture{Kind: devices.Tap, Start: button.Rect.Center()}))
}

func TestDialogsAndOtherOrigins(t *testing.T) {
	f := newFixture(t)
	f.launch.Port = startScriptServer(t)
	foreignOrigin := getAppOrigin(startScriptServer(t))
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	f.launchApp()
	runSubtest := func(name string, test func(t *testing.T)) {
		t.Run(name, func(subtest *testing.T) {
			f.t = subtest
			defer func() { f.t = t }()
			f.launchApp()
			test(subtest)
		})
	}

	runSubtest("buttons close a confirm dialog", func(t *testing.T) {
		for label, expected := range map[string]string{"OK": "true", "Cancel": "false"} {
			f.tapWithHandler(`window.answer = confirm("Sure?")`)
			f.waitForDialog("confirm")
			screenshot, err := f.CaptureScreenshot(ctx, f.id)
			f.requireNoError(err)
			if config, err := png.DecodeConfig(bytes.NewReader(screenshot)); err != nil || config.Width != screenWidth*pixelRatio {
				t.Errorf("screenshot config = %+v, %v, expected the screen's pixel width", config, err)
			}
			if err := f.RotateScreen(ctx, f.id, devices.Landscape, nil); !errors.Is(err, devices.ErrDialogOpen) {
				t.Errorf("RotateScreen: expected ErrDialogOpen, got %v", err)
			}
			target := devices.SettingsTarget{Root: f.launch.Project.Root, Journal: f.launch.Journal}
			if err := f.SetSetting(ctx, target, devices.DarkMode, devices.On); !errors.Is(err, devices.ErrDialogOpen) {
				t.Errorf("SetSetting: expected ErrDialogOpen, got %v", err)
			}
			f.tapButton(label)
			f.assertEvaluatesTo("answer", expected)
		}
	})
	runSubtest("keys edit and accept a prompt", func(*testing.T) {
		f.tapWithHandler(`window.answer = prompt("Name?", "ab")`)
		f.waitForDialog("prompt")
		f.requireNoError(errors.Join(f.PressKeys(ctx, f.id, devices.KeyDelete), f.TypeText(ctx, f.id, "é"), f.PressKeys(ctx, f.id, devices.KeyEnter)))
		f.assertEvaluatesTo("answer", "aé")
	})
	runSubtest("a touch ends although its start opened a dialog", func(*testing.T) {
		f.assertEvaluatesTo(`b.addEventListener("touchstart", () => alert("down"), {once: true}), 1`, "1")
		f.tapButton("Press")
		f.waitForDialog("alert")
		f.tapButton("OK")
		f.tapWithHandler("window.clicked = 1")
		f.assertEvaluatesTo("new Promise(function poll(resolve) { window.clicked ? resolve(1) : setTimeout(poll, 10, resolve) })", "1")
	})
	runSubtest("typing stops at a dialog", func(t *testing.T) {
		f.assertEvaluatesTo(`onkeydown = () => alert("key"), 1`, "1")
		if err := f.TypeText(ctx, f.id, "ab"); !errors.Is(err, devices.ErrDialogOpen) {
			t.Errorf("TypeText: expected ErrDialogOpen, got %v", err)
		}
	})
	runSubtest("a navigation dismisses dialogs, and returns at the new page's dialog", func(*testing.T) {
		f.tapWithHandler(`onbeforeunload = (event) => event.preventDefault(); alert(1); confirm(2)`)
		f.waitForDialog("alert")
		f.requireNoError(f.OpenURL(ctx, f.id, f.launch.App, "/?run=prompt(3)"))
		f.waitForDialog("prompt")
		f.requireNoError(f.GetPage(f.id).Reload(ctx))
		f.waitForDialog("prompt")
		f.tapButton("Cancel")
		f.assertEvaluatesTo("performance.getEntriesByType('navigation')[0].type", "reload")
	})
	runSubtest("beforeunload can be canceled and accepted", func(*testing.T) {
		f.tapWithHandler(`onbeforeunload = (event) => event.preventDefault(); location = "/next"`)
		f.waitForDialog("beforeunload")
		f.tapButton("Cancel")
		f.assertEvaluatesTo("location.pathname", "/")
		f.requireNoError(f.OpenURL(ctx, f.id, f.launch.App, "/second"))
		f.tapWithHandler(`onbeforeunload = (event) => event.preventDefault()`)
		f.requireNoError(f.PressKeys(ctx, f.id, devices.KeyBack))
		f.waitForDialog("beforeunload")
		f.tapButton("Leave")
		await.Until(f.t, "the first page is loaded", func() (string, bool) {
			currentURL := f.getBrowser(f.id).session.Load().appTab.getURL()
			return currentURL, currentURL == getAppOrigin(f.launch.Port)+"/"
		})
	})
	runSubtest("the next driver can cancel a dialog and keep the document", func(*testing.T) {
		f.tapWithHandler(`onbeforeunload = (event) => event.preventDefault(); window.answer = confirm("Sure?")`)
		f.waitForDialog("confirm")
		f.Close()
		f.Driver = New(f.home)
		f.waitForDialog(devices.UnknownDialog)
		f.tapButton("Cancel")
		f.assertEvaluatesTo("[answer, location.href].join()", "false,"+getAppOrigin(f.launch.Port)+"/")
	})
	runSubtest("another origin is reported without its query", func(t *testing.T) {
		f.requireNoError(f.OpenURL(ctx, f.id, f.launch.App, "/cart"))
		f.tapWithHandler("location = " + cdp.FormatLiteral(foreignOrigin+"/pay?code=secret#token"))
		f.waitForState("the page has left the app", func(state devices.PageState) bool { return state.ForeignURL != "" })
		if state := f.getState(); state.ForeignURL != foreignOrigin+"/pay" {
			t.Errorf("page state = %+v, expected ForeignURL %s/pay", state, foreignOrigin)
		}
		f.requireNoError(f.GetPage(f.id).Reload(ctx))
		f.assertEvaluatesTo("location.href", getAppOrigin(f.launch.Port)+"/cart")
	})
	runSubtest("a popup receives the input until it closes", func(t *testing.T) {
		script := `b.onclick = () => { opener.postMessage(confirm("Pay?"), "*"), close() }`
		f.assertEvaluatesTo("window.answer = new Promise((resolve) => onmessage = (event) => resolve(event.data)), 1", "1")
		f.tapWithHandler("open(" + cdp.FormatLiteral(foreignOrigin+"/pay?run=") + "+encodeURIComponent(" + cdp.FormatLiteral(script) + "))")
		f.waitForState("the popup is open", func(state devices.PageState) bool {
			return state.PopupURL == foreignOrigin+"/pay" && f.findButton("Press") != nil
		})
		if size, err := f.GetScreen(ctx, f.id); err != nil || size.Width != screenWidth || size.Height != screenHeight {
			t.Errorf("GetScreen = %+v, %v, expected the phone's size", size, err)
		}
		f.tapButton("Press")
		f.waitForDialog("confirm")
		f.tapButton("OK")
		f.assertEvaluatesTo("answer", "true")
		f.waitForState("the popup has closed", func(state devices.PageState) bool { return state == devices.PageState{} })

		f.tapWithHandler("open(" + cdp.FormatLiteral(foreignOrigin) + `, "_blank", "noopener")`)
		f.waitForState("the popup is open", func(state devices.PageState) bool { return state.PopupURL == foreignOrigin+"/" })
		f.requireNoError(f.PressKeys(ctx, f.id, devices.KeyBack))
		if state := f.getState(); state != (devices.PageState{}) {
			t.Errorf("page state after the back key = %+v, expected the zero value", state)
		}
	})
	runSubtest("launch replaces a page that opens dialogs in an infinite loop", func(*testing.T) {
		f.tapWithHandler(`for (;;) alert(1)`)
		f.waitForDialog("alert")
		f.launchApp()
		f.assertEvaluatesTo("location.pathname", "/")
	})
}
