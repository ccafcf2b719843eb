package adb

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"rnws/devices"
	"rnws/internal/apierror"
)

func TestParseAddress(t *testing.T) {
	for environ, expected := range map[string]address{
		"":                                    {"tcp", "127.0.0.1:5037", "tcp:5037"},
		"ANDROID_ADB_SERVER_PORT=6000":        {"tcp", "127.0.0.1:6000", "tcp:6000"},
		"ANDROID_ADB_SERVER_ADDRESS=lab.test": {"tcp", "lab.test:5037", ""},
		"ANDROID_ADB_SERVER_ADDRESS=fd00::1":  {"tcp", "[fd00::1]:5037", ""},
		"ADB_SERVER_SOCKET=tcp:7000 ANDROID_ADB_SERVER_PORT=6000": {"tcp", "127.0.0.1:7000", "tcp:7000"},
		"ADB_SERVER_SOCKET=tcp:lab.test:7000":                     {"tcp", "lab.test:7000", ""},
		"ADB_SERVER_SOCKET=localfilesystem:/run/adb":              {"unix", "/run/adb", "localfilesystem:/run/adb"},
		"ADB_SERVER_SOCKET=vsock:2:5037":                          {},
		"ANDROID_ADB_SERVER_PORT=many":                            {},
	} {
		got, err := parseAddress(func(key string) string {
			_, suffix, _ := strings.Cut(environ, key+"=")
			value, _, _ := strings.Cut(suffix, " ")
			return value
		})
		if got != expected || errors.Is(err, apierror.InvalidInput) != (expected == address{}) {
			t.Errorf("parseAddress(%q) = %v, %v, expected %v", environ, got, err, expected)
		}
	}
}

func TestParseListPreservesSerial(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		expected := Entry{
			Serial: rapid.StringMatching(`[A-Z0-9:.-]{1,30}( \(2\)\._adb-tls-connect\._tcp)?`).Draw(t, "serial"),
			State:  rapid.SampledFrom([]string{"device", "offline", "unauthorized", "no permissions"}).Draw(t, "state"),
			Model:  rapid.StringMatching(`\w{0,12}`).Draw(t, "model"),
		}
		details := " usb:1-2"
		if expected.Model != "" {
			details += " model:" + expected.Model + " device:x"
		}
		got := parseList(fmt.Sprintf("%-22s %s%s transport_id:3\n", expected.Serial, expected.State, details))
		if !slices.Equal(got, []Entry{expected}) {
			t.Fatalf("parseList = %v, expected %v", got, expected)
		}
	})
}

func TestQuoteArgsRoundTripsThroughShell(t *testing.T) {
	argGenerator := rapid.StringOf(rapid.RuneFrom([]rune("a-=~#*?[]{}$`'\"\\;&|<>()! \t\né")))
	rapid.Check(t, func(t *rapid.T) {
		args := rapid.SliceOfN(argGenerator, 1, 5).Draw(t, "args")
		shell := exec.Command("sh") // reads stdin, because Windows would requote a -c argument
		shell.Stdin = strings.NewReader(`printf '%s\0' ` + QuoteArgs(args...))
		output, err := shell.Output()
		if expected := strings.Join(args, "\x00") + "\x00"; err != nil || string(output) != expected {
			t.Fatalf("shell output = %q, %v, expected %q", output, err, expected)
		}
	})
}

func TestFindToolPrefersAndroidHomeOverPath(t *testing.T) {
	sdkDir, binDir := t.TempDir(), t.TempDir()
	sdkADBPath, binADBPath := filepath.Join(sdkDir, "platform-tools", "adb"), filepath.Join(binDir, "adb")
	if err := errors.Join(os.Mkdir(filepath.Dir(sdkADBPath), 0o700), os.WriteFile(sdkADBPath, nil, 0o700), os.WriteFile(binADBPath, nil, 0o700)); err != nil {
		t.Fatal(err)
	}
	for androidHome, expected := range map[string]string{sdkDir: sdkADBPath, binDir: binADBPath} {
		if got, err := FindTool([]string{"PATH=" + binDir, "ANDROID_HOME=" + androidHome}, "platform-tools", "adb"); got != expected {
			t.Errorf("FindTool with ANDROID_HOME=%s = %q, %v, expected %q", androidHome, got, err, expected)
		}
	}
}

func listenAsServer(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	t.Setenv("ADB_SERVER_SOCKET", "tcp:"+listener.Addr().String())
	for _, key := range []string{"PATH", "HOME", "ANDROID_HOME", "ANDROID_SDK_ROOT"} {
		t.Setenv(key, t.TempDir())
	}
	return listener
}

func TestMissingServerAndADBReturnsErrToolMissing(t *testing.T) {
	listenAsServer(t).Close()
	if _, err := New().ListDevices(t.Context()); !errors.Is(err, devices.ErrToolMissing) {
		t.Fatalf("ListDevices error = %v, expected ErrToolMissing", err)
	}
}

func TestForeignServerReturnsProtocolError(t *testing.T) {
	listener := listenAsServer(t)
	go func() {
		if conn, err := listener.Accept(); err == nil {
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
			<-t.Context().Done()
		}
	}()
	if _, err := New().ListDevices(t.Context()); err == nil || !strings.Contains(err.Error(), "not adb's protocol") {
		t.Fatalf("ListDevices error = %v, expected a protocol error", err)
	}
}
