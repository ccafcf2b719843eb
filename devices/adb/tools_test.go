//go:build tools

package adb

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rnws/devices"
	"rnws/internal/apierror"
	"rnws/test/adbtest"
)

func connectDevice(t *testing.T) Device {
	server := adbtest.Start(t)
	server.Setenv()
	return New().Device(server.StartPhone().Serial)
}

func TestCapturedLists(t *testing.T) {
	for name, expected := range map[string][]Entry{
		"two-emulators":              {{"emulator-5554", Online, "sdk_gphone64_arm64"}, {"emulator-5556", Online, "sdk_gphone64_arm64"}},
		"unauthorized":               {{"0000000000000001", "unauthorized", ""}, {"emulator-5554", Online, "Android_SDK_built_for_x86"}},
		"wireless-serial-with-space": {{"adb-XXX-XXX (2)._adb-tls-connect._tcp", Online, "XXXX"}},
	} {
		text, err := os.ReadFile(filepath.Join(os.Getenv("RNWS_TEST_CAPTURES"), "adb-devices", name+".txt"))
		if got := parseList(string(text)); !slices.Equal(got, expected) {
			t.Errorf("parseList(%s) = %v (read error %v), expected %v", name, got, err, expected)
		}
	}
}

func TestOnlyListDevicesStartsServer(t *testing.T) {
	server := adbtest.New(t)
	server.Setenv()
	client := New()
	if _, err := client.Device("emulator-5554").RunCommand(t.Context(), "true"); !errors.Is(err, devices.ErrNotReady) || server.IsListening() {
		t.Fatalf("RunCommand error = %v, expected ErrNotReady and no running server", err)
	}
	if entries, err := client.ListDevices(t.Context()); err != nil || len(entries) != 0 || !server.IsListening() {
		t.Fatalf("ListDevices = %v, %v, expected no devices and a running server", entries, err)
	}
}

func TestRunShellPreservesStreamsExitCodeAndArguments(t *testing.T) {
	device := connectDevice(t)
	const text = `it's $HOME; "a" & $(b) | c`
	result, err := device.RunShell(t.Context(), QuoteArgs("echo", text)+" | grep it; nonesuch", nil)
	if err != nil || result.Stdout != text+"\n" || !strings.Contains(result.Stderr, "nonesuch") || result.ExitCode != 127 {
		t.Fatalf("RunShell = %+v, %v, expected stdout %q and exit code 127", result, err, text)
	}
	input := bytes.Repeat([]byte("\x00\r\n\xff12345"), 200_000)
	if result, err = device.RunShell(t.Context(), "cat", input); err != nil || result.Stdout != string(input) {
		t.Fatalf("cat printed %d bytes (error %v), expected the %d bytes of stdin", len(result.Stdout), err, len(input))
	}
	for arg, stdin := range map[string][]byte{"a\x00b": nil, strings.Repeat("a", maxRequestBytes): {}} {
		if _, err := device.RunShell(t.Context(), QuoteArgs("echo", arg), stdin); !errors.Is(err, apierror.InvalidInput) {
			t.Errorf("RunShell error = %v, expected InvalidInput", err)
		}
	}
}

func TestUnknownSerialReturnsErrNotReady(t *testing.T) {
	device := connectDevice(t)
	for _, serial := range []string{"emulator-5554", ""} {
		if _, err := device.server.Device(serial).RunCommand(t.Context(), "true"); !errors.Is(err, devices.ErrNotReady) {
			t.Errorf("RunCommand error for serial %q = %v, expected ErrNotReady", serial, err)
		}
	}
}

func TestPushFilePreservesContent(t *testing.T) {
	device := connectDevice(t)
	content := bytes.Repeat([]byte("0123456789abcdef"), maxSyncChunkBytes)
	if err := device.PushFile(t.Context(), bytes.NewReader(content), "/sdcard/a,b"); err != nil {
		t.Fatal(err)
	}
	output, err := device.ExecRaw(t.Context(), "cat /sdcard/a,b")
	if err != nil {
		t.Fatal(err)
	}
	defer output.Close()
	if got, err := io.ReadAll(output); !bytes.Equal(got, content) {
		t.Errorf("read %d bytes (error %v), expected the %d pushed bytes", len(got), err, len(content))
	}
	if err := device.PushFile(t.Context(), bytes.NewReader(content), "/system/a"); err == nil || !strings.Contains(err.Error(), "Read-only") {
		t.Errorf("PushFile(/system/a) error = %v, expected a Read-only error", err)
	}
}
