//go:build tools && long

package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"rnws/lifecycle/metro"
	"rnws/test/harness"
)

func TestDialogsOtherOriginsPausesAndMaskedFields(t *testing.T) {
	t.Parallel()
	env := harness.New(t)
	f := fixture{env, env.CopyApp(harness.DemoExpo)}
	adb := env.StartADB()
	if err := os.CopyFS(filepath.Join(f.dir, "app"), os.DirFS("testdata/front")); err != nil {
		t.Fatal(err)
	}
	port := env.RunUp(f.dir, "--web").Port
	f.mustRun("app", "open-url", "/front")

	t.Run("a dialog is read and answered", f.checkDialogs)
	t.Run("another origin is controlled but not recorded", func(t *testing.T) { f.forTest(t).checkOtherOrigin(t, port) })
	t.Run("typing in a browser", f.checkMaskedFields)
	t.Run("another debugger pauses the page", func(t *testing.T) { f.forTest(t).checkExternalPause(t, dialPage(t, env.ForTest(t))) })

	f.mustRun("release")
	phone := adb.StartPhone("--installed", "host.exp.exponent:expo-go", "--debugging")
	env.RunUp(f.dir, "--device", phone.Serial)
	f.mustRun("route", "navigate", "/front")
	t.Run("another debugger pauses the phone", func(t *testing.T) {
		f := f.forTest(t)
		client := metro.Client{Addr: net.JoinHostPort("127.0.0.1", strconv.Itoa(port))}
		targets, err := client.ListTargets(t.Context())
		if err != nil || len(targets) == 0 {
			t.Fatalf("expected at least 1 inspector target, got %v, error %v", targets, err)
		}
		socket, err := client.Dial(t.Context(), targets[0].Path)
		if err != nil {
			t.Fatal(err)
		}
		f.checkExternalPause(t, socket)
	})
	t.Run("typing on a phone", f.checkMaskedFields)
}
